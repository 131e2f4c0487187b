"""tables/results.csv."""

import pandas as pd
from samples import make_runs_with_accuracy, store_runs

from benchmark import api


def test_csv_starts_with_the_documented_columns(report_directory):
    header = "dataset,profile,method,split,accuracy,ci_low,ci_high,folds,seeds,clips,"
    assert (report_directory / "tables/results.csv").read_text().startswith(header)


def test_csv_has_the_stored_accuracies():
    store_runs("results", make_runs_with_accuracy(74), make_runs_with_accuracy(94, split="random"))
    api.report("out")
    rows = pd.read_csv("out/tables/results.csv")[["split", "accuracy", "folds", "clips"]]
    assert rows.to_numpy().tolist() == [["official", 74, 5, 1000], ["random", 94, 5, 1000]]
