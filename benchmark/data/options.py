"""The options of every command that reads a data set, and the roles that a table's columns can have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from benchmark.commands import DataSource, format_data_source
from benchmark.data.dataset import TEST, TRAIN, VALIDATION
from benchmark.data.table import HeadersByRole
from benchmark.errors import InputError, build_unknown_name_error

PATH_HEADERS = (
    *("path", "file_name", "file", "file_path", "slice_file_name", "fname", "audio_filepath", "audio_path"),
    *("audio_file", "audio_filename", "wav", "wav_path", "wav_file", "audio", "begin_file", "begin_path"),
)
DEFAULT_HEADERS = {
    "path": PATH_HEADERS,
    "label": (
        *("label", "class", "labels", "category", "class_name", "primary_label", "scene_label", "event_label"),
        *("species", "annotation", "target"),
    ),
    "fold": ("fold",),
    "split": ("split",),
    "source": ("source", "recording"),
    "start": ("start", "start_s", "start_sec", "start_seconds", "start_time", "start_time_s"),
    "end": ("end", "end_s", "end_sec", "end_seconds", "end_time", "end_time_s"),
    "segment_start": ("segment_start", "onset", "onset_s", "begin_time_s"),
    "segment_end": ("segment_end", "offset_s", "end_time_s"),
    "segment_duration": ("segment_duration", "duration", "duration_s"),
    "clip": ("clip", *PATH_HEADERS),
    "prediction": (
        *("prediction", "predicted", "pred", "predictions", "y_pred"),
        *("predicted_label", "pred_label", "predicted_class", "pred_class"),
    ),
    "seed": ("seed",),
}
"""The headers that are recognized for each column role, in order of priority."""
SOURCE_AUTO = "auto"
SOURCE_CLIP = "clip"


@dataclass(frozen=True)
class DatasetOptions:
    """The options that control how a data set is read.

    Attributes:
        columns: Maps a role to the header of its column, overriding `DEFAULT_HEADERS`.
        source: How to derive each clip's recording: `folder`, `clip`, `auto` or a regular expression.
        skip_bad: Whether to skip unreadable audio files instead of raising an error.
        train: The directories, tables, lists or data sets that hold or select the training clips.
        validation: The same for the validation clips.
        test: The same for the test clips.
        audio_directory: Where a table's audio is, if not under the table's directory.
        label_separator: The text between the labels in a cell of multi-label data.
        groups: The headers of the columns that group clips, such as `site`.

    Raises:
        InputError: If a key of `columns` is not a role, or both `fold` and `split` are keys.
    """

    columns: Mapping[str, str] = field(default_factory=dict)
    source: str | None = None
    skip_bad: bool = False
    train: tuple[DataSource, ...] = ()
    validation: tuple[DataSource, ...] = ()
    test: tuple[DataSource, ...] = ()
    audio_directory: Path | None = None
    label_separator: str | None = None
    groups: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for role in self.columns:
            if role not in DEFAULT_HEADERS:
                raise build_unknown_name_error("column role", role, DEFAULT_HEADERS)
        if "fold" in self.columns and "split" in self.columns:
            raise InputError("--column names both fold and split, but a table has one split. Keep one.")

    @property
    def subset_sources(self) -> list[tuple[str, DataSource]]:
        """The subset's name and the value of each `--train`, `--validation` and `--test`."""
        sources_by_subset = {TRAIN: self.train, VALIDATION: self.validation, TEST: self.test}
        return [(subset, source) for subset, sources in sources_by_subset.items() for source in sources]

    @property
    def cli_arguments(self) -> list[str]:
        """The command-line arguments that reproduce these options, as they are stored with results."""
        return self.format_cli_arguments(public=True)

    def format_cli_arguments(self, *, public: bool) -> list[str]:
        """Return the arguments that reproduce these options, with paths formatted by `format_data_source`."""
        arguments = []
        for subset, source in self.subset_sources:
            arguments += [f"--{subset}", format_data_source(source, public=public)]
        if self.audio_directory:
            arguments += ["--audio-directory", format_data_source(self.audio_directory, public=public)]
        if self.label_separator:
            arguments += ["--label-separator", self.label_separator]
        for group in self.groups:
            arguments += ["--group", group]
        for role, header in self.columns.items():
            arguments += ["--column", f"{role}={header}"]
        if self.source:
            arguments += ["--source", self.source]
        if self.skip_bad:
            arguments.append("--skip-bad")
        return arguments

    def get_headers(self, role: str, include_defaults: bool = False) -> list[str]:
        """Return the candidate headers for `role`, in order of priority.

        Args:
            role: A key of `DEFAULT_HEADERS`.
            include_defaults: Whether the default headers follow one that the user named. Split files and prediction
                files need that, because their headers can differ from the data set's.
        """
        if role not in self.columns:
            return list(DEFAULT_HEADERS[role])
        if include_defaults:
            return [self.columns[role], *DEFAULT_HEADERS[role]]
        return [self.columns[role]]

    def get_listing_headers(self) -> list[str]:
        """Return the candidate headers of the column that identifies the clips, in any kind of table."""
        named_headers = [self.columns[role] for role in ("clip", "path") if role in self.columns]
        return [*named_headers, *PATH_HEADERS, "clip"]

    def get_headers_by_role(self, *roles: str, include_defaults: bool = False) -> HeadersByRole:
        """Map each of `roles` to the result of `get_headers`, with `include_defaults` as its `include_defaults`."""
        return {role: self.get_headers(role, include_defaults=include_defaults) for role in roles}
