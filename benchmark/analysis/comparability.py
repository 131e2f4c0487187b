"""Deciding which of our rows may stand beside a published figure."""

from collections.abc import Sequence

from benchmark.analysis.comparison import PROFILE_CAVEATS, Comparison, ComparisonEntry, compute_leaked_percent
from benchmark.analysis.datasets import MAX_REFERENCE_LEAK_PERCENT
from benchmark.data.manifest import Manifest, load_manifests
from benchmark.method import OWN
from benchmark.splits import OFFICIAL, RANDOM
from benchmark.storage.records import DataRecord

NUMERICAL_SETTINGS = {"precision"}
"""Settings that change the arithmetic, and not the method."""


def find_manifest(data: DataRecord) -> Manifest | None:
    """Return the manifest of the published data set that `data` is a full or partial copy of, if any."""
    return next((manifest for manifest in load_manifests().values() if manifest.title == data.release), None)


def select_release_comparisons(comparisons: Sequence[Comparison], release_name: str) -> list[Comparison]:
    """Return those of `comparisons` that are on any copy of the release named `release_name`."""
    title = load_manifests()[release_name].title
    return [comparison for comparison in comparisons if comparison.data.release == title]


def has_measured_leak(entry: ComparisonEntry) -> bool:
    """Return whether the audit of the split of `entry` found more leaks than a reference split may have."""
    return (compute_leaked_percent(entry.audit) or 0) > MAX_REFERENCE_LEAK_PERCENT


def list_deviations(entry: ComparisonEntry) -> list[str]:
    """List the reasons why `entry` is not comparable with figures published for its kind of split."""
    deviations = list_evaluation_deviations(entry)
    if all(profile in PROFILE_CAVEATS for profile in entry.method.profiles):
        deviations.append("shortened training")
    if not entry.row.is_complete:
        deviations.append("folds missing")
    if OWN not in entry.method.profiles and entry.method.changes.keys() - NUMERICAL_SETTINGS:
        deviations.append("settings changed")
    return deviations


def list_evaluation_deviations(entry: ComparisonEntry) -> list[str]:
    """List how the data and the split of `entry` differ from a published protocol: the official or the random one."""
    data, split = entry.row.experiment.data, entry.split
    manifest = find_manifest(data)
    if manifest is None:
        return ["not a published data set"]
    deviations = []
    if data.differences or data.skipped:
        deviations.append("not the official data")
    if split.kind not in (OFFICIAL, RANDOM):
        deviations.append(f"{split.kind} split")
    elif not deviations and len(split.folds) != len(manifest.release.folds):
        deviations.append(f"not {len(manifest.release.folds)} folds")
    # Format 1 named any predefined split official, so the name alone does not rule out a leak.
    if split.kind == RANDOM:
        if entry.method.self_reported:
            deviations.append("self-reported on shuffled clips")
    elif has_measured_leak(entry):
        deviations.append("test clips leak")
    elif compute_leaked_percent(entry.audit) is None and entry.method.self_reported:
        deviations.append("split not audited")
    return deviations


def list_comparable_entries(comparison: Comparison, split_kind: str) -> list[ComparisonEntry]:
    """List the entries of `comparison` on the current split of `split_kind` that have no deviation."""
    return [entry for entry in comparison.get_complete_entries(split_kind).values() if not list_deviations(entry)]
