"""The steps of an audit: read the waivers and the splits, find the matches, and apply the checks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from benchmark.audit.checks import build_checks
from benchmark.audit.leak_free_split import find_leak_free_groups
from benchmark.audit.leaks import find_leaks
from benchmark.audit.request import AuditRequest
from benchmark.audit.result import AuditResult, check_dataset_auditable
from benchmark.audit.waivers import read_waived_pairs
from benchmark.data.dataset import Dataset
from benchmark.matching.pairs import find_matches
from benchmark.splits import RANDOM, Split, build_index_split, build_split, get_predefined_split, is_index_split
from benchmark.splits.predefined import build_secondary_split


def audit_dataset(dataset: Dataset, request: AuditRequest) -> AuditResult:
    """Count the leaks of `dataset` under each split of `request`.

    Raises:
        InputError: A split or a table of waived pairs is invalid, or nothing can be checked.
    """
    check_dataset_auditable(dataset)
    requested_splits, comparison_names = _select_splits(dataset, request.splits)
    # The splits and the waivers are read first, so that an invalid one is reported before the slow searches.
    waived_pairs = read_waived_pairs(dataset, request.waiver_tables)
    audited_splits = _number_repeated_names(
        [split for source in requested_splits for split in _build_splits(dataset, source, request)]
    )
    comparison_splits = [build_split(dataset, name, request.options) for name in comparison_names]
    matches = find_matches(dataset)
    checks = build_checks(matches, waived_pairs)
    return AuditResult(
        request=request,
        matches=matches,
        waived_pairs=waived_pairs,
        audited_splits=[find_leaks(checks, split) for split in audited_splits],
        comparison_splits=[find_leaks(checks, split) for split in comparison_splits],
    )


def _select_splits(dataset: Dataset, requested_splits: Sequence[Any]) -> tuple[Sequence[Any], Sequence[str]]:
    """Return the splits to audit, and the names of those to show only for comparison."""
    if requested_splits:
        return requested_splits, []
    if predefined_name := get_predefined_split(dataset):
        return [predefined_name], [RANDOM]
    return [RANDOM], []


def _build_splits(dataset: Dataset, split: Any, request: AuditRequest) -> list[Split]:
    """Build the requested `split`, and the other partition if its table has both a `fold` and a `split` column."""
    if not is_index_split(split):
        primary_split = build_split(dataset, split, request.options)
        secondary_split = build_secondary_split(dataset, split, request.options)
        return [primary_split, secondary_split] if secondary_split else [primary_split]
    # Only a splitter takes groups; a list holds finished index pairs.
    groups = None if isinstance(split, list | tuple) else find_leak_free_groups(dataset)
    return [build_index_split(dataset, split, groups)]


def _number_repeated_names(splits: Sequence[Split]) -> list[Split]:
    """Append ` (2)` to the second split of a name, and so on, because the outputs are keyed by name."""
    name_counts: Counter[str] = Counter()
    renamed_splits = []
    for split in splits:
        name_counts[split.name] += 1
        count = name_counts[split.name]
        renamed_splits.append(split if count == 1 else replace(split, name=f"{split.name} ({count})"))
    return renamed_splits
