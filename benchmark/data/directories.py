"""Reads labels, folds and subsets from the names of the directories that hold the audio."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from benchmark.data.dataset import TRAIN
from benchmark.data.discovery import find_common_directory, format_path
from benchmark.data.options import DatasetOptions
from benchmark.data.subset_names import (
    FOLD_DIRECTORY_PATTERN,
    find_subset_word,
    get_specific_words,
    is_plain_subset_name,
    parse_split_names,
    split_words,
)
from benchmark.errors import InputError
from benchmark.text import format_truncated_list

VERSION_WORDS = {
    *("original", "originals", "orig", "raw", "clean", "real"),
    *("augmented", "augmentation", "augmentations", "aug", "noisy", "processed", "synthetic"),
}
"""Words that mark a directory as one version of all the classes."""


def read_class_directories(paths: Sequence[Path], options: DatasetOptions) -> pd.DataFrame:
    """Read clips in the layout `[SPLIT/]CLASS/.../FILE` or `CLASS/SPLIT/FILE`, where SPLIT is a fold or a subset.

    Args:
        paths: The audio files. Directories above all of them are ignored.
        options: `--column label=LEVEL` selects the level of the class directories.

    Returns:
        One row per audio file, with the column `path`, and `fold` and `label` if the directories define them.

    Raises:
        InputError: If only some files are in split directories or in class directories, or the class level is
            ambiguous.
    """
    root = find_common_directory(paths)
    directory_names = list_directory_names(paths)
    clips = pd.DataFrame({"path": paths})

    _check_top_level(directory_names, root)
    if folds := pop_split_directories(directory_names, max_depth=1):
        clips["fold"] = folds
        _pop_generic_directories(directory_names, folds)
    if not any(directory_names):
        return clips
    level = _select_class_level(directory_names, root, options)
    labels = [names[level] if len(names) > level else None for names in directory_names]
    clips["label"] = labels
    unlabeled_clips = clips[clips["label"].isna()]
    # A whole subset may lack labels, as the test subset of a competition does.
    is_whole_subset = folds and not set(unlabeled_clips["fold"]) & set(clips.dropna()["fold"])
    if len(unlabeled_clips) and not is_whole_subset:
        raise InputError(
            f"{root} has clips outside its class directories: "
            f"{format_truncated_list(path.name for path in unlabeled_clips['path'])}. "
            "Move them into a class directory, or out of the data set."
        )
    return clips


def list_directory_names(paths: Sequence[Path]) -> list[list[str]]:
    """Return the names of the directories between the common directory of the files `paths` and each file."""
    depth = len(find_common_directory(paths).parts)
    directories = [str(path).rpartition("/")[0] for path in paths]
    names = {
        directory: [format_path(Path(name)) for name in Path(directory).parts[depth:]] for directory in set(directories)
    }
    return [list(names[directory]) for directory in directories]


def pop_split_directories(directory_names: list[list[str]], max_depth: int) -> list[str] | None:
    """Find the first level, up to `max_depth`, at which all directories are folds or subsets, and remove it.

    Returns:
        Each file's fold or subset, or None if there is no such level.
    """
    for depth in range(min(max_depth + 1, *map(len, directory_names))):
        fold_by_name = parse_split_names({names[depth] for names in directory_names})
        if fold_by_name:
            return [fold_by_name[names.pop(depth)] for names in directory_names]
    return None


def _check_top_level(directory_names: list[list[str]], root: Path) -> None:
    """Raise `InputError` if only some top-level directories are subsets or folds. A lone `train` can be a class."""
    top_names = {names[0] if names else "." for names in directory_names}
    split_names = {name for name in top_names if is_plain_subset_name(name) or FOLD_DIRECTORY_PATTERN.fullmatch(name)}
    if not split_names or parse_split_names(top_names):
        return
    if all(find_subset_word(name) == TRAIN for name in split_names):
        children = _map_children(directory_names)
        other_names = top_names - split_names
        has_classes = any(len(children[name]) > 1 for name in split_names)
        if not has_classes or (len(other_names) > 1 and all(children[name] for name in other_names)):
            return
    raise InputError(
        f"{root} has audio in {format_truncated_list(sorted(top_names - split_names or top_names))}, outside its "
        "subset or fold directories. Move it into one of them, or name the directories with --train and --test."
    )


def _map_children(directory_names: list[list[str]]) -> defaultdict[str, set[str]]:
    """Map each top-level directory to the names of its subdirectories."""
    children = defaultdict(set)
    for names in directory_names:
        if len(names) > 1:
            children[names[0]].add(names[1])
    return children


def _pop_generic_directories(directory_names: list[list[str]], folds: Sequence[str]) -> None:
    """Remove the only directory of a subset or fold if it is named like `train/audio` or `train/train`."""
    names_by_fold = defaultdict(list)
    for fold, names in zip(folds, directory_names, strict=True):
        names_by_fold[fold].append(names)
    for fold, fold_names in names_by_fold.items():
        while all(fold_names) and len({names[0] for names in fold_names}) == 1:
            name = fold_names[0][0]
            if not split_words(name) or get_specific_words(name) or find_subset_word(name) not in (None, fold):
                break
            for names in fold_names:
                del names[0]


def _select_class_level(directory_names: list[list[str]], root: Path, options: DatasetOptions) -> int:
    """Return the index of the class among each file's directories, which is in doubt if the second level repeats."""
    if "label" in options.columns and options.columns["label"].isdecimal():
        return max(int(options.columns["label"]), 1) - 1
    children = _map_children(directory_names)
    child_sets = list(children.values())
    if min(map(len, directory_names)) < 2 or len(children) < 2 or len(set.intersection(*child_sets)) < 2:
        return 0
    if any(set(split_words(name)) <= VERSION_WORDS for name in children if split_words(name)):
        return 1
    if options.source == "folder" or any(child_set != child_sets[0] for child_set in child_sets):
        return 0
    raise InputError(
        f"The classes of {root} are ambiguous: each of {format_truncated_list(sorted(children))} contains "
        f"{format_truncated_list(sorted(child_sets[0]))}. Pass --column label=1 if the outer directories are the "
        "classes, or --column label=2 if the inner ones are."
    )
