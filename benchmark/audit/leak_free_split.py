"""The split that `bench split` writes, in which the audit finds no leak."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmark.audit.result import check_dataset_auditable
from benchmark.commands import DataSource
from benchmark.data.dataset import SKIPPED_INDEX, SUBSETS, TEST, TRAIN, Dataset
from benchmark.data.options import DatasetOptions
from benchmark.data.table import get_table_path
from benchmark.errors import InputError, validate_seed
from benchmark.log import logger
from benchmark.matching.groups import find_groups
from benchmark.splits import RECORDINGS_HINT
from benchmark.splits.assignment import assign_folds, assign_subsets
from benchmark.splits.extension import extend_assignment
from benchmark.splits.predefined import read_fold_names
from benchmark.text import format_count, format_truncated_list

LEFT_OUT_COLUMN = "left_out"
JOINS_COLUMN = "joins"
FRACTION_SUM_TOLERANCE = 0.011
"""Relative, so that 33,33,33 is accepted."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SplitRequest:
    """The options of `bench split` that determine the folds. At most one of the first four may be given.

    Attributes:
        fold_count: The number of folds.
        fractions: The sizes of the train and test subsets, or of train, validation and test. They sum to 100 or 1.
        leave_one_out: The name of the group that has one fold per value.
        extend: A split table whose assignments are kept.
        seed: The random seed.

    Raises:
        InputError: An option is invalid, or excludes another.
    """

    fold_count: int | None
    fractions: Sequence[float] | None
    leave_one_out: str | None
    extend: DataSource | None
    seed: int

    def __post_init__(self) -> None:
        values_by_option = {
            "--folds": self.fold_count,
            "--fractions": self.fractions,
            "--leave-one-out": self.leave_one_out,
            "--extend": self.extend,
        }
        given_options = [option for option, value in values_by_option.items() if value is not None]
        if len(given_options) > 1:
            raise InputError(f"{' and '.join(given_options)} each determine the folds. Keep one.")
        if self.fold_count is not None and self.fold_count < 2:
            raise InputError(f"A split needs at least 2 folds, not {self.fold_count}.")
        if self.fractions is not None:
            _validate_fractions(self.fractions)
        validate_seed(self.seed)


def find_leak_free_groups(dataset: Dataset) -> np.ndarray:
    """Return each clip's group index, such that no recording, `--group` or chain of matching clips spans two groups.

    Raises:
        InputError: `dataset` has no audio, no recordings and no `--group`.
    """
    check_dataset_auditable(dataset)
    if has_inferred_groups(dataset):
        groups = find_groups(dataset)
        logger.warning(
            f"The recordings of {dataset.name} are inferred from the audio: "
            f"{format_count(len(groups), 'clip')} in {format_count(len(set(groups)), 'group')}."
        )
        return groups
    if not dataset.has_column("recording") and not dataset.group_names:
        logger.warning(
            f"The clips of {dataset.name} sound too alike for their recordings to be inferred, so only matching clips "
            f"are grouped and the split may leak. {RECORDINGS_HINT}"
        )
    return _find_groups_without_inference(dataset)


def has_inferred_groups(dataset: Dataset) -> bool:
    """Return whether the result of `find_leak_free_groups` for `dataset` rests on inferred recordings."""
    if dataset.recording_origin != "unknown":
        return dataset.recording_origin == "inferred"
    # A recording has one site, device or speaker, so inferring it could only join such groups by mistake.
    return not dataset.group_names and len(set(find_groups(dataset))) > 1


def _find_groups_without_inference(dataset: Dataset) -> np.ndarray:
    if not dataset.has_column("recording"):
        clips = dataset.clips.assign(recording=dataset.clips["name"])
        dataset = replace(dataset, clips=clips, recording_origin="declared")
    return find_groups(dataset)


def build_leak_free_split(dataset: Dataset, request: SplitRequest, options: DatasetOptions) -> pd.DataFrame:
    """Build a stratified split that divides none of the groups of `find_leak_free_groups`.

    Args:
        dataset: The data set to split.
        request: The structure of the split.
        options: The column names with which `request.extend` is read.

    Returns:
        One row for each of the caller's rows whose clip was not skipped, indexed by its position. The columns are
        `clip` and either `fold` or, for subsets, `split`. `LEFT_OUT_COLUMN` follows for `request.leave_one_out`, and
        `JOINS_COLUMN` if a new clip joins folds of `request.extend`.

    Raises:
        InputError: The data set has too few groups, or `request.extend` is invalid.
    """
    if request.extend is not None:
        old_folds = _read_old_folds(dataset, request.extend, options)
        return _build_extended_table(dataset, old_folds, seed=request.seed)
    groups = find_leak_free_groups(dataset)
    if request.leave_one_out is not None:
        return _build_leave_one_out_table(dataset, groups, request.leave_one_out)
    if request.fractions is None:
        return _build_table(dataset, assign_folds(dataset, groups, fold_count=request.fold_count, seed=request.seed))
    subsets = (TRAIN, TEST) if len(request.fractions) == 2 else SUBSETS
    sizes = len(groups) * np.array(request.fractions) / sum(request.fractions)
    subset_sizes = dict(zip(subsets, sizes, strict=True))
    return _build_table(dataset, assign_subsets(dataset, groups, subset_sizes=subset_sizes, seed=request.seed))


