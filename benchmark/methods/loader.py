"""Imports a user's code from a file or module, and computes a digest that changes whenever that code does.

An import root is the directory that a module's dotted name is relative to. One user module is active at a time:
importing another one unloads it, so two methods can have helper modules with the same name.
"""

import ast
import csv
import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import Distribution
from pathlib import Path
from types import ModuleType

from benchmark.errors import InputError
from benchmark.files import compute_digest

PROJECT_PACKAGES = ("benchmark", "data_manifests", "reimplementations")
USER_MODULE_PREFIX = "escbench_user_"
"""The prefix of the module name under which a user's file is imported."""

_active_module: dict[tuple[Path, str], ModuleType] = {}
"""At most one entry: the active user module, keyed by its path and code digest."""
_added_import_roots: list[str] = []
_added_module_names: list[str] = []


def get_search_path() -> list[str]:
    """Return `sys.path` without the users' import roots, which could shadow a module in a new process."""
    return [directory for directory in sys.path if directory and directory not in _added_import_roots]


def locate_module(location: str) -> tuple[Path, Path]:
    """Find a module's source file without importing it.

    Args:
        location: `path/to/file.py` or `package.module`.

    Returns:
        The source file and its import root.

    Raises:
        InputError: The file or module does not exist.
    """
    if location.endswith(".py"):
        path = Path(location).expanduser().absolute()
        if not path.is_file():
            raise InputError(f"There is no file {location}.")
        return path, path.parent
    for import_root in _find_import_roots(location.partition(".")[0], Path.cwd()):
        paths = _find_module_files(import_root / location.replace(".", "/"))
        if paths:
            return paths[0], import_root
    raise InputError(
        f"There is no module {location} in the working directory or the installed packages. "
        "For a file, write path/to/file.py:Name."
    )


def import_user_module(path: Path, import_root: Path) -> ModuleType:
    """Import the current content of a source file, unloading the previous user module and its helper modules.

    Args:
        path: The source file.
        import_root: Its import root, which is added to `sys.path`.

    Returns:
        The module. It is reused if it is active and its code is unchanged.

    Raises:
        InputError: The code has a syntax error, raises an exception or exits.
    """
    source_files = find_local_source_files(path, import_root)
    key = (path, compute_code_digest(source_files))
    if key in _active_module:
        return _active_module[key]

    _unload_user_modules()
    if str(import_root) not in sys.path:
        _added_import_roots.append(str(import_root))
        sys.path.insert(0, str(import_root))
    module_names = {_get_module_name(source_file, root) for source_file, root in source_files.items()}
    _added_module_names.extend(module_names - sys.modules.keys())

    # Python validates bytecode by the source's size and its mtime in whole seconds, which can miss a quick edit.
    previous_dont_write_bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        _active_module[key] = _execute_module(path, import_root)
    except (Exception, SystemExit) as error:
        raise InputError(_format_import_error(path, error)) from None
    finally:
        sys.dont_write_bytecode = previous_dont_write_bytecode
    return _active_module[key]


def find_local_source_files(path: Path, import_root: Path) -> dict[Path, Path]:
    """Find a source file's transitive imports, including those inside functions, but not installed libraries.

    Args:
        path: The source file.
        import_root: Its import root.

    Returns:
        The import root of each source file, including `path`.

    Raises:
        InputError: One of the files has a syntax error.
    """
    user_package = path.relative_to(import_root).parts[0]
    roots_by_file: dict[Path, Path] = {}
    pending = [(path, import_root)]
    while pending:
        source_file, source_root = pending.pop()
        if source_file in roots_by_file:
            continue
        roots_by_file[source_file] = source_root
        pending += _find_direct_imports(source_file, source_root, user_root=import_root, user_package=user_package)
    return roots_by_file


def compute_code_digest(paths: Iterable[Path]) -> str:
    """Hash the file names and contents of `paths`, independently of their order and line endings."""
    return compute_digest(sorted((path.name, path.read_bytes().replace(b"\r\n", b"\n")) for path in paths))


def compute_class_digest(class_object: type) -> str:
    """Hash the module that defines `class_object` and its local imports. Return "" for a class of escbench."""
    module_name = class_object.__module__
    if module_name.partition(".")[0] in PROJECT_PACKAGES:
        return ""
    path = Path(str(sys.modules[module_name].__file__))
    package_depth = module_name.count(".")
    if path.name == "__init__.py":
        package_depth += 1
    return compute_code_digest(find_local_source_files(path, path.parents[package_depth]))


def compute_package_digest() -> str:
    """Hash the source code of escbench."""
    import_root = Path(__file__).parents[2]
    return compute_code_digest(path for package in PROJECT_PACKAGES for path in (import_root / package).rglob("*.py"))


