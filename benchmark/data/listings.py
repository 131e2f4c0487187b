"""Reads a data set from split files or prediction files that name clips of UrbanSound8K or ESC-50."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from benchmark.commands import DataSource
from benchmark.data.assembly import build_dataset
from benchmark.data.collection import ClipCollection
from benchmark.data.dataset import Dataset
from benchmark.data.discovery import parse_file_name
from benchmark.data.options import DatasetOptions
from benchmark.data.releases import attach_official_folds, infer_metadata_from_names
from benchmark.data.table import InputTable, check_cells_filled, open_table
from benchmark.data.table_clips import build_locator, read_table_split
from benchmark.errors import InputError
from benchmark.text import format_truncated_list


def read_listings(sources: Sequence[DataSource], options: DatasetOptions) -> Dataset:
    """Read the clips that any of the tables `sources` lists, with the labels and recordings in their file names.

    Raises:
        InputError: If a table is invalid, or a file name is not UrbanSound8K's or ESC-50's.
    """
    tables = [open_table(source, options.get_listing_headers()) for source in sources]
    rows = pd.concat([_read_listing_rows(table, options) for table in tables], ignore_index=True)
    rows = rows.drop_duplicates("name").reset_index(drop=True)
    clips, manifest = infer_metadata_from_names(rows[["name", "path", "spelling"]])
    if not manifest:
        raise InputError(
            f"Not all file names in {format_truncated_list(table.path for table in tables)} are UrbanSound8K's or "
            "ESC-50's, so their labels and recordings are unknown. Give their data set too."
        )
    table_paths = tuple(table.path for table in tables if not table.is_in_memory)
    collection = ClipCollection(
        name=manifest.name, path=tables[0].path, clips=clips, manifest=manifest, table_paths=table_paths
    )
    dataset = build_dataset(collection, options, require_labels=True)
    if "fold" not in rows or rows["fold"].isna().any():
        return dataset
    dataset = attach_official_folds(dataset, dataset.clips["name"].map(rows.set_index("name")["fold"]))
    return replace(dataset, is_split_listing=len(tables) == len(table_paths) == 1)


def _read_listing_rows(table: InputTable, options: DatasetOptions) -> pd.DataFrame:
    rows = table.select_columns({"clip": options.get_listing_headers()}, required=["clip"])
    check_cells_filled(rows, table.path, ["clip"])
    cells = rows["clip"]
    paths = cells.map(build_locator(table, options).locate_file)
    clips = pd.DataFrame({"name": cells.map(parse_file_name), "path": paths, "spelling": cells})
    folds = read_table_split(table, options)
    return clips if folds is None else clips.assign(fold=folds)
