"""Resolves a method reference: an installed name, `hf:REPOSITORY`, a directory, `file.py:Name` or `module:Name`."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, is_dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from benchmark.errors import InputError, build_unknown_name_error
from benchmark.files import compute_digest
from benchmark.method import OWN, Notes, Spec, Task
from benchmark.methods.fusion import AnySpec
from benchmark.methods.grid import expand_grid, validate_grid
from benchmark.methods.loader import (
    PROJECT_PACKAGES,
    compute_code_digest,
    find_local_source_files,
    import_user_module,
    locate_module,
)
from benchmark.methods.named_files import hash_named_files, list_named_paths
from benchmark.methods.tracked_files import TrackedFile, compute_content_digest

ENTRY_POINT_GROUP = "escbench.methods"
FAMILY_ENTRY_POINT_GROUP = "escbench.method_families"
DIRECTORY_FAMILY = "hf"
"""The family of a reference that is a directory."""


@dataclass(frozen=True)
class NoSettings:
    """The settings of a user's class that declares none."""


@dataclass(frozen=True)
class ResolvedMethod:
    """A method whose spec has been loaded."""

    name: str
    reference: str
    """The argument of `resolve_method` that gives this method from any working directory."""
    spec: AnySpec
    code_digest: str = ""
    """The digest of a user's code or of a model. It is empty if `spec.revision` alone identifies the method."""
    source_files: tuple[Path, ...] = ()
    """The user's files that `code_digest` covers."""
    model_directory: Path | None = None
    """The local directory of the model that `code_digest` covers."""

    def track_source_files(self) -> list[TrackedFile]:
        """Return each of the user's source files with its code digest."""
        return [TrackedFile(path, compute_code_digest([path])) for path in sorted(self.source_files)]

    def track_named_files(self, settings: Mapping[str, Any]) -> list[TrackedFile]:
        """Return the other files and directories that the revision for `settings` covers, with their digests."""
        if not self.code_digest:
            return []
        defaults = self._get_default_settings()
        paths = [path for values in self._list_setting_values(settings) for path in list_named_paths(defaults, values)]
        if self.model_directory:
            paths.append(self.model_directory)
        return [TrackedFile(path.absolute(), compute_content_digest(path)) for path in dict.fromkeys(paths)]

    def get_revision(self, settings: Mapping[str, Any]) -> str:
        """Return the stored revision. For a user's method it covers the code and the files that `settings` name."""
        if not self.code_digest:
            return str(self.spec.revision)
        file_digests = []
        for values in self._list_setting_values(settings):
            file_digests += hash_named_files(self._get_default_settings(), values)
        return f"{self.spec.revision}+{compute_digest(self.code_digest, file_digests)}"

    def _list_setting_values(self, settings: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        """List the `settings` outside the grid, and then every point of the grid, whichever `settings` holds."""
        grid = self.spec.settings_grid if isinstance(self.spec, Spec) else {}
        return [{key: value for key, value in settings.items() if key not in grid}, *expand_grid(grid)]

    def build_method(self, task: Task, settings: Mapping[str, Any], weights: Mapping[str, Path]) -> Any:
        """Instantiate the method's class.

        Args:
            task: The description of the training data.
            settings: The settings, as a run stores them. Missing ones take the first profile's values.
            weights: The files of the pretrained weights, by name.

        Returns:
            An untrained `Method`.
        """
        assert isinstance(self.spec, Spec)
        method_class = resolve_name(self.spec.method) if isinstance(self.spec.method, str) else self.spec.method
        return method_class(task, replace(self._get_default_settings(), **settings), weights, **self.spec.arguments)

    def _get_default_settings(self) -> Any:
        if isinstance(self.spec, Spec):
            return next(iter(self.spec.profiles.values()))
        return NoSettings()


@cache
def list_installed_methods() -> dict[str, EntryPoint]:
    """Return the entry point of each installed method, sorted by name."""
    return {entry.name: entry for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)}