def _unload_user_modules() -> None:
    sys.path[:] = [directory for directory in sys.path if directory not in _added_import_roots]
    for name in _added_module_names:
        sys.modules.pop(name, None)
    _added_module_names.clear()
    _active_module.clear()
    importlib.invalidate_caches()


def _get_module_name(path: Path, import_root: Path) -> str:
    return ".".join(path.relative_to(import_root).with_suffix("").parts).removesuffix(".__init__")


def _execute_module(path: Path, import_root: Path) -> ModuleType:
    if path.parent != import_root:
        return importlib.import_module(_get_module_name(path, import_root))
    # The prefix lets a user's file be named test.py or benchmark.py.
    spec = importlib.util.spec_from_file_location(USER_MODULE_PREFIX + path.stem.replace(".", "_"), path)
    assert spec is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _format_import_error(path: Path, error: BaseException) -> str:
    """Format `error` with the innermost line of `path` in its traceback."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    location = f"{path}, line {frames[-1].lineno}" if frames else str(path)
    return f"{location} cannot be imported. {type(error).__name__}: {error}"


def _find_direct_imports(
    path: Path, import_root: Path, *, user_root: Path, user_package: str
) -> Iterator[tuple[Path, Path]]:
    """Yield the local files that importing `path` executes directly, each with its import root.

    `user_root` is searched first, and `user_package` counts as local even if it is installed.
    """
    package_parts = path.relative_to(import_root).parts[:-1]
    for package_file in _find_executed_files(import_root, package_parts, members=()):
        yield package_file, import_root
    for module_parts, members in _parse_imports(path, package_parts):
        if not module_parts or module_parts[0] in (*PROJECT_PACKAGES, *sys.builtin_module_names):
            continue
        top_level_name = module_parts[0]
        for root in _find_import_roots(top_level_name, user_root):
            if top_level_name == user_package or not _is_library(root, top_level_name):
                yield from ((file, root) for file in _find_executed_files(root, module_parts, members))


def _parse_imports(path: Path, package_parts: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield each import in `path` as the components of an absolute module name and the members imported from it."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except SyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name.split("."), []
        elif isinstance(node, ast.ImportFrom):
            module_parts: list[str] = []
            if node.level:
                module_parts += package_parts[: len(package_parts) + 1 - node.level]
            if node.module:
                module_parts += node.module.split(".")
            yield module_parts, [alias.name for alias in node.names]


def _find_import_roots(top_level_name: str, first_directory: Path) -> list[Path]:
    """Find the directories that contain a top-level module or package, without importing it."""
    spec = PathFinder.find_spec(top_level_name, [str(first_directory), *get_search_path()])
    if spec is None:
        with suppress(ValueError, ImportError):
            spec = importlib.util.find_spec(top_level_name)
    if spec is None:
        return []
    locations = spec.submodule_search_locations or [str(spec.origin)]
    return [Path(location).parent for location in locations if Path(location).is_absolute()]


def _find_executed_files(import_root: Path, module_parts: Sequence[str], members: Sequence[str]) -> Iterator[Path]:
    """Yield the files of a module, of its parent packages, and of those `members` that are submodules."""
    module_path = import_root
    for name in module_parts:
        module_path /= name
        yield from _find_module_files(module_path)
    for member in members:
        yield from _find_module_files(module_path / member)


def _find_module_files(module_path: Path) -> list[Path]:
    """Return whichever of `module_path.py` and `module_path/__init__.py` exist."""
    candidates = (module_path.parent / f"{module_path.name}.py", module_path / "__init__.py")
    return [path for path in candidates if path.is_file()]


def _is_library(import_root: Path, top_level_name: str) -> bool:
    """Return whether the module `top_level_name` in `import_root` is installed, or part of the standard library."""
    directory = (import_root / top_level_name).resolve().parent
    if "site-packages" in directory.parts or "dist-packages" in directory.parts:
        return True
    if directory.is_relative_to(Path(os.__file__).resolve().parent):
        return True
    # `pip install --target` and environment modules put libraries in any directory, perhaps beside the user's code.
    return top_level_name in _list_installed_names(directory)


@cache
def _list_installed_names(directory: Path) -> set[str]:
    """Return the top-level modules that an installer has copied into `directory`."""
    names = set()
    for metadata_directory in directory.glob("*.dist-info"):
        names.add(metadata_directory.name.partition("-")[0])
        record = Distribution.at(metadata_directory).read_text("RECORD") or ""
        names.update(Path(row[0]).parts[0].removesuffix(".py") for row in csv.reader(record.splitlines()) if row)
    return names
