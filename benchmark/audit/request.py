"""The arguments of one audit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmark.commands import DataSource
from benchmark.data.options import SOURCE_AUTO, DatasetOptions
from benchmark.errors import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditRequest:
    """What to audit, and what counts as a leak.

    Attributes:
        data: The data set, or None if the subsets in `options` define it.
        options: How the data is read.
        splits: Split kinds, split tables, scikit-learn splitters or lists of index pairs. If there is none, the
            predefined split is audited, with the random split for comparison, or else the random split.
        allowed_percent: The percentage of test clips that may leak.
        waiver_tables: Tables of reviewed pairs, which count as no leak.
        metadata_only: Whether the audio checks are waived.

    Raises:
        InputError: `allowed_percent` is not between 0 and 100, or `metadata_only` contradicts `--source auto`.
    """

    data: DataSource | None
    options: DatasetOptions = field(default_factory=DatasetOptions)
    splits: Sequence[Any] = ()
    allowed_percent: float = 0
    waiver_tables: Sequence[DataSource] = ()
    metadata_only: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.allowed_percent <= 100:
            raise InputError(f"--allow takes a percentage from 0 to 100, not {self.allowed_percent}.")
        if self.metadata_only and self.options.source == SOURCE_AUTO:
            raise InputError("--source auto infers recordings from the audio, which --metadata-only does not read.")
