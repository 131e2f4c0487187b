"""Verdicts on published accuracies and effects, from our runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from benchmark.analysis.comparability import list_deviations, select_release_comparisons
from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.analysis.leakage import compute_best_epoch_gain
from benchmark.analysis.statistics import Difference, Estimate
from benchmark.commands import format_setting
from benchmark.data.published import (
    RELEASE_TITLES,
    UNOFFICIAL_COLUMN,
    URBANSOUND8K_COLUMN,
    ClaimedEffect,
    PublishedResult,
    PublishedResults,
)
from benchmark.method import OWN
from benchmark.splits import OFFICIAL, RANDOM

MARGIN_POINTS = 2
MIN_EFFECT_SEED_COUNT = 3
REPRODUCED = "reproduced"
INCONCLUSIVE = "inconclusive"
LOWER = "ours is lower"
HIGHER = "ours is higher"
NOT_RUN = "not run"
LEAK_VERDICTS = {REPRODUCED: "reached only on the leaky split", HIGHER: "matches neither split"}
"""The verdicts that replace `LOWER`, by how our random split compares with the published figure."""

type EntryPair = tuple[ComparisonEntry, ComparisonEntry]


@dataclass(frozen=True)
class ClaimEvaluation:
    """The verdict on the accuracy in one `column` of a published `result`, with our comparable entries."""

    result: PublishedResult
    column: str
    verdict: str
    official: ComparisonEntry | None = None
    random: ComparisonEntry | None = None
    best_epoch_accuracy: float | None = None
    """Our accuracy if each test fold selected the epoch, where the authors' code does so."""


@dataclass(frozen=True)
class EffectEvaluation:
    """The verdict on a claimed effect on one release. `difference` is None unless our runs are comparable."""

    effect: ClaimedEffect
    release_name: str
    published_difference: float
    verdict: str
    difference: Difference | None = None


def classify_accuracy(published_accuracy: float, accuracy: Estimate) -> str:
    """Return `REPRODUCED`, `INCONCLUSIVE`, `LOWER` or `HIGHER` for our `accuracy` against `published_accuracy`."""
    if abs(round(accuracy.value - published_accuracy, 6)) <= MARGIN_POINTS:
        return REPRODUCED
    if accuracy.interval and accuracy.interval[0] <= published_accuracy <= accuracy.interval[1]:
        return INCONCLUSIVE
    return HIGHER if accuracy.value > published_accuracy else LOWER


def classify_effect(difference: Difference) -> str:
    """Return the verdict on an effect that is claimed to be positive, from our `difference` between two networks."""
    if difference.interval is None:
        return f"{INCONCLUSIVE}: no interval"
    if difference.sign == 0:
        return "not distinguishable"
    if difference.seed_count < MIN_EFFECT_SEED_COUNT:
        return f"{INCONCLUSIVE}: fewer than {MIN_EFFECT_SEED_COUNT} seeds"
    return "supported" if difference.sign > 0 else "contradicted"


def evaluate_claims(comparisons: Sequence[Comparison], published: PublishedResults) -> Iterator[ClaimEvaluation]:
    """Evaluate each published accuracy of a reimplemented method.

    Args:
        comparisons: Our results.
        published: The papers' results.

    Yields:
        One evaluation per published accuracy, in the order of `published.results`.
    """
    for result in published.results:
        if not result.method:
            continue
        for column in result.figures:
            release_name = URBANSOUND8K_COLUMN if column == UNOFFICIAL_COLUMN else column
            entries = _list_method_entries(select_release_comparisons(comparisons, release_name), result.method)
            yield _evaluate_claim(result, column, entries)


def evaluate_effects(comparisons: Sequence[Comparison], published: PublishedResults) -> Iterator[EffectEvaluation]:
    """Evaluate each claimed effect by our paired difference on the official folds.

    Args:
        comparisons: Our results.
        published: The papers' results.

    Yields:
        One evaluation per release and effect for which the paper gives both figures.
    """
    for release_name, effect in product(RELEASE_TITLES, published.effects):
        accuracy = published.get_accuracy(effect.method, release_name)
        ablation_accuracy = published.get_accuracy(effect.without, release_name)
        if accuracy and ablation_accuracy:
            verdict, difference = _evaluate_effect(effect, select_release_comparisons(comparisons, release_name))
            yield EffectEvaluation(
                effect=effect,
                release_name=release_name,
                published_difference=float(accuracy) - float(ablation_accuracy),
                verdict=verdict,
                difference=difference,
            )


