"""What each command does, as a Python function. docs/api.md is the reference.

Bad input raises `InputError`. Messages and progress go to the logger `benchmark`. The imports are lazy, so that
`bench --help` and `bench list` load neither pandas nor torch.
"""

lazy from benchmark.api.auditing import audit
lazy from benchmark.api.catalog import load_catalog
lazy from benchmark.api.checking import check
lazy from benchmark.api.comparing import compare
lazy from benchmark.api.data import fetch, list_datasets, load_dataset, verify
lazy from benchmark.api.predicting import predict
lazy from benchmark.api.reporting import report
lazy from benchmark.api.results import ResultSet, RunResult
lazy from benchmark.api.running import run
lazy from benchmark.api.scoring import score
lazy from benchmark.api.splitting import find_groups, split
lazy from benchmark.api.tabulating import table

__all__ = [
    "ResultSet",
    "RunResult",
    "audit",
    "check",
    "compare",
    "fetch",
    "find_groups",
    "list_datasets",
    "load_catalog",
    "load_dataset",
    "predict",
    "report",
    "run",
    "score",
    "split",
    "table",
    "verify",
]
