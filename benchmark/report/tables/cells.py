"""Table cells that display text and keep their numbers, so that a CSV file can have numeric columns."""

from collections.abc import Mapping
from typing import Self


class Number(str):
    """A cell's display text, with the unrounded numbers in it.

    Args:
        text: The display text, such as `+2.1 [+0.4, +3.9]`.
        values: The numbers, by the suffix that their CSV column adds to the header; "" is the column itself. None is an
            empty cell.
    """

    values: Mapping[str, float | None]

    def __new__(cls, text: str, values: Mapping[str, float | None]) -> Self:
        cell = super().__new__(cls, text)
        cell.values = values
        return cell


def build_interval_values(interval: tuple[float, float] | None) -> dict[str, float | None]:
    """Return the `Number.values` of the two ends of `interval`."""
    low, high = interval or (None, None)
    return {"low": low, "high": high}