def resolve_method(reference: str) -> ResolvedMethod:
    """Load a method's spec.

    Args:
        reference: An installed method's name, `FAMILY:LOCATION`, a model's directory, `file.py:Name` or `module:Name`.

    Returns:
        The method with its spec.

    Raises:
        InputError: If `reference` does not identify a valid method.
    """
    if not isinstance(reference, str):
        raise InputError("A method must be given as a string. Save your class in a file, and pass 'file.py:Name'.")
    if entry_point := list_installed_methods().get(reference):
        if entry_point.module.partition(".")[0] in PROJECT_PACKAGES:
            return ResolvedMethod(name=reference, reference=reference, spec=entry_point.load())
        return replace(_resolve_user_method(entry_point.module, entry_point.attr), name=reference, reference=reference)
    family, separator, location = reference.partition(":")
    if separator and (family == DIRECTORY_FAMILY or family in _list_method_families()):
        return _resolve_family_member(family, location)
    if Path(reference, "config.json").expanduser().is_file():
        return _resolve_family_member(DIRECTORY_FAMILY, reference)
    if reference.endswith(".py"):
        raise InputError(f"Specify which class of the file to run: --method {reference}:Name")
    location, _, name = reference.rpartition(":")
    if not location and "/" in reference:
        raise InputError(f"{reference} is not a model's directory. For a repository, write --method hf:{reference}")
    if not location:
        raise build_unknown_name_error("method", reference, list_installed_methods())
    if name in list_installed_methods():
        raise InputError(f"'{name}' is the name of an installed method. Rename yours.")
    return _resolve_user_method(location, name)


@cache
def _list_method_families() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=FAMILY_ENTRY_POINT_GROUP)}


def _resolve_family_member(family: str, location: str) -> ResolvedMethod:
    if family not in _list_method_families():
        raise InputError(f"The entry point of the {family}: methods is missing. Install escbench again.")
    try:
        member = _list_method_families()[family].load()(location)
    except ValueError as error:
        raise InputError(f"The method {family}:{location} cannot be used: {error}.") from None
    directory = Path(location).expanduser()
    return ResolvedMethod(
        name=member.name,
        reference=member.reference,
        spec=member.spec,
        code_digest=member.digest,
        model_directory=directory if (directory / "config.json").is_file() else None,
    )


def _resolve_user_method(location: str, name: str) -> ResolvedMethod:
    """Load the attribute `name` from `location`, which is a Python file or a module name."""
    module_path, root_directory = locate_module(location)
    module = import_user_module(module_path, root_directory)
    if not hasattr(module, name):
        defined_names = [
            key for key, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__
        ]
        raise build_unknown_name_error(f"name in {location}", name, defined_names)

    spec = getattr(module, name)
    if not isinstance(spec, AnySpec):
        spec = _build_class_spec(spec, f"{location}:{name}")
    if isinstance(spec, Spec):
        validate_grid(spec, name)
    source_files = find_local_source_files(module_path, root_directory)
    if isinstance(spec, Spec) and isinstance(spec.method, str):
        source_files |= find_local_source_files(*locate_module(spec.method.partition(":")[0]))
    reference = f"{module_path}:{name}" if location.endswith(".py") else f"{location}:{name}"
    return ResolvedMethod(
        name=name,
        reference=reference,
        spec=spec,
        code_digest=compute_code_digest(source_files),
        source_files=tuple(source_files),
    )


def _build_class_spec(method_class: Any, reference: str) -> Spec:
    """Build the spec of a bare class. Its `settings` are the only profile, and its docstring is the summary."""
    _validate_method_class(method_class, reference)
    settings = getattr(method_class, "settings", NoSettings())
    _validate_settings(settings, reference)
    return Spec(
        method=method_class,
        revision=0,
        profiles={OWN: settings},
        notes=Notes(summary=" ".join((method_class.__doc__ or "").split())),
        keeps_weights=hasattr(method_class, "load"),
        settings_grid=getattr(method_class, "settings_grid", {}),
    )


def _validate_method_class(method_class: Any, reference: str) -> None:
    if not all(hasattr(method_class, attribute) for attribute in ("__mro__", "features", "fit")):
        raise InputError(
            f"{reference} is not a method: a class with features() and fit(). Wrap a torch module in "
            "reimplementations.training.NetworkMethod, or an estimator in reimplementations.estimator.EstimatorMethod."
        )
    missing_attributes = set(getattr(method_class, "__abstractmethods__", ()))
    if hasattr(method_class, "settings") and method_class.settings is None:
        missing_attributes.add("settings")
    if missing_attributes:
        raise InputError(f"{reference} must also define {', '.join(sorted(missing_attributes))}.")


def _validate_settings(settings: Any, reference: str) -> None:
    if (
        not is_dataclass(settings)
        or isinstance(settings, type)
        or not all(isinstance(value, str | int | float | None) for value in asdict(settings).values())
    ):
        raise InputError(f"The settings of {reference} must be an instance of a dataclass of numbers and strings.")
