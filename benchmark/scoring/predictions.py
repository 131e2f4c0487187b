"""Reads tables of predictions into one frame, with a row per clip and seed."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.clip_lookup import find_unique_clip_indices, reject_clips
from benchmark.data.dataset import TEST, Dataset
from benchmark.data.options import DatasetOptions
from benchmark.data.table import InputTable, check_cells_filled, normalize_header, open_table
from benchmark.data.table_clips import read_table_split
from benchmark.errors import InputError, validate_seed
from benchmark.log import logger
from benchmark.scoring.classes import parse_number
from benchmark.scoring.probabilities import read_most_probable_classes
from benchmark.splits.predefined import drop_mirrored_duplicates, read_clip_column
from benchmark.text import format_count, format_truncated_list

TRUE_CLASS_HEADERS = ("y_true", "true_label", "true_class", "class_id", "label_id")
DEFAULT_SEED = 0


def open_prediction_tables(sources: Sequence[DataSource], options: DatasetOptions) -> list[InputTable]:
    """Open each of `sources`. Raise `InputError` if there is none, or one has no clip column."""
    if not sources:
        raise InputError("No table of predictions is given.")
    return [open_table(source, options.get_listing_headers()) for source in sources]


def format_table_paths(tables: Sequence[InputTable]) -> Path:
    """Return the name by which messages refer to all of `tables`."""
    return Path(format_truncated_list((table.path for table in tables), max_count=1))


def read_predictions(
    tables: Sequence[InputTable], dataset: Dataset, options: DatasetOptions, *, seed: int | None
) -> pd.DataFrame:
    """Read and join tables of predictions.

    Args:
        tables: The tables.
        dataset: The data set whose clips they name.
        options: The column names with which they are read.
        seed: The seed of tables that have no column `seed`.

    Returns:
        One row per clip and seed, with these columns:

            clip         the clip as the table names it
            clip_index   its index in `dataset`
            table_index  the index of its table in `tables`
            seed         the training seed
            assignment   its fold or subset; absent if the tables have no such column
            is_scored    false if the table puts it in the training or validation subset, beside a test subset
            prediction   the predicted class, as a name or a number; missing unless `is_scored`
            label        the true class according to the table, or an empty string

    Raises:
        InputError: A column is missing, a cell is invalid, or a clip is unknown or is repeated for one seed.
    """
    frames = [
        _read_table(table, dataset, options, seed=seed).assign(table_index=index) for index, table in enumerate(tables)
    ]
    paths_without_folds = [table.path for table, frame in zip(tables, frames, strict=True) if "assignment" not in frame]
    if 0 < len(paths_without_folds) < len(tables):
        raise InputError(f"{paths_without_folds[0]} has no column 'fold' or 'split', unlike the other tables. Add it.")
    rows = pd.concat(frames, ignore_index=True)
    reject_clips(
        rows["clip"][rows.duplicated(["seed", "clip_index"])],
        format_table_paths(tables),
        "twice (repeated trainings need a column 'seed', or one command each with --seed)",
    )
    return rows


def _read_table(table: InputTable, dataset: Dataset, options: DatasetOptions, *, seed: int | None) -> pd.DataFrame:
    roles = options.get_headers_by_role("clip", "fold", "split", include_defaults=True)
    roles = {**roles, **options.get_headers_by_role("prediction", "seed")}
    cells = table.select_columns(roles, required=[role for role in ("prediction", "seed") if role in options.columns])
    rows = pd.DataFrame({"clip": read_clip_column(table, dataset, options), "is_scored": True})
    rows["seed"] = _read_seeds(cells, table.path, seed)

    assignment = read_table_split(table, options)
    if assignment is not None:
        rows["assignment"] = assignment
        if (assignment == TEST).any():
            rows["is_scored"] = assignment == TEST
    if unscored_count := (~rows["is_scored"]).sum():
        logger.info(f"{table.path} has {format_count(unscored_count, 'row')} outside its test subset, not scored.")

    role_headers = _intersect_headers(table.headers, list(chain.from_iterable(roles.values())))
    other_headers = [header for header in table.headers if header and header not in role_headers]
    label_candidates = [*options.get_headers("label", include_defaults=True), *TRUE_CLASS_HEADERS]
    label_headers = _intersect_headers(other_headers, label_candidates)
    rows["label"] = _read_true_classes(table, label_headers)
    scored_lines = rows.index[rows["is_scored"]]
    if "prediction" in cells:
        check_cells_filled(cells.loc[scored_lines], table.path, ["prediction"])
        rows["prediction"] = cells["prediction"][scored_lines]
    else:
        rows["prediction"] = read_most_probable_classes(
            table, dataset, headers=other_headers, label_headers=label_headers, line_numbers=scored_lines
        )

    rows = drop_mirrored_duplicates(rows, dataset)
    clip_indices = pd.concat(
        find_unique_clip_indices(names, dataset, table.path) for _, names in rows.groupby("seed")["clip"]
    )
    return rows.loc[clip_indices.index].assign(clip_index=clip_indices)


def _read_seeds(cells: pd.DataFrame, path: Path, default_seed: int | None) -> pd.Series | int:
    if "seed" not in cells:
        return DEFAULT_SEED if default_seed is None else default_seed
    if default_seed is not None:
        raise InputError(f"{path} has a column 'seed'. Omit --seed.")
    check_cells_filled(cells, path, ["seed"])
    seeds_by_cell = {}
    for cell in cells["seed"].unique():
        seed = parse_number(cell)
        if seed is None:
            raise InputError(f"{path} has the seed '{cell}'. A seed must be a non-negative integer.")
        validate_seed(seed)
        seeds_by_cell[cell] = seed
    return cells["seed"].map(seeds_by_cell)


def _intersect_headers(headers: Sequence[str], candidates: Sequence[str]) -> list[str]:
    normalized_candidates = set(map(normalize_header, candidates))
    return [header for header in headers if normalize_header(header) in normalized_candidates]


def _read_true_classes(table: InputTable, headers: Sequence[str]) -> pd.Series | str:
    """Return the cells under one of `headers`, or an empty string. Numbers are preferred: they verify a numbering."""
    if not headers:
        return ""
    cells = table.select_columns({header: [header] for header in headers}, required=[])
    numbered_headers = [header for header in cells if None not in map(parse_number, set(cells[header]) - {""})]
    return next((cells[header] for header in [*numbered_headers, *cells]), "")