def _validate_fractions(fractions: Sequence[float]) -> None:
    has_valid_sum = any(math.isclose(sum(fractions), total, rel_tol=FRACTION_SUM_TOLERANCE) for total in (1, 100))
    if len(fractions) not in (2, 3) or not has_valid_sum or min(fractions) <= 0:
        raise InputError(
            "--fractions takes TRAIN,TEST or TRAIN,VALIDATION,TEST, as positive numbers that sum to 100 or 1, "
            f"not {','.join(f'{fraction:g}' for fraction in fractions)}."
        )


def _build_leave_one_out_table(dataset: Dataset, groups: np.ndarray, group_name: str) -> pd.DataFrame:
    """Make one fold of each of `groups`, numbered in the order of its values of `group_name`."""
    values = dataset.get_group_values(group_name)
    fold_values = values.groupby(groups).agg(lambda group_values: " + ".join(sorted(set(group_values))))
    joined_values = fold_values[values.groupby(groups).nunique() > 1]
    reason = "share a recording, matching clips or a value of another --group"
    if len(fold_values) < 2:
        cause = f"its values {reason}" if len(joined_values) else "it has only one value"
        raise InputError(f"--leave-one-out {group_name} gives one fold only, because {cause}.")
    if len(joined_values):
        logger.warning(
            f"These values of {group_name} {reason}, so they are left out together: "
            f"{format_truncated_list(joined_values)}."
        )
    left_out = pd.Series(groups).map(fold_values)
    assignment = (pd.factorize(left_out, sort=True)[0] + 1).astype(str)
    return _build_table(dataset, assignment, {LEFT_OUT_COLUMN: left_out.to_numpy()})


def _read_old_folds(dataset: Dataset, source: DataSource, options: DatasetOptions) -> pd.Series:
    old_folds = read_fold_names(dataset, source, options, skip_unknown=True)
    if old_folds.nunique() < 2:
        raise InputError(
            f"{get_table_path(source)} assigns {format_count(len(old_folds), 'clip')} of {dataset.name} to "
            f"{format_count(old_folds.nunique(), 'fold')}. --extend needs a split of this data, with at least 2 folds."
        )
    return old_folds


def _build_extended_table(dataset: Dataset, old_folds: pd.Series, *, seed: int) -> pd.DataFrame:
    extension = extend_assignment(dataset, old_folds, find_leak_free_groups(dataset), seed=seed)
    new_count = len(dataset.clips) - len(old_folds)
    logger.info(f"Kept {format_count(len(old_folds), 'assigned clip')}, and added {new_count:,}.")
    if not extension.joined_folds:
        return _build_table(dataset, extension.assignment)
    joins = pd.Series(extension.joined_folds).str.join(" + ")
    descriptions = dataset.clips["name"][joins.index] + " (" + joins + ")"
    logger.warning(
        f"The split leaks. {format_count(len(joins), 'new clip')} would join folds, through a recording, a group or "
        f"matching audio: {format_truncated_list(descriptions)}. The column '{JOINS_COLUMN}' marks each. Remove them "
        "from the data, or draw a new split without --extend."
    )
    join_cells = joins.reindex(dataset.clips.index, fill_value="").to_numpy()
    return _build_table(dataset, extension.assignment, {JOINS_COLUMN: join_cells})


def _build_table(
    dataset: Dataset, assignment: np.ndarray, extra_columns: dict[str, np.ndarray] | None = None
) -> pd.DataFrame:
    """Convert `assignment` and `extra_columns`, which have one value per clip, to the caller's rows."""
    if assignment[0] in SUBSETS:
        columns = {"split": assignment}
    elif all(name.isdecimal() for name in set(assignment)):
        columns = {"fold": assignment.astype(int)}
    else:
        columns = {"fold": assignment}
    columns |= extra_columns or {}
    clip_indices = dataset.input_indices
    table = pd.DataFrame(
        {"clip": dataset.input_spellings} | {name: values[clip_indices] for name, values in columns.items()}
    )
    return table[clip_indices != SKIPPED_INDEX]
