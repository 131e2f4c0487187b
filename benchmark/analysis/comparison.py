"""Grouping rows into comparisons: the rows of one data set under one profile, which may be compared."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from benchmark.analysis.datasets import (
    MAX_REFERENCE_LEAK_PERCENT,
    AuditsByKey,
    find_audits,
    find_recordings,
    get_split_request_times,
    group_rows_by_dataset,
    has_contradicted_recordings,
    has_suspected_leaks,
)
from benchmark.analysis.metrics import ACCURACY, MACRO_F1, estimate_metric
from benchmark.analysis.rows import ResultRow
from benchmark.analysis.statistics import Difference, Estimate
from benchmark.method import OWN, PAPER, QUICK, SMOKE
from benchmark.splits import CUSTOM, FILE, GROUPED, INFERRED, NO_OVERLAP, OFFICIAL, RANDOM
from benchmark.storage.records import AuditRecord, DataRecord, MethodRecord, SplitRecord

PROFILE_CAVEATS = {QUICK: "shortened training", SMOKE: "seconds of training, only to show that everything works"}
PROFILE_ORDER = (PAPER, OWN, QUICK, SMOKE)
SPLIT_ORDER = (OFFICIAL, GROUPED, INFERRED, CUSTOM, FILE, NO_OVERLAP, RANDOM)
"""In order of preference as the reference split."""


@dataclass(frozen=True, eq=False)
class ComparisonEntry:
    """A row with its metrics."""

    row: ResultRow
    profile: str
    accuracy: Estimate
    recordings: np.ndarray | None = None
    """The recording index of each clip that the intervals use, or None if there can be no interval."""
    audit: AuditRecord | None = None
    """The audit of its split."""
    difference_from_best: Difference | None = None
    """Its accuracy minus that of the best complete row on the same split, if the two are comparable."""
    is_best: bool = False
    is_behind: bool = False
    """Whether `difference_from_best` is significant, at 5 % for all the rows on the split together."""

    @property
    def method(self) -> MethodRecord:
        return self.row.experiment.method

    @property
    def split(self) -> SplitRecord:
        return self.row.experiment.split

    @property
    def is_upper_bound(self) -> bool:
        """Whether the split separates overlapping clips at most, so that recordings may still leak."""
        return _is_upper_bound(self.row)

    @property
    def is_shortened(self) -> bool:
        """Whether its profile trains the method for less time than `paper` does."""
        return self.profile in PROFILE_CAVEATS and PAPER not in self.method.profiles

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.accuracy.interval

    @cached_property
    def macro_f1(self) -> float:
        return estimate_metric(self.row, MACRO_F1, recordings=None).value

    @property
    def seed_deviation(self) -> float | None:
        """The standard deviation of accuracy between seeds, or None without two complete seeds."""
        return self.accuracy.seed_deviation if self.row.is_complete else None

    @property
    def leaked_percent(self) -> float | None:
        """The percentage of test clips that leak, or None if the split has no audit or the recordings are unknown."""
        return compute_leaked_percent(self.audit) if self.row.experiment.data.recordings else None

    @property
    def is_valid_reference(self) -> bool:
        """Whether its split is audited as free of leaks, to within 2 % of the test clips, or is the inferred one."""
        leaked_percent = compute_leaked_percent(self.audit)
        if leaked_percent is not None and leaked_percent > MAX_REFERENCE_LEAK_PERCENT:
            return False
        if self.split.kind == INFERRED:
            return True
        return self.audit is not None and self.leaked_percent is not None and not has_suspected_leaks(self.audit)

    def estimate_metric(self, metric: str) -> Estimate:
        """Estimate `metric`, one of `METRICS`."""
        return self.accuracy if metric == ACCURACY else estimate_metric(self.row, metric, self.recordings)


@dataclass(frozen=True)
class Gap:
    """One method's results on the reference split and on the random split."""

    reference: ComparisonEntry
    random: ComparisonEntry
    control: ComparisonEntry | None
    """Its result on the grouped split, if the reference split is the official one."""

    @property
    def method(self) -> MethodRecord:
        return self.reference.method

    @property
    def has_valid_reference(self) -> bool:
        """Whether the difference measures what leaks add, because the reference has none and is otherwise alike."""
        return self.reference.is_valid_reference and not self.has_unequal_fold_counts

    @property
    def has_unequal_fold_counts(self) -> bool:
        """Whether the reference is a split file with another fold count than the random split, which ignores files."""
        return self.reference.split.kind == FILE and len(self.reference.split.folds) != len(self.random.split.folds)

    @cached_property
    def difference(self) -> Difference:
        """The random accuracy minus the reference accuracy, in points."""
        return self.random.accuracy - self.reference.accuracy

    @cached_property
    def control_difference(self) -> Difference | None:
        """The grouped accuracy minus the reference accuracy, in points."""
        return self.control.accuracy - self.reference.accuracy if self.control else None


