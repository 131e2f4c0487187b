"""Method configurations: a method with the settings of a profile, and the user's `--set` overrides applied."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from benchmark.errors import InputError, build_unknown_name_error
from benchmark.method import OWN, Cost, Spec, Task, Weights
from benchmark.methods.fusion import build_fusion_record, estimate_fusion_cost
from benchmark.methods.grid import expand_grid
from benchmark.methods.registry import ResolvedMethod, resolve_method
from benchmark.methods.tracked_files import TrackedFile
from benchmark.storage.records import MethodRecord


@dataclass(frozen=True, eq=False)
class MethodConfig:
    """A method with concrete settings."""

    reference: str
    """The argument of `resolve_method` that gives the method."""
    record: MethodRecord
    pretrained_weights: tuple[Weights, ...]
    """Includes those of the dependencies."""
    cost_function: Callable[[Task, int], Cost] | None
    """Takes the task and the number of training clips. None if the method declares no cost, and after unpickling."""
    can_save_weights: bool = False
    needs_stereo: bool = False
    grid_points: tuple[dict[str, Any], ...] = ({},)
    """The combinations of the method's grid. Each overrides `record.settings`."""
    dependencies: tuple[MethodConfig, ...] = ()
    """The methods whose stored probabilities are this method's input."""
    tracked_files: tuple[TrackedFile, ...] = ()
    """The files that `record` lists. Includes those of the dependencies."""

    def __getstate__(self) -> dict[str, Any]:
        # Workers receive configs by pickle. The cost function may be a lambda, or be in a module they cannot import.
        return vars(self) | {"cost_function": None}

    def walk_dependencies(self) -> Iterator[MethodConfig]:
        """Yield the direct and indirect dependencies, and then this config."""
        for dependency in self.dependencies:
            yield from dependency.walk_dependencies()
        yield self


def build_method_configs(
    references: Sequence[str], profile: str, overrides: Mapping[str, object]
) -> list[MethodConfig]:
    """Configure methods.

    Args:
        references: The methods, as `resolve_method` takes them. Duplicates are ignored.
        profile: The profile that supplies the settings.
        overrides: Values by `KEY` or `METHOD.KEY`. Each applies to every method that has the setting.

    Returns:
        One config per method, in the order of `references`.

    Raises:
        InputError: If two methods have the same name, or an override is invalid or applies to no method.
    """
    configs = {reference: _build_config(reference, profile, overrides) for reference in dict.fromkeys(references)}
    _check_names_unique(list(configs.values()))
    _check_overrides_used(configs, overrides)
    return list(configs.values())


def _check_names_unique(configs: Sequence[MethodConfig]) -> None:
    references_by_name: dict[str, str] = {}
    for config in configs:
        name = config.record.name
        first_reference = references_by_name.setdefault(name, config.reference)
        if first_reference != config.reference:
            raise InputError(f"{first_reference} and {config.reference} would both be called {name}. Rename one.")


def _check_overrides_used(configs: Mapping[str, MethodConfig], overrides: Mapping[str, object]) -> None:
    """Reject an override that names no setting. `configs` is keyed by the references that the user typed."""
    valid_keys = []
    for reference, config in configs.items():
        for dependency in config.walk_dependencies():
            prefixes = ("", f"{dependency.record.name}.", f"{config.record.name}.", f"{reference}.")
            valid_keys += [prefix + key for key in dependency.record.settings for prefix in prefixes]
    for key in overrides:
        if key not in valid_keys:
            candidates = [valid_key for valid_key in dict.fromkeys(valid_keys) if ("." in valid_key) == ("." in key)]
            raise build_unknown_name_error("setting of the chosen methods", key, candidates)


def _build_config(reference: str, profile: str, overrides: Mapping[str, object]) -> MethodConfig:
    method = resolve_method(reference)
    overrides = _apply_scoped_overrides(overrides, method_names=(method.name, reference))
    if isinstance(method.spec, Spec):
        return _build_trainable_config(method, method.spec, profile, overrides)
    members = tuple(_build_config(member, profile, overrides) for member in method.spec.members)
    source_files = method.track_source_files()
    record = build_fusion_record(
        name=method.name,
        revision=method.get_revision({}),
        notes=method.spec.notes,
        members=[member.record for member in members],
    )
    return MethodConfig(
        reference=method.reference,
        record=replace(record, source_files=record.source_files | _map_names_to_digests(source_files)),
        pretrained_weights=tuple(weights for member in members for weights in member.pretrained_weights),
        cost_function=estimate_fusion_cost,
        dependencies=members,
        tracked_files=(*source_files, *(file for member in members for file in member.tracked_files)),
    )


