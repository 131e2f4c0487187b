"""What a reader of the report needs in order to run a stored command."""

import shlex
from collections.abc import Sequence
from itertools import pairwise

from benchmark.analysis.comparability import find_manifest
from benchmark.analysis.comparison import ComparisonEntry
from benchmark.splits import CUSTOM, FILE
from benchmark.storage.records import DataRecord


def list_commands(entries: Sequence[ComparisonEntry]) -> list[str]:
    """List the distinct commands of the runs of `entries`."""
    return list(dict.fromkeys(run.command for entry in entries for run in entry.row.runs))


def list_requirements(entries: Sequence[ComparisonEntry]) -> list[str]:
    """List, as sentences, the data and files that the commands of one method's `entries` need."""
    method = entries[0].method
    sentences = [_describe_data(entries[0].row.experiment.data, list_commands(entries))]
    if any(entry.split.kind in (CUSTOM, FILE) for entry in entries):
        sentences.append("The split is from a table of the report's author, which this report does not include.")
    if method.self_reported:
        sentences.append("Scoring needs the prediction files, which this report does not include.")
    elif method.source_files:
        sentences.append(f"The method needs code that this report does not include: {', '.join(method.source_files)}.")
    elif any(".py" in value for value in _list_option_values(list_commands(entries), "--method")):
        sentences.append("The method needs the file that --method names, which this report does not include.")
    if method.weights:
        sentences.append(f"It uses the pretrained weights {', '.join(method.weights)}.")
    return sentences


def _describe_data(data: DataRecord, commands: Sequence[str]) -> str:
    if data.synthetic:
        return "The demo data is generated on first use."
    manifest = find_manifest(data)
    if manifest is None or data.differences or data.skipped:
        return (
            f"This needs the data set {data.name} ({data.size_summary}; {data.provenance}), which this "
            "report does not include. Give its path as --data."
        )
    sentence = f"This needs the official {manifest.title} release: first run bench data fetch {manifest.name}"
    if _list_option_values(commands, "--data") == {manifest.name}:
        return f"{sentence}."
    return f"{sentence}, and give --data {manifest.name}."


def _list_option_values(commands: Sequence[str], option: str) -> set[str]:
    argument_lists = [shlex.split(command, comments=True) for command in commands]
    return {value for arguments in argument_lists for flag, value in pairwise(arguments) if flag == option}
