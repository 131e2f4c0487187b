"""The steps of `bench score`."""

from dataclasses import dataclass, replace

from benchmark.commands import DataSource, format_score_command
from benchmark.data.loading import find_unfetched_manifest, load_dataset_with_optional_audio
from benchmark.data.options import DatasetOptions
from benchmark.errors import InputError, validate_seed
from benchmark.log import logger
from benchmark.methods.registry import list_installed_methods
from benchmark.scoring.classes import parse_class_indices
from benchmark.scoring.folds import identify_official_folds, resolve_split, select_tested_folds
from benchmark.scoring.predictions import format_table_paths, open_prediction_tables, read_predictions
from benchmark.scoring.runs import ScoredRuns, build_experiment, build_run, store_runs
from benchmark.splits import SPLIT_KINDS, apply_source_auto
from benchmark.storage.audits import store_audit, store_clip_table
from benchmark.storage.records import Run
from benchmark.storage.store import ResultsStore


@dataclass(frozen=True, eq=False, kw_only=True)
class ScoreRequest:
    """The arguments of `bench score`.

    Attributes:
        predictions: The tables of predictions.
        data: The data set, or `None` if the subsets in `options` or the clip names identify it.
        split: A split kind or table, or `None` to use the folds in `predictions`.
        name: The method name of the runs.
        seed: The training seed of tables without a column `seed`, or `None` for the default.
        options: How to read the data set and the tables.
    """

    predictions: list[DataSource]
    data: DataSource | None
    split: DataSource | None
    name: str
    seed: int | None
    options: DatasetOptions

    @property
    def split_table(self) -> DataSource | None:
        """The value of `split`, unless it is a kind."""
        return None if isinstance(self.split, str) and self.split in SPLIT_KINDS else self.split

    @property
    def command(self) -> str:
        """The command line that reproduces this request."""
        seed_arguments = [] if self.seed is None else ["--seed", str(self.seed)]
        return format_score_command(
            predictions=self.predictions,
            name=self.name,
            data=self.data,
            split=self.split,
            dataset_arguments=[*self.options.cli_arguments, *seed_arguments],
        )


def score_predictions(request: ScoreRequest, store: ResultsStore) -> list[Run]:
    """Store predictions as self-reported runs, with the audit of their split.

    Args:
        request: What to score.
        store: The results directory.

    Returns:
        One run per fold and seed, including those of the same name that were scored earlier and not replaced.

    Raises:
        InputError: The name is empty or an installed method's, the data is multi-label, the split is unknown or
            contradicts the tables, or they do not give exactly one valid class for each clip of a tested fold.
    """
    _validate_request(request)
    tables = open_prediction_tables(request.predictions, request.options)
    path = format_table_paths(tables)
    listings = request.predictions if request.split_table is None else [request.split_table]
    dataset = load_dataset_with_optional_audio(request.data, listings, request.options)
    dataset = apply_source_auto(dataset, request.options)
    rows = read_predictions(tables, dataset, request.options, seed=request.seed)
    is_listed_by_rows = _is_listed_by_predictions(request)
    if is_listed_by_rows:
        dataset = identify_official_folds(rows, dataset)
    split = resolve_split(
        rows, dataset, path, source=request.split, options=request.options, is_listed_by_rows=is_listed_by_rows
    )
    rows = rows[rows["is_scored"]]
    tested_folds = select_tested_folds(rows, dataset, path, split=split)
    predictions = rows.assign(index=parse_class_indices(rows, dataset, path)).set_index(["seed", "clip_index"])["index"]

    experiment = build_experiment(dataset, split, name=request.name, is_listed_by_rows=is_listed_by_rows)
    scored = ScoredRuns(dataset=dataset, split=split, experiment=experiment, runs=[])
    runs = [
        build_run(scored, fold, seed=seed, predictions=predictions[seed][fold.test].tolist(), command=request.command)
        for seed, fold in tested_folds
    ]
    scored = store_runs(replace(scored, runs=runs), store, is_listed_by_rows=is_listed_by_rows)
    if scored.has_all_clips:
        store_audit(store, scored.dataset, scored.split)
    else:
        store_clip_table(store, scored.dataset)
        logger.warning("The clips of the other folds are unknown, so the split is not audited. Give --data.")
    return scored.runs


def _validate_request(request: ScoreRequest) -> None:
    if not request.name.strip() or request.name in list_installed_methods():
        raise InputError(f"--name must be neither empty nor the name of an installed method, but is '{request.name}'.")
    if request.options.label_separator:
        raise InputError(
            "bench score computes single-label accuracy, so it cannot use --label-separator. "
            "For multi-label data, use bench audit and bench split."
        )
    if request.seed is not None:
        validate_seed(request.seed)


def _is_listed_by_predictions(request: ScoreRequest) -> bool:
    """Return whether the data set consists of the predicted clips, because `request` has no other source of clips."""
    if request.split_table is not None or request.options.subset_sources:
        return False
    return request.data is None or find_unfetched_manifest(request.data) is not None