@dataclass(frozen=True, eq=False)
class Comparison:
    """The entries of one data set under one profile, ordered by split and then best first."""

    name: str
    """The data set's name, with a suffix if another data set has the same name."""
    data: DataRecord
    profile: str
    entries: list[ComparisonEntry]
    has_contradicted_recordings: bool = False
    """Whether each clip is declared a recording although clips share audio, so that there are no intervals."""

    @property
    def splits(self) -> list[SplitRecord]:
        return list(dict.fromkeys(entry.split for entry in self.entries))

    @property
    def profile_description(self) -> str:
        if any(entry.is_shortened for entry in self.entries):
            return f"{self.profile} profile: {PROFILE_CAVEATS[self.profile]}"
        return f"{self.profile} profile"

    @property
    def caveats(self) -> list[str]:
        """The statements that must accompany these numbers in every output."""
        caveats = [self.data.provenance, self.profile_description]
        if any(split.kind == INFERRED for split in self.splits) and not self.data.has_inferred_recordings:
            caveats.insert(1, "the inferred split's recordings are inferred from the audio")
        if self.is_superseded:
            caveats.insert(0, "superseded: other data of this name was run later")
        return caveats

    @property
    def is_superseded(self) -> bool:
        """Whether another version of its data set, with the same name, was requested later."""
        return any(entry.row.has_superseded_data for entry in self.entries)

    @property
    def request_time(self) -> str:
        """The time at which any of its rows was last requested."""
        return max(entry.row.request_time for entry in self.entries)

    def get_entries(self, split: SplitRecord) -> list[ComparisonEntry]:
        """Return the entries on `split`, best first."""
        return [entry for entry in self.entries if entry.split == split]

    def get_complete_entries(self, split_kind: str) -> dict[str, ComparisonEntry]:
        """Return the complete entries on the first split of `split_kind`, by method label."""
        for split in self.splits:
            if split.kind == split_kind:
                return self._get_complete_entries_on_split(split)
        return {}

    def _get_complete_entries_on_split(self, split: SplitRecord) -> dict[str, ComparisonEntry]:
        return {entry.method.label: entry for entry in self.get_entries(split) if entry.row.is_complete}

    def get_gaps(self, reference_split: SplitRecord) -> list[Gap]:
        """Return the gaps between `reference_split` and the random split, best method first."""
        if reference_split.kind == RANDOM:
            return []
        random_entries = self.get_complete_entries(RANDOM)
        controls = self.get_complete_entries(GROUPED) if reference_split.kind == OFFICIAL else {}
        return [
            Gap(reference=entry, random=random_entries[label], control=controls.get(label))
            for label, entry in self._get_complete_entries_on_split(reference_split).items()
            if label in random_entries and entry.method.revision == random_entries[label].method.revision
        ]

    @cached_property
    def gaps(self) -> list[Gap]:
        """The gaps against the first split that is a valid reference and has any, or else the first that has any."""
        candidates = [gaps for split in self.splits if (gaps := self.get_gaps(split))]
        return max(candidates, key=lambda gaps: gaps[0].has_valid_reference, default=[])


def compute_leaked_percent(audit: AuditRecord | None) -> float | None:
    """Return the percentage of test clips that `audit` found to leak: a lower bound if the recordings are unknown."""
    if audit is None or audit.leaked is None:
        return None
    return 100 * audit.leaked / audit.tested


def is_behind_best(difference_from_best: Difference, entry_count: int) -> bool:
    """Return whether `difference_from_best` is significant, at 5 % for a whole column of `entry_count` entries.

    The best entry is chosen by the same data, so the family is every pair of entries, and not only those with the best.
    """
    return difference_from_best.is_significant(comparison_count=math.comb(entry_count, 2))


def build_comparisons(
    rows: Sequence[ResultRow], profile: str | None = None, audits: AuditsByKey | None = None
) -> list[Comparison]:
    """Group rows by data set and profile, and score them.

    Args:
        rows: The rows to group. A row that is valid for several profiles appears under each requested one.
        profile: The only profile to include. By default, every profile that a run requested.
        audits: The stored audits.

    Returns:
        The comparisons, real data first, then by profile and name.
    """
    comparisons = [
        comparison
        for group in group_rows_by_dataset(rows)
        for comparison in _build_dataset_comparisons(group, profile, find_audits(group, audits or {}))
    ]
    datasets = [comparison.data for comparison in comparisons]
    return sorted(
        (replace(comparison, name=_build_unique_name(comparison.data, datasets)) for comparison in comparisons),
        key=lambda comparison: (comparison.data.synthetic, PROFILE_ORDER.index(comparison.profile), comparison.name),
    )


