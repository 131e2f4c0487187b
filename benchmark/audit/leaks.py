"""Leak detection. A test clip leaks if a check pairs it with a clip in its training set."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmark.audit.checks import SUSPECTED_SAME_SOURCE, LeakCheck
from benchmark.data.dataset import TEST, TRAIN, VALIDATION, Dataset
from benchmark.matching.pair_set import NO_CLIP
from benchmark.splits import Fold, Split

MAX_UNSEARCHED_PERCENT = 10
"""If a check could not examine a higher percentage of the clips, finding no leak is no evidence."""


@dataclass(frozen=True)
class LeakCounts:
    """The leak counts of a set of test clips.

    Attributes:
        clip_count: The number of clips.
        leaked_count: The number of clips with a leak of any kind. A suspicion is not a leak.
        by_kind: The number of clips for each of `KINDS`, or `None` if there is none and the check was incomplete.
        by_group: The number of clips that share a value with a training clip, for each `--group`.
    """

    clip_count: int
    leaked_count: int
    by_kind: dict[str, int | None]
    by_group: dict[str, int]

    @property
    def percent(self) -> float:
        """The percentage of the clips that leak."""
        return 100 * self.leaked_count / self.clip_count


@dataclass(frozen=True, eq=False)
class SplitLeaks:
    """The leaks of one split.

    Attributes:
        split: The audited split.
        checks: The checks that were applied.
        test_clips: One row per test clip and fold, with the columns `clip`, `fold` and `leaked`. A further column for
            each check's name holds the index of one matching training clip, or `NO_CLIP`.
        validation_clips: The same columns for validation clips against the train subset, and for test clips against
            the validation subset. `fold` names the comparison. It is empty if there is no validation subset.
    """

    split: Split
    checks: Sequence[LeakCheck]
    test_clips: pd.DataFrame
    validation_clips: pd.DataFrame

    @property
    def all_clips(self) -> pd.DataFrame:
        """The rows of `test_clips`, followed by those of `validation_clips`."""
        return pd.concat([self.test_clips, self.validation_clips], ignore_index=True)

    @property
    def test_counts(self) -> LeakCounts:
        """The counts over all test clips."""
        return self._count_leaks(self.test_clips)

    @property
    def validation_counts(self) -> dict[str, LeakCounts]:
        """The counts of each comparison that involves the validation subset."""
        return {str(name): self._count_leaks(rows) for name, rows in self.validation_clips.groupby("fold")}

    @property
    def max_percent(self) -> float:
        """The highest leak percentage among the test clips and the validation comparisons."""
        return max(counts.percent for counts in [self.test_counts, *self.validation_counts.values()])

    def count_by_fold(self) -> dict[str, LeakCounts]:
        """Return the counts of each fold, followed by those of each validation comparison."""
        return {str(name): self._count_leaks(rows) for name, rows in self.all_clips.groupby("fold", sort=False)}

    def count_by_class(self, dataset: Dataset) -> dict[str, LeakCounts]:
        """Return the counts of each class's test clips, sorted by label. A clip counts under each of its labels."""
        if not dataset.has_column("label"):
            return {}
        labels = dataset.clips["labels" if dataset.is_multi_label else "label"].to_numpy()
        rows = self.test_clips.assign(label=labels[self.test_clips["clip"]]).explode("label")
        return {str(label): self._count_leaks(class_rows) for label, class_rows in rows.groupby("label")}

    def list_leaked_clips(self) -> pd.DataFrame:
        """Return the `clip` and `fold` of each leak, with its most direct `kind` and one `matching_clip`."""
        rows = self.all_clips.query("leaked")
        names = np.array(_list_leak_check_names(self.checks))
        matching_clips = rows[names].to_numpy()
        check_indices = (matching_clips != NO_CLIP).argmax(axis=1)
        return rows[["clip", "fold"]].assign(
            kind=names[check_indices], matching_clip=matching_clips[np.arange(len(rows)), check_indices]
        )

    def _count_leaks(self, rows: pd.DataFrame) -> LeakCounts:
        by_kind: dict[str, int | None] = {}
        by_group = {}
        clip_indices = rows["clip"].to_numpy()
        for check in self.checks:
            count = int((rows[check.name].to_numpy() != NO_CLIP).sum())
            is_complete = 100 * check.is_unchecked[clip_indices].sum() <= MAX_UNSEARCHED_PERCENT * len(rows)
            if check.group_name is not None:
                by_group[check.group_name] = count
            else:
                by_kind[check.kind] = count if count or is_complete else None
        return LeakCounts(len(rows), leaked_count=int(rows["leaked"].sum()), by_kind=by_kind, by_group=by_group)


def find_leaks(checks: Sequence[LeakCheck], split: Split) -> SplitLeaks:
    """Apply `checks` to each fold of `split`."""
    test_clips = pd.concat([_match_test_clips(checks, fold) for fold in split.folds], ignore_index=True)
    validation_tables = [_match_test_clips(checks, fold) for fold in _build_validation_folds(split)]
    # The empty slice supplies the columns if there is no validation subset.
    validation_clips = pd.concat([test_clips[:0], *validation_tables], ignore_index=True)
    return SplitLeaks(split, checks, test_clips=test_clips, validation_clips=validation_clips)


def list_compared_folds(split: Split) -> list[Fold]:
    """Return every comparison that an audit of `split` makes: its folds, then those of the validation subset."""
    return [*split.folds, *_build_validation_folds(split)]


def _build_validation_folds(split: Split) -> list[Fold]:
    """Return the two comparisons that involve the validation subset as folds, if `split` has that subset."""
    if not (split.has_subsets and VALIDATION in split.assignment):
        return []
    return [
        split.build_subset_fold(f"{VALIDATION} against {TRAIN}", train_subset=TRAIN, test_subset=VALIDATION),
        split.build_subset_fold(f"{TEST} against {VALIDATION}", train_subset=VALIDATION, test_subset=TEST),
    ]


def _match_test_clips(checks: Sequence[LeakCheck], fold: Fold) -> pd.DataFrame:
    """Return the rows of `SplitLeaks.test_clips` for `fold`."""
    is_training = np.zeros(checks[0].pairs.clip_count, bool)
    is_training[fold.train] = True
    rows = pd.DataFrame({check.name: check.pairs.find_matching_clips(is_training)[fold.test] for check in checks})
    is_leaked = (rows[_list_leak_check_names(checks)] != NO_CLIP).any(axis=1)
    return rows.assign(clip=fold.test, fold=fold.name, leaked=is_leaked)


def _list_leak_check_names(checks: Sequence[LeakCheck]) -> list[str]:
    return [check.name for check in checks if check.kind != SUSPECTED_SAME_SOURCE]
