"""Logs what was read, and what was not used."""

from collections.abc import Sequence
from pathlib import Path

from benchmark.data.collection import ClipCollection
from benchmark.data.dataset import SUBSETS, Dataset
from benchmark.data.discovery import find_common_directory
from benchmark.log import logger
from benchmark.text import format_count, format_truncated_list


def log_summary(dataset: Dataset, collection: ClipCollection | None = None) -> None:
    """Log the tables, clips, classes, recordings and split of `dataset`, and what `collection` left unused."""
    origin = dataset.name
    if dataset.table_paths and not dataset.synthetic:
        origin += f" from {format_paths(dataset.table_paths)}"
    facts = [format_count(len(dataset.clips), "clip"), _describe_classes(dataset), _describe_recordings(dataset)]
    for group in dataset.group_names:
        facts.append(f"{format_count(dataset.get_group_values(group).nunique(), 'value')} of {group}")
    logger.info(f"Read {origin}: {', '.join(facts)}; {_describe_split(dataset)}.")
    if not collection:
        return
    for note in collection.notes:
        logger.info(f"  {note}")
    if unused_files := collection.list_unused_audio_files():
        logger.warning(
            f"  Not used: {format_count(len(unused_files), 'audio file')} ({format_paths(unused_files, 3)})."
        )
    if unread_tables := sorted(set(collection.unread_tables) - set(dataset.table_paths)):
        logger.warning(f"  Not read as data: {format_paths(unread_tables)}.")


def format_paths(paths: Sequence[Path], max_count: int = 5) -> str:
    """List `max_count` of the files `paths`, from their common directory down, and count the rest."""
    paths = [path.absolute() for path in dict.fromkeys(paths)]
    depth = len(find_common_directory(paths).parent.parts)
    return format_truncated_list((Path(*path.parts[depth:]) for path in paths), max_count)


def _describe_classes(dataset: Dataset) -> str:
    if not dataset.has_column("label"):
        return "no labels"
    classes = sorted(set(dataset.clips["labels"].explode())) if dataset.is_multi_label else dataset.classes
    noun = "class" if len(classes) == 1 else "classes"
    qualifier = ", multi-label" if dataset.is_multi_label else ""
    return f"{len(classes):,} {noun} ({format_truncated_list(classes, 4)}){qualifier}"


def _describe_recordings(dataset: Dataset) -> str:
    if not dataset.has_column("recording"):
        return "no recordings named"
    return format_count(dataset.clips["recording"].nunique(), "recording")


def _describe_split(dataset: Dataset) -> str:
    if dataset.is_split_listing:
        return "the table's own split"
    if not dataset.has_column("fold"):
        return "no split of its own"
    clip_counts = dataset.clips["fold"].value_counts()
    if clip_counts.index[0] in SUBSETS:
        return ", ".join(f"{clip_counts[subset]:,} {subset}" for subset in SUBSETS if subset in clip_counts)
    return format_count(len(clip_counts), "fold")
