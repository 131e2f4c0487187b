"""The result objects that the Python API returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

lazy import pandas as pd

from benchmark.storage.records import Attempt, Run
from benchmark.storage.snapshot import load_audits
from benchmark.storage.store import ResultsStore
from benchmark.text import format_count
lazy from benchmark.analysis.comparison import build_comparisons, drop_repeated_comparisons
lazy from benchmark.analysis.datasets import select_current_splits
lazy from benchmark.analysis.rows import build_rows
lazy from benchmark.analysis.selection import Selection
lazy from benchmark.report.tables.results import build_results_frame


@dataclass(frozen=True, eq=False)
class ResultSet:
    """The results of `score` or `report`."""

    selection: Selection

    def __repr__(self) -> str:
        return f"{type(self).__name__}\n{self.table!r}"

    @property
    def table(self) -> pd.DataFrame:
        """The rows of tables/results.csv."""
        return build_results_frame(self.selection)


@dataclass(frozen=True, eq=False, repr=False)
class RunResult(ResultSet):
    """The results of `run`."""

    failed: list[Attempt]
    weights: dict[str, Path]
    """The paths of the saved weights, by run label."""
    plan: pd.DataFrame
    """For each experiment: its number of runs, how many were pending, and their estimated seconds. The estimate is for
    this machine in a dry run, and otherwise for 2 typical CPU cores."""

    def __repr__(self) -> str:
        if not self.failed:
            return super().__repr__()
        failure_count = format_count(len(self.failed), "run")
        return f"{super().__repr__()}\n{failure_count} failed (see `failed`). The first: {self.failed[0].error}"


def select_runs(runs: Iterable[Run], store: ResultsStore) -> Selection:
    """Group `runs` into comparisons, and load their audits from `store`."""
    runs = list(runs)
    audits = load_audits([store], [run.experiment for run in runs])
    rows = select_current_splits(build_rows(runs, request_times=store.load_request_times()))
    return Selection(drop_repeated_comparisons(build_comparisons(rows, audits=audits)))
