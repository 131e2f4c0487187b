"""The shell commands that follow an audit: to waive a pair, and to write a split without the leaks."""

import os
import shlex
from dataclasses import dataclass, replace

import pandas as pd

from benchmark.audit import verdict
from benchmark.audit.request import AuditRequest
from benchmark.audit.result import AuditResult
from benchmark.audit.waivers import WAIVER_COLUMNS
from benchmark.commands import format_data_source
from benchmark.data.options import SOURCE_AUTO
from benchmark.data.table import format_csv

WAIVER_FILE = "waived-pairs.csv"
SPLIT_FILE = "leak-free-split.csv"


@dataclass(frozen=True)
class NextStep:
    """A purpose, and the commands that achieve it."""

    purpose: str
    commands: list[str]


def list_next_steps(result: AuditResult) -> list[NextStep]:
    """List the steps that apply to `result`. There is none if an argument exists only in Python, like a DataFrame."""
    request = result.request
    subset_sources = [source for _, source in request.options.subset_sources]
    sources = [request.data, *subset_sources, *request.splits, *request.waiver_tables]
    if result.passed or not all(source is None or isinstance(source, str | os.PathLike) for source in sources):
        return []
    steps = []
    leaks = result.leaks
    if len(leaks):
        example = leaks.iloc[0]
        commands = [*list_waive_commands(example["clip"], example["matching_clip"]), _format_audit_command(request)]
        steps.append(NextStep("To waive a pair that you have reviewed, such as this one, and audit again:", commands))
    limitations = {reason for leaks in result.audited_splits for reason in result.get_split_verdict(leaks).limitations}
    if verdict.RECORDINGS_SUSPECTED in limitations:
        request = replace(request, options=replace(request.options, source=SOURCE_AUTO))
    if len(leaks) or limitations & {verdict.RECORDINGS_SUSPECTED, verdict.RECORDINGS_UNKNOWN}:
        command = shlex.join(["bench", "split", *_format_data_arguments(request), "--out", SPLIT_FILE])
        steps.append(NextStep("To write a split that keeps recordings, groups and matching clips together:", [command]))
    return steps


def list_waive_commands(clip_a: str, clip_b: str) -> list[str]:
    """List the commands that append the pair of `clip_a` and `clip_b` to `WAIVER_FILE`, creating it if necessary."""
    header, _, row = format_csv(pd.DataFrame([(clip_a, clip_b)], columns=WAIVER_COLUMNS)).partition("\n")
    return [
        f"test -f {WAIVER_FILE} || echo {header} > {WAIVER_FILE}",
        f"printf '%s\\n' {shlex.quote(row.removesuffix('\n'))} >> {WAIVER_FILE}",
    ]


def _format_audit_command(request: AuditRequest) -> str:
    arguments = ["bench", "audit", *_format_data_arguments(request)]
    for split in request.splits:
        arguments += ["--split", format_data_source(split, public=False)]
    if request.allowed_percent:
        arguments += ["--allow", f"{request.allowed_percent:g}"]
    if request.metadata_only:
        arguments.append("--metadata-only")
    waiver_paths = [format_data_source(table, public=False) for table in request.waiver_tables]
    for table in dict.fromkeys([*waiver_paths, WAIVER_FILE]):
        arguments += ["--ignore", table]
    return shlex.join(arguments)


def _format_data_arguments(request: AuditRequest) -> list[str]:
    data_arguments = [] if request.data is None else [format_data_source(request.data, public=False)]
    return [*data_arguments, *request.options.format_cli_arguments(public=False)]