def drop_repeated_comparisons(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Drop those of `comparisons` whose rows all appear in an earlier one, as a baseline method's do per profile."""
    row_sets = [{entry.row for entry in comparison.entries} for comparison in comparisons]
    return [
        comparison
        for index, comparison in enumerate(comparisons)
        if not any(row_sets[index] <= earlier_rows for earlier_rows in row_sets[:index])
    ]


def _is_upper_bound(row: ResultRow) -> bool:
    kind = row.experiment.split.kind
    return kind == NO_OVERLAP or (row.experiment.data.recordings is None and kind in (CUSTOM, FILE))


def _build_dataset_comparisons(
    rows: Sequence[ResultRow], only_profile: str | None, audits: Mapping[str, AuditRecord]
) -> list[Comparison]:
    """Build one comparison per requested profile. `own` rows join the `paper` comparison if there is one."""
    data = max((row.experiment.data for row in rows), key=lambda data: (bool(data.audio_digest), data.name))
    is_contradicted = has_contradicted_recordings(rows[0], list(audits.values()))
    entries = []
    for row in rows:
        recordings = None
        if not _is_upper_bound(row):
            recordings = find_recordings(
                row, rows, has_reliable_recordings=bool(data.recordings) and not is_contradicted
            )
        accuracy = estimate_metric(row, ACCURACY, recordings)
        entries.append(ComparisonEntry(row, OWN, accuracy, recordings, audits.get(row.experiment.split.digest)))
    requested_profiles = {only_profile} if only_profile else {run.profile for row in rows for run in row.runs}
    comparisons = []
    for profile in sorted({PAPER if name == OWN else name for name in requested_profiles}):
        if profile_entries := _select_entries(entries, profile):
            comparison = Comparison(
                name=data.name,
                data=data,
                profile=profile if profile in requested_profiles else OWN,
                entries=profile_entries,
                has_contradicted_recordings=is_contradicted,
            )
            comparisons.append(comparison)
    return comparisons


def _build_unique_name(data: DataRecord, datasets: Sequence[DataRecord]) -> str:
    """Distinguish `data` from other `datasets` of the same name by its size, or else by its key."""
    sizes_by_key = {other.key: other.size_summary for other in datasets if other.name == data.name}
    if len(sizes_by_key) == 1:
        return data.name
    has_unique_size = list(sizes_by_key.values()).count(data.size_summary) == 1
    return f"{data.name} [{data.size_summary if has_unique_size else data.key[:6]}]"


def _select_entries(entries: Sequence[ComparisonEntry], profile: str) -> list[ComparisonEntry]:
    """Return the `entries` that are valid for `profile`, by split. Among splits of one kind, the latest is first."""
    entries_by_split: dict[tuple[str, str], list[ComparisonEntry]] = defaultdict(list)
    for entry in entries:
        profiles = entry.method.profiles
        if profile in profiles or (profile == PAPER and OWN in profiles):
            entry_profile = OWN if OWN in profiles else profile
            entries_by_split[entry.split.kind, entry.split.digest].append(replace(entry, profile=entry_profile))
    request_times = get_split_request_times([entry.row for entry in entries])
    split_keys = sorted(entries_by_split, key=lambda key: (request_times[key], key), reverse=True)
    split_keys.sort(key=lambda key: SPLIT_ORDER.index(key[0]))
    return [entry for key in split_keys for entry in _rank_entries(entries_by_split[key], profile)]


def _rank_entries(entries: Sequence[ComparisonEntry], profile: str) -> list[ComparisonEntry]:
    """Sort one split's entries best first, and give each complete entry its difference from the best."""
    ranked = sorted(entries, key=lambda entry: (-round(entry.accuracy.value, 10), entry.method.label))
    complete = [entry for entry in ranked if entry.row.is_complete]
    incomplete = [entry for entry in ranked if not entry.row.is_complete]
    if profile == SMOKE or len(complete) < 2:
        return complete + incomplete
    best = complete[0]
    compared = []
    for entry in complete:
        difference = entry.accuracy - best.accuracy
        is_behind = is_behind_best(difference, len(complete))
        compared.append(replace(entry, difference_from_best=difference, is_best=entry is best, is_behind=is_behind))
    return compared + incomplete
