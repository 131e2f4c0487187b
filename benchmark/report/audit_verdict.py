"""The sentences that state an audit's verdict: what leaks, what was checked, and what could not be."""

from benchmark.audit import verdict
from benchmark.audit.checks import SUSPECTED_SAME_SOURCE
from benchmark.audit.leaks import SplitLeaks
from benchmark.audit.result import AuditResult
from benchmark.text import format_count, format_percent

_RECORDING_CHECKS = {
    "metadata": "shared recordings, as the metadata names them",
    "inferred": "shared recordings, as inferred from the audio",
}
_REMEDIES = {
    verdict.AUDIO_MISSING: "Give the audio with --audio-directory DIR, or waive the audio checks with --metadata-only.",
    verdict.RECORDINGS_UNKNOWN: (
        "Name the recordings in a column 'source' or with --source folder|REGEX, infer them with --source auto, "
        "or declare with --source clip that each clip is its own recording."
    ),
    verdict.CLIPS_SKIPPED: "Restore the unreadable files, or remove them from the data.",
    verdict.CLIPS_UNSEARCHED: "To audit such clips from their metadata alone, use --metadata-only.",
    verdict.RECORDINGS_SUSPECTED: "Review the inferred recordings with --html FILE, or use them with --source auto.",
}


def format_verdict(result: AuditResult) -> str:
    """Format the verdict on each audited split of `result`."""
    sentences = [format_split_verdict(leaks, result) for leaks in result.audited_splits]
    if not result.request.splits and not result.comparison_splits:
        sentences.insert(0, "No split was given, so escbench drew a random one.")
    return " ".join(sentences)


def format_split_verdict(leaks: SplitLeaks, result: AuditResult) -> str:
    """Format the verdict on `leaks`, which is one of the splits of `result`."""
    split_verdict = result.get_split_verdict(leaks)
    subject = f"the {leaks.split.name} split of {result.matches.dataset.name}"
    limitations = "; ".join(_format_limitation(reason, leaks, result) for reason in split_verdict.limitations)
    if split_verdict.name == verdict.LEAK:
        text = f"In {subject}, {_format_leak_counts(leaks, result)}."
        if result.matches.dataset.recording_origin == "inferred":
            text += " The recordings are inferred from the audio."
        return f"{text} More may leak: {limitations}." if limitations else text
    if split_verdict.name == verdict.INCONCLUSIVE:
        text = f"The audit of {subject} is inconclusive: {limitations}."
        return f"{text} As far as checked, {_format_leak_counts(leaks, result)}." if leaks.max_percent else text
    if leaks.max_percent:
        return f"In {subject}, {_format_leak_counts(leaks, result)}, after checking for {format_checks(result)}."
    return f"Found no leak in {subject}, after checking for {format_checks(result)}."


def format_checks(result: AuditResult) -> str:
    """List the checks that `result` rests on, then what the user waived or declared."""
    matches, dataset = result.matches, result.matches.dataset
    checks = []
    if matches.has_audio:
        checks.append("identical, overlapping and derived audio")
        if unsearched_count := int(matches.is_unsearched.sum()):
            checks[0] += f" (except in {format_count(unsearched_count, 'clip')} with too little sound)"
    else:
        checks.append("repeated files")
    if matches.has_timestamps:
        checks.append("overlapping times")
    if dataset.recording_origin in _RECORDING_CHECKS:
        checks.append(_RECORDING_CHECKS[dataset.recording_origin])
    checks += [f"shared values of {name}" for name in dataset.group_names]

    clauses = [", and for ".join(filter(None, [", for ".join(checks[:-1]), checks[-1]]))]
    if dataset.recording_origin == "declared":
        clauses.append("each clip was declared to be its own recording")
    if not matches.has_audio:
        clauses.append("the audio was not checked")
    if dataset.skipped_clip_names:
        clauses.append(f"{format_count(len(dataset.skipped_clip_names), 'unreadable clip')} left out")
    if result.waived_pairs:
        clauses.append(f"{format_count(len(result.waived_pairs), 'pair')} waived after review")
    return "; ".join(clauses)


def list_remedies(result: AuditResult) -> list[str]:
    """List how to resolve each limitation of the audited splits of `result`."""
    reasons = {reason for leaks in result.audited_splits for reason in result.get_split_verdict(leaks).limitations}
    return [remedy for reason, remedy in _REMEDIES.items() if reason in reasons]


def _format_leak_counts(leaks: SplitLeaks, result: AuditResult) -> str:
    """Format the clause that states how many clips leak."""
    text = f"{_format_test_clip_count(leaks.test_counts.leaked_count, leaks)} leak into training"
    for comparison_name, counts in leaks.validation_counts.items():
        if counts.leaked_count:
            text += f", and {counts.leaked_count:,} in {comparison_name}"
    if leaks.max_percent <= result.request.allowed_percent:
        text += f", within the {result.request.allowed_percent:g} % allowed"
    return text


def _format_test_clip_count(count: int, leaks: SplitLeaks) -> str:
    clip_count = leaks.test_counts.clip_count
    return f"{count:,} of {clip_count:,} test clips ({format_percent(100 * count / clip_count)} %)"


def _format_limitation(reason: str, leaks: SplitLeaks, result: AuditResult) -> str:
    suspected_count = leaks.test_counts.by_kind[SUSPECTED_SAME_SOURCE]
    suspicion = f"{_format_test_clip_count(suspected_count or 0, leaks)} seem to share a recording with a training clip"
    match reason:
        case verdict.AUDIO_MISSING:
            return "the audio is missing, so copies were not searched for"
        case verdict.RECORDINGS_UNKNOWN if suspected_count:
            return f"the recordings are unknown, and by their audio {suspicion}"
        case verdict.RECORDINGS_UNKNOWN:
            return "the recordings are unknown"
        case verdict.CLIPS_SKIPPED:
            return f"{format_count(len(result.matches.dataset.skipped_clip_names), 'clip')} could not be read"
        case verdict.CLIPS_UNSEARCHED:
            unsearched_count = verdict.count_unsearched_test_clips(leaks, result.matches)
            return f"{_format_test_clip_count(unsearched_count, leaks)} hold too little sound to be searched fully"
        case _:
            return f"each clip was declared to be its own recording, but by their audio {suspicion}"
