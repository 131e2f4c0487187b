"""The overlap search, at the import path that docs/overlap-search.md gives. `benchmark.matching` implements it."""

from benchmark.matching.overlaps import RATE_HZ, Overlap, find_overlaps

__all__ = ["RATE_HZ", "Overlap", "find_overlaps"]
