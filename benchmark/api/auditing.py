"""The function behind `bench audit`."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmark.api.arguments import OneOrMore, build_dataset_options, convert_to_list
from benchmark.commands import DataSource
from benchmark.errors import InputError
from benchmark.files import StrPath, check_outputs_not_inputs, write_bytes_atomic
from benchmark.log import logger
lazy from benchmark.audit.request import AuditRequest
lazy from benchmark.audit.result import AuditResult
lazy from benchmark.audit.steps import audit_dataset
lazy from benchmark.data.loading import load_dataset_with_optional_audio
lazy from benchmark.data.table import format_csv
lazy from benchmark.report.audit_page import render_audit_page
lazy from benchmark.splits import SPLIT_KINDS, apply_source_auto, is_index_split


def audit(
    data: DataSource | None = None,
    splits: Any = (),
    *,
    allow: float = 0,
    ignore: OneOrMore[DataSource] | None = None,
    metadata_only: bool = False,
    pairs: StrPath | None = None,
    leaks: StrPath | None = None,
    html: StrPath | None = None,
    train: OneOrMore[DataSource] | None = None,
    validation: OneOrMore[DataSource] | None = None,
    test: OneOrMore[DataSource] | None = None,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    skip_bad: bool = False,
) -> AuditResult:
    """Find the test clips whose training set holds the same audio, a transformed copy, or the same recording or group.

    Args:
        data: The name or path of a data set, or a DataFrame. It needs no labels, and is optional with `train` and
            `test`.
        splits: One split or a list of them. Each is a split kind, the path of a split file, a DataFrame such as
            `split` returns, a scikit-learn splitter, or `(train, test)` pairs of row indices. A splitter that takes
            groups gets those of `find_groups`. The default is the predefined split, or `random` if there is none.
        allow: The percentage of test clips that may leak in an audit that passes.
        ignore: Tables of reviewed pairs to exclude, with the columns `clip_a` and `clip_b`.
        metadata_only: Whether to waive the audio checks, so that the metadata alone can give the verdict `clean`.
        pairs: The path of a CSV file to which all matching pairs are written.
        leaks: The path of a CSV file to which the leaked clips are written, each with one matching clip.
        html: The path of an HTML file to which a page with the leaked clips and their audio is written.
        train: The directories, tables, lists or data sets that hold or select the training clips.
        validation: The same for the validation clips.
        test: The same for the test clips.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: The text between several labels in one cell.
        group: Columns, such as `site`, whose values count as a leak if both training and test clips have them.
        columns: The table's column name for each role, as for `--column`.
        source: How each clip's recording is identified: `folder`, `clip`, `auto` or a regular expression.
        skip_bad: Whether to skip clips that cannot be read instead of raising an error.

    Returns:
        The result, with `verdict`, `passed`, `summary()`, and the DataFrames `table`, `pairs` and `leaks`.

    Raises:
        InputError: An argument or the data is invalid, or an output path is also an input or another output.
    """
    options = build_dataset_options(
        columns,
        source,
        skip_bad,
        train=train,
        validation=validation,
        test=test,
        audio_directory=audio_directory,
        label_separator=label_separator,
        group=group,
    )
    request = AuditRequest(
        data=data,
        options=options,
        splits=_list_splits(splits),
        allowed_percent=allow,
        waiver_tables=convert_to_list(ignore),
        metadata_only=metadata_only,
    )
    pairs_path, leaks_path, html_path = (Path(path).expanduser() if path else None for path in (pairs, leaks, html))
    output_paths = [path for path in (pairs_path, leaks_path, html_path) if path]
    if len({path.resolve() for path in output_paths}) < len(output_paths):
        raise InputError("--pairs, --leaks and --html need different files.")

    split_paths = [Path(split) for split in request.splits if isinstance(split, str) and split not in SPLIT_KINDS]
    waiver_paths = [Path(table) for table in request.waiver_tables if isinstance(table, str | os.PathLike)]
    if data is None and not options.subset_sources and not split_paths:
        raise InputError("Name a data set to audit, or give --train and --test.")
    dataset = load_dataset_with_optional_audio(
        data, split_paths, options, require_labels=False, use_audio=not metadata_only
    )
    input_paths = [dataset.table_path, *dataset.table_paths, *waiver_paths, *split_paths, *dataset.clips["path"]]
    check_outputs_not_inputs(output_paths, input_paths)
    result = audit_dataset(apply_source_auto(dataset, options), request)
    if pairs_path:
        _write_text(pairs_path, format_csv(result.pairs))
    if leaks_path:
        _write_text(leaks_path, format_csv(result.leaks))
    if html_path:
        _write_text(html_path, render_audit_page(result))
    return result


def _list_splits(splits: Any) -> list[Any]:
    """Convert the argument `splits` to a list of splits, in which each path is a string."""
    if isinstance(splits, Iterator):
        splits = list(splits)
        if not splits:
            raise InputError("splits is an iterator without items. It may have been consumed already.")
    if is_index_split(splits):
        return [splits]
    return [os.fspath(split) if isinstance(split, os.PathLike) else split for split in convert_to_list(splits)]


def _write_text(path: Path, text: str) -> None:
    write_bytes_atomic(path, text.encode())
    logger.info(f"Wrote {path}.")
