"""The Python API of `bench score`."""

import os
from collections.abc import Mapping

from benchmark.api.arguments import OneOrMore, build_dataset_options, convert_to_list, open_store
from benchmark.commands import DEFAULT_RESULTS_DIRECTORY, DataSource
from benchmark.files import StrPath
lazy from benchmark.api.results import ResultSet, select_runs
lazy from benchmark.scoring import ScoreRequest, score_predictions


def score(
    predictions: OneOrMore[DataSource],
    data: DataSource | None = None,
    *,
    name: str,
    split: DataSource | None = None,
    seed: int | None = None,
    results: StrPath = DEFAULT_RESULTS_DIRECTORY,
    train: OneOrMore[DataSource] | None = None,
    validation: OneOrMore[DataSource] | None = None,
    test: OneOrMore[DataSource] | None = None,
    audio_directory: StrPath | None = None,
    label_separator: str | None = None,
    group: OneOrMore[str] | None = None,
    columns: Mapping[str, str] | None = None,
    source: str | None = None,
    skip_bad: bool = False,
) -> ResultSet:
    """Store predictions from any framework as self-reported runs, and audit their split.

    They replace only the earlier predictions of the same name, data, split, fold and seed.

    Args:
        predictions: Files or DataFrames with the column `clip`, and `prediction` or one probability column per class.
            The columns `fold` or `split`, `seed` and `label` are optional.
        data: The data set's name, path or DataFrame. Optional with `train` and `test`, or if the clips have
            UrbanSound8K's or ESC-50's file names.
        name: The method name of the runs.
        split: A split kind, file or DataFrame. Optional if `predictions`, or `train` and `test`, define the split.
        seed: The training seed of predictions without a column `seed`. The default is 0.
        results: The results directory.
        train: The directories, tables or lists of the training clips.
        validation: The same for the validation clips.
        test: The same for the test clips.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: Refused, because multi-label data cannot be scored.
        group: The columns, such as `site`, whose values the audit counts across folds.
        columns: The header of each column, by role.
        source: How to derive a clip's recording: "folder", "clip", "auto" or a regular expression.
        skip_bad: Whether to exclude unreadable audio instead of raising an error.

    Returns:
        The results of `name` on this split, including the folds and seeds that were scored earlier.

    Raises:
        InputError: `name` is empty or an installed method's, the data is multi-label, the split is unknown or
            contradicts the predictions, or they do not give exactly one valid class for each clip of a tested fold.
    """
    store = open_store(results)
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
    request = ScoreRequest(
        predictions=convert_to_list(predictions),
        data=data,
        split=os.fspath(split) if isinstance(split, os.PathLike) else split,
        name=name,
        seed=seed,
        options=options,
    )
    return ResultSet(select_runs(score_predictions(request, store), store))
