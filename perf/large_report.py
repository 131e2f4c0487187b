"""Time a report over 600 synthetic runs on UrbanSound8K's clips: python -m perf.large_report UrbanSound8K.csv"""

import filecmp
import sys
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark import api
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.splits import build_split
from benchmark.storage.records import Run
from benchmark.storage.store import ResultsStore
from perf.commands import measure_command

METHOD_COUNT = 30
EPOCH_COUNT = 300


def build_synthetic_run(template: Run, method_index: int, rng: np.random.Generator) -> Run:
    """Copy `template` with predictions from `rng`, whose accuracy rises with `method_index` and on the random split."""
    experiment = template.experiment
    correct_probability = 0.5 + method_index / 100
    if experiment.split.kind == "random":
        correct_probability += 0.15
    is_correct = rng.random(len(template.rows)) < correct_probability
    random_labels = rng.integers(len(experiment.data.classes), size=len(is_correct))
    return replace(
        template,
        experiment=replace(experiment, method=replace(experiment.method, name=f"synthetic-{method_index}")),
        predictions=np.where(is_correct, template.labels, random_labels).tolist(),
        curve=[((epoch + 1) / EPOCH_COUNT, 100 * rng.random()) for epoch in range(EPOCH_COUNT)],
    )


def store_synthetic_runs(table_path: Path, store: ResultsStore) -> None:
    """Fill `store` with `METHOD_COUNT` methods on the official and the random split of the table at `table_path`."""
    dataset = read_dataset(table_path, DatasetOptions())
    for split in ("official", "random"):
        folds = build_split(dataset, split, DatasetOptions()).assignment
        predictions = pd.DataFrame({"clip": dataset.clips["name"], "prediction": dataset.clips["label"], "fold": folds})
        predictions.to_csv("predictions.csv", index=False)
        api.score("predictions.csv", table_path, name="template", split=split, results=store.directory)
    rng = np.random.default_rng(0)
    for template in store.load_runs():
        store.get_run_path(template).unlink()
        for method_index in range(METHOD_COUNT):
            store.save_run(build_synthetic_run(template, method_index, rng))


def measure_report(table_path: Path) -> None:
    """Time two reports on synthetic runs over the table at `table_path`, and compare their files."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        store = ResultsStore(Path("results"))
        store_synthetic_runs(table_path, store)
        for output_directory in ("first", "second"):
            measure_command(f"`report` over {len(store.load_runs())} runs", ["report", "--out", output_directory])
        paths = [path.relative_to("first") for path in Path("first").rglob("*") if path.is_file()]
        identical_paths, _, _ = filecmp.cmpfiles("first", "second", paths, shallow=False)
        print(f"{len(identical_paths)} of {len(paths)} files are identical")


if __name__ == "__main__":
    measure_report(Path(sys.argv[1]).absolute())
