"""Tables with both a `fold` and a `split` column."""

import pandas as pd
import pytest

from benchmark import api

LEAKING_FOLDS = ["1", "2"] * 8
CLEAN_FOLDS = ["1"] * 6 + ["2"] * 6 + [""] * 4


def build_table(folds):
    """Return 8 recordings of 2 clips, whose `split` column has no leak."""
    rows = [(f"{index}.wav", f"r{index // 2}", "train" if index < 12 else "test") for index in range(16)]
    return pd.DataFrame(rows, columns=["path", "source", "split"]).assign(fold=folds)


@pytest.mark.parametrize(("folds", "expected_status"), [(LEAKING_FOLDS, 1), (CLEAN_FOLDS, 0)])
def test_both_columns_determine_the_verdict(bench, folds, expected_status):
    build_table(folds).to_csv("clips.csv", index=False)
    result = bench("audit", "clips.csv", "--metadata-only", "--html", "audit.html")
    assert result.status == expected_status
    assert "fold column" in result.out


def test_both_columns_of_a_split_file_are_audited():
    frame = build_table(LEAKING_FOLDS)
    frame[::-1].to_csv("folds.csv", index=False)
    result = api.audit(frame[["path", "source"]], "folds.csv", metadata_only=True)
    assert result.table["leaked"].tolist() == [0, 16]


def test_a_named_column_is_audited_alone():
    assert api.audit(build_table(LEAKING_FOLDS), columns={"split": "split"}, metadata_only=True).verdict == "clean"
