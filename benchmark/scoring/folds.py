"""Determines the split that predictions were made on, and checks that they cover whole test folds."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.clip_lookup import check_all_clips_listed, reject_clips
from benchmark.data.dataset import Dataset
from benchmark.data.options import DatasetOptions
from benchmark.data.releases import attach_official_folds
from benchmark.errors import InputError
from benchmark.log import logger
from benchmark.splits import CUSTOM, DRAWN_KINDS, FILE, OFFICIAL, Fold, Split, build_split, build_user_split
from benchmark.splits.predefined import build_predefined_split, read_fold_column
from benchmark.text import format_count, format_truncated_list


def identify_official_folds(rows: pd.DataFrame, dataset: Dataset) -> Dataset:
    """Add the official folds to `dataset`, which was read from `rows`, if each table or fold of `rows` is one."""
    if dataset.has_column("fold"):
        return dataset
    column = "assignment" if "assignment" in rows else "table_index"
    return attach_official_folds(dataset, rows.groupby("clip_index")[column].first().astype(str))


def resolve_split(
    rows: pd.DataFrame,
    dataset: Dataset,
    path: Path,
    *,
    source: DataSource | None,
    options: DatasetOptions,
    is_listed_by_rows: bool,
) -> Split:
    """Build the split from `source` or from the folds in `rows`. If both are given, they must agree.

    Args:
        rows: The result of `read_predictions`.
        dataset: The data set.
        path: The origin of `rows`, for messages.
        source: The value of `--split`.
        options: How the data set was read.
        is_listed_by_rows: Whether `dataset` consists of the clips of `rows`, and so may lack folds.

    Returns:
        The split. If `is_listed_by_rows`, an official split may have a single fold.

    Raises:
        InputError: The split is unknown, contradicts `rows`, or is one that is drawn here and `rows` has no folds.
    """
    assignment = _get_assignment(rows, path)
    kind = source if isinstance(source, str) else None
    if source is not None and kind not in (OFFICIAL, CUSTOM):
        return _build_named_split(assignment, dataset, path, source=source, options=options)
    if source is None and assignment is None and not options.subset_sources:
        raise InputError(f"The split of {path} is unknown. Add a column 'fold', or name the split with --split.")

    has_own_folds = dataset.has_column("fold") and _is_same_partition(assignment, read_fold_column(dataset))
    if has_own_folds and is_listed_by_rows and read_fold_column(dataset).kind == OFFICIAL:
        return read_fold_column(dataset)
    if has_own_folds or assignment is None or (kind and not is_listed_by_rows):
        if kind:
            return _build_named_split(assignment, dataset, path, source=kind, options=options)
        return build_predefined_split(dataset)

    split = _build_listed_split(assignment, dataset, path)
    if kind and split.kind == FILE:
        logger.warning(f"The folds in {path} are not the publisher's, so the split is named {CUSTOM}.")
        return replace(split, kind=CUSTOM, name=CUSTOM)
    return split


def select_tested_folds(rows: pd.DataFrame, dataset: Dataset, path: Path, *, split: Split) -> list[tuple[int, Fold]]:
    """Return each seed and fold of `split` that `rows` has predictions for.

    Raises:
        InputError: `rows`, from `path`, has a clip that no fold tests, or lacks a test clip of one of these folds.
    """
    folds = split.folds
    is_test_clip = rows["clip_index"].isin(np.concatenate([fold.test for fold in folds]))
    reject_clips(rows["clip"][~is_test_clip], path, f"outside the test subset of the {split.name} split")
    tested_folds = []
    has_several_seeds = rows["seed"].nunique() > 1
    for seed in sorted(set(rows["seed"])):
        clip_indices = rows["clip_index"][rows["seed"] == seed]
        fold_names = set(split.assignment[clip_indices])
        seed_folds = [fold for fold in folds if fold.name in fold_names]
        expected_names = dataset.clips["name"].iloc[np.concatenate([fold.test for fold in seed_folds])]
        origin = Path(f"{path}, for seed {seed},") if has_several_seeds else path
        check_all_clips_listed(clip_indices, expected_names, origin, "test clip")
        tested_folds += [(seed, fold) for fold in seed_folds]
    return tested_folds


def _get_assignment(rows: pd.DataFrame, path: Path) -> pd.Series | None:
    """Return the fold or subset of each clip in `rows`, by clip index, or `None` if the tables name none."""
    if "assignment" not in rows:
        return None
    distinct_rows = rows.drop_duplicates(["clip_index", "assignment"])
    moved_clips = distinct_rows["clip"][distinct_rows.duplicated("clip_index")].unique()
    if len(moved_clips):
        raise InputError(
            f"In {path}, the fold of {format_count(len(moved_clips), 'clip')} depends on the seed: "
            f"{format_truncated_list(moved_clips)}. These are different splits, so score each seed separately."
        )
    return distinct_rows.set_index("clip_index")["assignment"].sort_index()


def _build_named_split(
    assignment: pd.Series | None, dataset: Dataset, path: Path, *, source: DataSource, options: DatasetOptions
) -> Split:
    """Build the split `source`. One that is drawn here needs `assignment` as evidence that the model used it."""
    is_drawn = isinstance(source, str) and source in DRAWN_KINDS
    if is_drawn and assignment is None:
        raise InputError(
            f"--split {source} draws its own folds, and nothing in {path} shows that the model used them. Add the "
            "column 'fold' that it used, or give --split official or the split file that it used."
        )
    split = build_split(dataset, source, options)
    if not _is_same_partition(assignment, split):
        raise InputError(f"The folds in {path} are not those of the {split.name} split. Omit --split.")
    return split


def _build_listed_split(assignment: pd.Series, dataset: Dataset, path: Path) -> Split:
    """Build the split that `assignment` alone defines. It must cover every clip, since all others are trained on."""
    try:
        check_all_clips_listed(assignment.index.to_series(), dataset.clips["name"], path, "clip")
        return build_user_split(dataset, assignment.to_numpy(object), path.name)
    except InputError as error:
        raise InputError(
            f"{error} To score part of a split, give all of it with --split FILE, or with --train and --test."
        ) from None


def _is_same_partition(assignment: pd.Series | None, split: Split) -> bool:
    """Return whether `assignment`, if any, equals `split` on its clips, up to the names of the folds."""
    if assignment is None:
        return True
    split_assignment = split.assignment[assignment.index]
    fold_pairs = set(zip(assignment, split_assignment, strict=True))
    return len(fold_pairs) == assignment.nunique() == len(set(split_assignment))
