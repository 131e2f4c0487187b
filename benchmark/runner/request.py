"""The options of one `bench run` command."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmark.commands import DataSource
from benchmark.data.options import DatasetOptions
from benchmark.storage.store import ResultsStore


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    """What to run, and where. `api.run` documents the options and their defaults."""

    store: ResultsStore
    methods: Sequence[str]
    """Empty for all installed methods that can run on the data."""
    datasets: Sequence[DataSource]
    """Empty for the subsets of `dataset_options`, else all fetched data sets, else the demo."""
    dataset_options: DatasetOptions
    splits: Sequence[DataSource]
    """Empty for each data set's default splits."""
    folds: Sequence[str]
    """Empty for all folds."""
    seeds: Sequence[int]
    profile: str | None
    setting_overrides: Mapping[str, object]
    supplied_weights: Mapping[str, Path]
    record_curve: bool
    keep_weights: bool
    devices: Sequence[str]
    slurm_options: Mapping[str, object] | None
    """None to run on this machine."""
    dry_run: bool
