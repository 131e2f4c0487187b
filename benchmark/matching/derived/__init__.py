"""Find clips that are transformed copies of one another, from the audio alone.

`windows` divides each clip, `descriptors` and `neighbours` propose pairs of windows, `alignment` estimates the
transformation between them and `evidence` scores it. docs/derived-search.md gives the measured recall and the limits.
"""

from benchmark.matching.derived.search import REVISION, DerivedPair, find_derived_copies
from benchmark.matching.derived.spectrogram import RATE_HZ
from benchmark.matching.derived.windows import is_searchable

__all__ = ["RATE_HZ", "REVISION", "DerivedPair", "find_derived_copies", "is_searchable"]