def _map_names_to_digests(files: Sequence[TrackedFile]) -> dict[str, str]:
    return {file.stored_name: file.digest for file in files}


def _apply_scoped_overrides(overrides: Mapping[str, object], method_names: Sequence[str]) -> dict[str, object]:
    """Copy each `METHOD.KEY` whose `METHOD` is in `method_names` to `KEY`, replacing any unscoped value."""
    merged = dict(overrides)
    for key, value in overrides.items():
        for name in method_names:
            if key.startswith(f"{name}."):
                merged[key.removeprefix(f"{name}.")] = value
    return merged


def _build_trainable_config(
    method: ResolvedMethod, spec: Spec, profile: str, overrides: Mapping[str, object]
) -> MethodConfig:
    defaults = spec.profiles.get(profile, spec.profiles.get(OWN))
    if defaults is None:
        raise InputError(
            f"{method.name} has no profile {profile}, only {', '.join(spec.profiles)}. Choose with --profile."
        )
    for key in overrides:
        if key in spec.settings_grid:
            raise InputError(
                f"{method.name} selects {key} from its settings_grid, so --set cannot change it. "
                f"Edit the grid, or name another method: --set METHOD.{key}=VALUE"
            )
    settings = _replace_settings(defaults, overrides, method.name)
    grid_points = []
    for values in expand_grid(spec.settings_grid):
        point_settings = _replace_settings(settings, values, method.name)
        grid_points.append({key: getattr(point_settings, key) for key in values})

    changes = _diff_settings(settings, defaults)
    equivalent_profiles = [name for name, other in spec.profiles.items() if _diff_settings(settings, other) == changes]
    source_files = method.track_source_files()
    named_files = method.track_named_files(asdict(settings))
    record = MethodRecord(
        name=method.name,
        revision=method.get_revision(asdict(settings)),
        profiles=tuple(sorted(equivalent_profiles)),
        changes=changes,
        settings=asdict(settings),
        weights={weights.name: weights.sha256 for weights in spec.weights},
        notes=spec.notes,
        source_files=_map_names_to_digests(source_files),
        named_files=_map_names_to_digests(named_files),
    )
    return MethodConfig(
        reference=method.reference,
        record=record,
        pretrained_weights=spec.weights,
        cost_function=partial(spec.cost, settings) if spec.cost else None,
        can_save_weights=spec.keeps_weights,
        needs_stereo=spec.needs_stereo,
        grid_points=tuple(grid_points),
        tracked_files=(*source_files, *named_files),
    )


def _replace_settings(settings: Any, values: Mapping[str, object], method_name: str) -> Any:
    """Return `settings` with those of `values` that name its fields, converted to the fields' types."""
    parsed = {key: _parse_setting(settings, key, value) for key, value in values.items() if key in asdict(settings)}
    try:
        return replace(settings, **parsed)
    except ValueError as error:
        raise InputError(f"Bad setting for {method_name}: {error}.") from None


def _diff_settings(settings: Any, defaults: Any) -> dict[str, Any]:
    """Return the fields of `settings` whose values differ from those in `defaults`."""
    return {key: value for key, value in asdict(settings).items() if value != getattr(defaults, key)}


def _parse_setting(settings: Any, key: str, value: Any) -> object:
    """Convert `value`, which may be command-line text, to the type of the field `key`. `auto` means None."""
    field_type = get_type_hints(type(settings))[key]
    if hasattr(value, "item"):  # A NumPy scalar, which could not be stored.
        value = value.item()
    if value == "auto" and type(None) in get_args(field_type):
        return None
    if get_origin(field_type) is Literal and value not in get_args(field_type):
        raise build_unknown_name_error(key, str(value), [str(choice) for choice in get_args(field_type)])
    try:
        parsed = float(value) if field_type is float else msgspec.convert(value, field_type, strict=False)
    except (ValueError, TypeError, msgspec.ValidationError) as error:
        raise InputError(f"'{value}' is not a valid value for {key}: {error}.") from None
    if isinstance(parsed, float) and not math.isfinite(parsed):
        raise InputError(f"'{value}' is not a valid value for {key}: it must be finite.")
    return parsed
