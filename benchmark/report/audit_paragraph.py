"""The paragraph that ends an audit, for a reviewer to paste into a review."""

from benchmark.audit import verdict
from benchmark.audit.checks import SAME_SOURCE
from benchmark.audit.leaks import LeakCounts, SplitLeaks
from benchmark.audit.result import AuditResult
from benchmark.data.dataset import Dataset
from benchmark.data.published import UNOFFICIAL_COLUMN, URBANSOUND8K_COLUMN, load_published_results
from benchmark.matching.pairs import DERIVED, IDENTICAL, OVERLAPPING
from benchmark.report.audit_verdict import format_checks, format_split_verdict
from benchmark.storage.builders import build_data_record

RANDOM_PROTOCOL = "random"
CITED_SOURCE = "guzhov2020"
"""The source that measured the same models on UrbanSound8K's official folds and on shuffled clips."""
CITED_REFERENCE = "arXiv:2004.07301"
_KIND_PHRASES = {
    IDENTICAL: "identical audio",
    OVERLAPPING: "overlapping audio",
    DERIVED: "a transformed copy",
    SAME_SOURCE: "a clip of the same recording",
}


def format_reviewer_paragraph(result: AuditResult) -> str:
    """Format the findings of `result` so that they stand alone, with published accuracies for a known data set."""
    dataset = result.matches.dataset
    sentences = [f"I audited {dataset.name} ({build_data_record(dataset).provenance}) with escbench."]
    for leaks in result.audited_splits:
        sentences += _list_finding_sentences(leaks, result)
    if any(result.get_split_verdict(leaks).name != verdict.CLEAN for leaks in result.audited_splits):
        sentences.append(f"The audit checked for {format_checks(result)}.")
    return " ".join([*sentences, *_list_published_sentences(dataset)])


def _list_finding_sentences(leaks: SplitLeaks, result: AuditResult) -> list[str]:
    sentences = [format_split_verdict(leaks, result)]
    if leaks.test_counts.leaked_count:
        sentences.append(f"The training set holds {_format_kind_counts(leaks.test_counts)} of the test clips.")
    return sentences


def _format_kind_counts(counts: LeakCounts) -> str:
    phrases = [
        f"{phrase} for {counts.by_kind[kind]:,}" for kind, phrase in _KIND_PHRASES.items() if counts.by_kind[kind]
    ]
    phrases += [f"a clip of the same {name} for {count:,}" for name, count in counts.by_group.items() if count]
    return " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))


def _list_published_sentences(dataset: Dataset) -> list[str]:
    """Return the published accuracies on the official folds and on shuffled clips, if `dataset` is a known data set."""
    if not dataset.manifest:
        return []
    published = load_published_results()
    results = [result for result in published.results if result.source == CITED_SOURCE]
    citation = f"{published.authors[CITED_SOURCE]} ({CITED_REFERENCE})"
    paired_results = [
        result for result in results if result.protocol == RANDOM_PROTOCOL and URBANSOUND8K_COLUMN in result.figures
    ]
    best = max(paired_results, key=lambda result: float(result.figures[URBANSOUND8K_COLUMN]))
    comparison = (
        f"{best.figures[URBANSOUND8K_COLUMN]} % accuracy on the official folds of UrbanSound8K "
        f"and {best.figures[UNOFFICIAL_COLUMN]} % on shuffled clips"
    )
    sentence = f"For scale, {citation} report that one model ({best.model}) reaches {comparison}."
    if dataset.manifest.name == URBANSOUND8K_COLUMN:
        return [sentence]
    title, accuracy = dataset.manifest.title, best.figures[dataset.manifest.name]
    return [sentence, f"On {title} it reaches {accuracy} % on the official folds; they give no shuffled figure."]
