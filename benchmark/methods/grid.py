"""A method's grid of settings, from which each fold selects one combination on validation clips."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from benchmark.errors import InputError, build_unknown_name_error
from benchmark.method import Spec

VALIDATION_SETTINGS = ("validation_fraction", "validation_metric")


def expand_grid(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return every combination of the values in `grid`. An empty `grid` has one combination, which is empty."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def validate_grid(spec: Spec, method_name: str) -> None:
    """Raise `InputError` unless the grid of `spec` maps some of its settings to lists of values."""
    setting_names = list(asdict(next(iter(spec.profiles.values()))))
    if not isinstance(spec.settings_grid, Mapping):
        raise InputError(f"The settings_grid of {method_name} must be a dictionary of lists, by setting.")
    for name, values in spec.settings_grid.items():
        if name not in setting_names:
            raise build_unknown_name_error(f"setting in the settings_grid of {method_name}", str(name), setting_names)
        if name in VALIDATION_SETTINGS:
            raise InputError(f"The settings_grid of {method_name} cannot vary {name}, by which it is evaluated.")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"settings_grid['{name}'] of {method_name} must be a list of values, not {values!r}.")