def list_ablation_pairs(comparison: Comparison, effect: ClaimedEffect) -> list[EntryPair]:
    """List the complete official entries of `comparison` with and without `effect` that have the same settings."""
    entries = [entry for entry in comparison.get_complete_entries(OFFICIAL).values() if _is_built_in(entry)]
    return [
        (entry, ablation)
        for entry, ablation in product(entries, repeat=2)
        if (entry.method.name, ablation.method.name) == (effect.method, effect.without)
        and entry.method.changes == ablation.method.changes
    ]


def _is_built_in(entry: ComparisonEntry) -> bool:
    return not entry.method.self_reported and OWN not in entry.method.profiles


def _list_method_entries(comparisons: Sequence[Comparison], method_name: str) -> list[ComparisonEntry]:
    """List the entries of our reimplementation `method_name`, the most comparable first."""
    entries = [
        entry
        for comparison in comparisons
        for entry in comparison.entries
        if entry.method.name == method_name and _is_built_in(entry)
    ]
    return sorted(entries, key=_get_preference_order)


def _get_preference_order(entry: ComparisonEntry) -> tuple[int, bool, str]:
    """Return a sort key that ignores the score: the fewest deviations first, then the default settings."""
    return len(list_deviations(entry)), bool(entry.method.changes), entry.method.label


def _format_not_comparable(reasons: Sequence[str]) -> str:
    return f"not comparable: {', '.join(dict.fromkeys(reasons))}"


def _list_setting_clauses(entry: ComparisonEntry) -> list[str]:
    return [f"with {format_setting(key, value)}" for key, value in entry.method.changes.items()]


def _evaluate_claim(result: PublishedResult, column: str, entries: Sequence[ComparisonEntry]) -> ClaimEvaluation:
    if not entries:
        return ClaimEvaluation(result, column, NOT_RUN)
    split_kind = RANDOM if column == UNOFFICIAL_COLUMN and result.protocol == RANDOM else OFFICIAL
    entry = next((entry for entry in entries if entry.split.kind == split_kind), entries[0])
    reasons = list_deviations(entry)
    if entry.split.kind != split_kind:
        reasons.append(f"needs the {split_kind} split")
    if reasons:
        return ClaimEvaluation(result, column, _format_not_comparable(reasons))
    entries_by_kind = {
        other.split.kind: other
        for other in reversed(entries)
        if other.method.changes == entry.method.changes and not list_deviations(other)
    }
    gain = compute_best_epoch_gain(entry.row) if result.selects_on_test_fold else None
    return ClaimEvaluation(
        result=result,
        column=column,
        verdict=_build_claim_verdict(result, column, entry, entries_by_kind.get(RANDOM)),
        official=entries_by_kind.get(OFFICIAL),
        random=entries_by_kind.get(RANDOM),
        best_epoch_accuracy=None if gain is None else entry.accuracy.value + gain,
    )


def _build_claim_verdict(
    result: PublishedResult, column: str, entry: ComparisonEntry, random_entry: ComparisonEntry | None
) -> str:
    published_accuracy = float(result.figures[column])
    verdict = classify_accuracy(published_accuracy, entry.accuracy)
    clauses = []
    if not result.states_split:
        clauses.append("the source states no split")
    elif column == UNOFFICIAL_COLUMN and result.protocol != RANDOM:
        clauses.append("the source's split is only inferred")
    is_split_uncertain = bool(clauses)
    if is_split_uncertain and verdict == LOWER and random_entry:
        verdict = LEAK_VERDICTS.get(classify_accuracy(published_accuracy, random_entry.accuracy), LOWER)
    if not result.same_weights:
        clauses.append("our weights differ")
    return "; ".join([verdict, *clauses, *_list_setting_clauses(entry)])


def _evaluate_effect(effect: ClaimedEffect, comparisons: Sequence[Comparison]) -> tuple[str, Difference | None]:
    sides = [_list_method_entries(comparisons, name) for name in (effect.method, effect.without)]
    if not all(sides):
        return NOT_RUN, None
    pairs = [
        pair
        for comparison in comparisons
        for pair in list_ablation_pairs(comparison, effect)
        if not any(map(list_deviations, pair))
    ]
    if not pairs:
        reasons = [reason for entries in sides for reason in list_deviations(entries[0])]
        return _format_not_comparable(reasons or ["needs both methods on the official split with equal settings"]), None
    entry, ablation = min(pairs, key=lambda pair: _get_preference_order(pair[0]))
    difference = entry.accuracy - ablation.accuracy
    return "; ".join([classify_effect(difference), *_list_setting_clauses(entry)]), difference
