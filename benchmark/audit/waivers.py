"""The pairs that the user has reviewed and waived with `--ignore`."""

from collections.abc import Sequence

from benchmark.commands import DataSource
from benchmark.data.clip_lookup import find_clip_indices
from benchmark.data.dataset import Dataset
from benchmark.data.table import open_table

WAIVER_COLUMNS = ("clip_a", "clip_b")


def read_waived_pairs(dataset: Dataset, sources: Sequence[DataSource]) -> frozenset[tuple[int, int]]:
    """Read tables of reviewed pairs.

    Args:
        dataset: The data set whose clips the tables name.
        sources: Tables with the columns `WAIVER_COLUMNS`. The order within a pair does not matter.

    Returns:
        The clip indices of each pair, with the lower first.

    Raises:
        InputError: A column is missing, or a clip is not in the data set.
    """
    waived_pairs = set()
    for source in sources:
        table = open_table(source, WAIVER_COLUMNS[:1])
        cells = table.select_columns({column: [column] for column in WAIVER_COLUMNS}, required=WAIVER_COLUMNS)
        a, b = (find_clip_indices(cells[column], dataset, table.path).tolist() for column in WAIVER_COLUMNS)
        waived_pairs |= {(min(pair), max(pair)) for pair in zip(a, b, strict=True)}
    return frozenset(waived_pairs)
