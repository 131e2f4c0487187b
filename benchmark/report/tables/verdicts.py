"""The tables of verdicts on published accuracies and effects. They show only our comparable figures."""

from collections.abc import Sequence
from itertools import groupby

from benchmark.analysis.claims import (
    MARGIN_POINTS,
    MIN_EFFECT_SEED_COUNT,
    ClaimEvaluation,
    evaluate_claims,
    evaluate_effects,
)
from benchmark.analysis.comparison import Comparison, ComparisonEntry
from benchmark.data.published import RELEASE_TITLES, UNOFFICIAL_COLUMN, load_published_results
from benchmark.report.formatting import describe_intervals, format_accuracy, format_accuracy_interval, format_signed
from benchmark.report.tables.cells import Number, build_interval_values
from benchmark.report.tables.published import build_citation, build_published_cell
from benchmark.report.tables.results import build_difference_cell
from benchmark.report.tables.table import Cell, Table
from benchmark.text import format_percent

CLAIM_RULE = (
    "A verdict needs the complete official data, every fold and the paper profile. A figure is reproduced if ours, on "
    f"the split that its source states, is within {MARGIN_POINTS} points, and inconclusive if it is further away but "
    "inside our interval."
)
BEST_EPOCH_NOTE = (
    "The best epoch is the one that each test fold would select, as the authors' code does. It is shown for the split "
    "that the verdict uses; the verdict itself uses the last epoch."
)
EFFECT_RULE = (
    "An effect is supported or contradicted if our 95 % interval, in brackets, excludes zero and both methods have "
    f"at least {MIN_EFFECT_SEED_COUNT} seeds."
)


def build_claims_table(comparisons: Sequence[Comparison]) -> Table:
    """Build the table of verdicts from `comparisons` on each published accuracy of a reimplemented method."""
    claims = list(evaluate_claims(comparisons, load_published_results()))
    headings = {release_name: f"{title}, official folds" for release_name, title in RELEASE_TITLES.items()}
    headings[UNOFFICIAL_COLUMN] = "UrbanSound8K, unofficial splits"
    rows: list[list[Cell]] = []
    for column, heading in headings.items():
        rows.append([heading])
        rows += [_format_claim_row(claim) for claim in claims if claim.column == column]
    notes = [CLAIM_RULE]
    if entries := [entry for claim in claims for entry in (claim.official, claim.random) if entry]:
        notes.append(describe_intervals(entries))
    if any(claim.best_epoch_accuracy is not None for claim in claims):
        notes.append(BEST_EPOCH_NOTE)
    return Table(
        name="claims",
        caption="Each published accuracy, in percent, of a method that we reimplement, and the verdict on it.",
        header=["Method", "Source", "Published", "Ours, official", "Ours, random", "Ours, best epoch", "Verdict"],
        align="llrrrrl",
        rows=rows,
        notes=[note for note in notes if note],
        citation_keys=["escbench"],
    ).drop_empty_columns()


def build_effects_table(comparisons: Sequence[Comparison]) -> Table:
    """Build the table of verdicts from `comparisons` on each claimed effect."""
    rows: list[list[Cell]] = []
    evaluations = evaluate_effects(comparisons, load_published_results())
    for release_name, group in groupby(evaluations, lambda evaluation: evaluation.release_name):
        rows.append([RELEASE_TITLES[release_name]])
        rows += [
            [
                evaluation.effect.name,
                f"{evaluation.effect.method} − {evaluation.effect.without}",
                Number(format_signed(evaluation.published_difference), {"": evaluation.published_difference}),
                build_difference_cell(evaluation.difference) if evaluation.difference else "",
                evaluation.verdict,
            ]
            for evaluation in group
        ]
    return Table(
        name="effects",
        caption="The effects that Guzhov et al. claim, in points of accuracy on the official folds.",
        header=["Effect", "Difference", "Published", "Ours", "Verdict"],
        align="llrrl",
        rows=rows,
        notes=[EFFECT_RULE],
        citation_keys=["guzhov2020"],
    ).drop_empty_columns()


def _format_claim_row(claim: ClaimEvaluation) -> list[Cell]:
    best_accuracy = claim.best_epoch_accuracy
    return [
        claim.result.method or "",
        build_citation(claim.result.source),
        build_published_cell(claim.result.figures[claim.column]),
        _build_interval_cell(claim.official),
        _build_interval_cell(claim.random),
        "" if best_accuracy is None else Number(format_percent(best_accuracy), {"": best_accuracy}),
        claim.verdict,
    ]


def _build_interval_cell(entry: ComparisonEntry | None) -> str:
    if entry is None:
        return ""
    text = format_accuracy(entry)
    if entry.interval:
        text += f" {format_accuracy_interval(entry)}"
    return Number(text, {"": entry.accuracy.value, **build_interval_values(entry.interval)})
