"""The audit of one data set under one or more splits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmark.audit.checks import KINDS, SAME_GROUP
from benchmark.audit.conflicts import find_metadata_conflicts, select_label_conflicts
from benchmark.audit.leaks import LeakCounts, SplitLeaks
from benchmark.audit.request import AuditRequest
from benchmark.audit.verdict import CLEAN, VERDICTS, SplitVerdict, classify_split, count_unsearched_test_clips
from benchmark.data.dataset import SKIPPED_INDEX, Dataset
from benchmark.errors import InputError
from benchmark.matching.pair_table import build_pair_table
from benchmark.matching.pairs import ClipMatches

MAX_LISTED_PAIR_COUNT = 1_000_000
_PAIR_COLUMNS = [
    *("clip_a", "clip_b", "kind", "evidence", "seconds", "offset", "start"),
    *("label_a", "label_b", "transformation"),
]


@dataclass(frozen=True, eq=False)
class AuditResult:
    """The result of `bench audit`.

    Attributes:
        request: The arguments of the audit.
        matches: The matching pairs of the data set, including those that are waived.
        waived_pairs: The index pairs that the user has reviewed.
        audited_splits: The leaks of the splits that determine `verdict`.
        comparison_splits: The leaks of the random split, if it is shown only for comparison with the predefined one.
    """

    request: AuditRequest
    matches: ClipMatches
    waived_pairs: frozenset[tuple[int, int]]
    audited_splits: list[SplitLeaks]
    comparison_splits: list[SplitLeaks]

    def __repr__(self) -> str:
        return f"AuditResult(verdict={self.verdict!r})\n{self.table.to_string(index=False)}"

    @property
    def all_splits(self) -> list[SplitLeaks]:
        """The audited splits, followed by the comparison splits."""
        return self.audited_splits + self.comparison_splits

    @property
    def verdict(self) -> str:
        """The most severe verdict on an audited split: `leak`, `inconclusive` or `clean`."""
        return min((self.get_split_verdict(leaks).name for leaks in self.audited_splits), key=VERDICTS.index)

    @property
    def passed(self) -> bool:
        """Whether the verdict is `clean`."""
        return self.verdict == CLEAN

    @property
    def table(self) -> pd.DataFrame:
        """The leak counts, with one row per split. A count is `pd.NA` if it could not be checked."""
        rows = []
        for leaks in self.all_splits:
            counts = leaks.test_counts
            rows.append(
                {
                    "split": leaks.split.name,
                    "test_clips": counts.clip_count,
                    **counts.by_kind,
                    **{f"{SAME_GROUP}:{name}": count for name, count in counts.by_group.items()},
                    "leaked": counts.leaked_count,
                    "percent": counts.percent,
                    "verdict": self.get_split_verdict(leaks).name,
                }
            )
        return pd.DataFrame(rows).astype(dict.fromkeys(KINDS, "Int64"))

    @property
    def pairs(self) -> pd.DataFrame:
        """Every identical, overlapping or derived pair, regardless of its folds, unless `has_unlisted_pairs`."""
        a, b = self.pair_details["a"], self.pair_details["b"]
        spellings, labels = self.clip_spellings, get_clip_column(self.matches.dataset, "label")
        table = self.pair_details.assign(clip_a=spellings[a], clip_b=spellings[b], label_a=labels[a], label_b=labels[b])
        return table[_PAIR_COLUMNS].round(3)

    @property
    def leaks(self) -> pd.DataFrame:
        """Every leaked clip of the audited splits, with its most direct kind of leak and one matching clip."""
        _, first_rows = np.unique(np.r_[self.matches.dataset.input_indices, SKIPPED_INDEX], return_index=True)
        row_numbers = first_rows[1:]
        tables = []
        for leaks in self.audited_splits:
            rows = leaks.list_leaked_clips().sort_values("clip", key=lambda clips: row_numbers[clips], kind="stable")
            columns = {
                "clip": self.clip_spellings[rows["clip"]],
                "kind": rows["kind"].to_numpy(),
                "matching_clip": self.clip_spellings[rows["matching_clip"]],
                "split": leaks.split.name,
                "fold": [int(name) if name.isdecimal() else name for name in rows["fold"]],
                "label": get_clip_column(self.matches.dataset, "label")[rows["clip"]],
                "recording": get_clip_column(self.matches.dataset, "recording")[rows["clip"]],
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    @cached_property
    def pair_details(self) -> pd.DataFrame:
        """The rows of `pairs`, with the columns of `build_pair_table`."""
        pairs = self.matches.all_pairs.remove_pairs(self.waived_pairs)
        max_pairs_per_row = max(1, MAX_LISTED_PAIR_COUNT // len(pairs.clips)) if self.has_unlisted_pairs else None
        return build_pair_table(self.matches, pairs.list_pairs(max_pairs_per_row))

    @property
    def has_unlisted_pairs(self) -> bool:
        """Whether there are over `MAX_LISTED_PAIR_COUNT` matches, so that `pairs` holds only some of each clip's."""
        return self.matches.all_pairs.pair_count > MAX_LISTED_PAIR_COUNT

    @cached_property
    def clip_spellings(self) -> np.ndarray:
        """Each clip's path as the user wrote it, or its name if another clip has the same spelling."""
        dataset = self.matches.dataset
        spellings = pd.Series(dataset.input_spellings).groupby(dataset.input_indices).first()
        spellings = spellings.drop(SKIPPED_INDEX, errors="ignore")
        return spellings.mask(spellings.duplicated(keep=False), dataset.clips["name"]).to_numpy(object)

    @property
    def silent_clip_names(self) -> list[str]:
        """The names of the clips that hold digital silence. It is empty if there is no audio."""
        if not self.matches.has_audio:
            return []
        return self.clip_spellings[self.matches.dataset.clips["silent"]].tolist()

    def get_split_verdict(self, leaks: SplitLeaks) -> SplitVerdict:
        """Return the verdict on one of `all_splits`."""
        return classify_split(leaks, self.matches, self.request)

    def summary(self) -> dict[str, Any]:
        """Return the JSON-serializable verdict and counts that `bench audit --json` prints."""
        matches, dataset, pairs = self.matches, self.matches.dataset, self.pair_details
        conflicts = find_metadata_conflicts(pairs, matches)
        label_conflict_count = len(select_label_conflicts(pairs, dataset)) if dataset.has_column("label") else None
        return {
            "verdict": self.verdict,
            "passed": self.passed,
            "clips": len(dataset.clips),
            "recording_origin": dataset.recording_origin,
            "splits": {leaks.split.name: self._serialize_split(leaks) for leaks in self.all_splits},
            "pairs": len(pairs),
            "pairs_truncated": self.has_unlisted_pairs,
            "pairs_under_two_labels": label_conflict_count,
            "contradictions": {description: len(rows) for description, rows in conflicts.items()},
            "unsearched_clip_count": int(matches.is_unsearched.sum()),
            "silent_clips": len(self.silent_clip_names) if matches.has_audio else None,
            "skipped_clips": len(dataset.skipped_clip_names),
            "synthetic": dataset.synthetic,
        }

    def _serialize_split(self, leaks: SplitLeaks) -> dict[str, Any]:
        counts, verdict = leaks.test_counts, self.get_split_verdict(leaks)
        counts_by_class = leaks.count_by_class(self.matches.dataset)
        return {
            **counts.by_kind,
            SAME_GROUP: counts.by_group,
            "test_clips": counts.clip_count,
            "leaked": counts.leaked_count,
            "unsearched_clip_count": count_unsearched_test_clips(leaks, self.matches),
            "verdict": verdict.name,
            "limitations": list(verdict.limitations),
            "audited": leaks in self.audited_splits,
            "folds": {name: _serialize_counts(counts) for name, counts in leaks.count_by_fold().items()},
            "classes": {label: _serialize_counts(counts) for label, counts in counts_by_class.items()},
        }


def check_dataset_auditable(dataset: Dataset) -> None:
    """Raise `InputError` if `dataset` has no audio, no recordings and no groups."""
    if not (dataset.has_column("sha256") or dataset.has_column("recording") or dataset.group_names):
        raise InputError(
            f"Nothing can be checked: the audio of {dataset.name} was not read, and its recordings are not named. "
            "Give the audio with --audio-directory DIR, add a column 'source', or use --source REGEX."
        )


def get_clip_column(dataset: Dataset, column: str) -> np.ndarray:
    """Return `column` of the clips of `dataset`, or empty strings if it is absent."""
    return dataset.clips.reindex(columns=[column], fill_value="")[column].to_numpy(object)


def _serialize_counts(counts: LeakCounts) -> dict[str, Any]:
    """Return the JSON object of one fold or class, which omits the kinds that could not be checked."""
    checked_counts: dict[str, Any] = {kind: count for kind, count in counts.by_kind.items() if count is not None}
    if counts.by_group:
        checked_counts[SAME_GROUP] = counts.by_group
    return {**checked_counts, "leaked": counts.leaked_count, "clips": counts.clip_count}
