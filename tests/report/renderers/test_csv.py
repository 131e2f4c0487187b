"""The report's CSV files."""

import pandas as pd


def test_no_cell_is_a_spreadsheet_formula(report_directory):
    frames = [pd.read_csv(path, header=None, dtype=str).fillna("") for path in report_directory.rglob("*.csv")]
    cells = [cell for frame in frames for cell in frame.to_numpy().ravel()]
    assert "'=SUM(A1)" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


def test_no_cell_has_a_footnote_mark(report_directory):
    assert not [path.name for path in report_directory.rglob("*.csv") if set("¹²³⁴") & set(path.read_text("utf-8"))]


def test_figures_and_intervals_are_numeric_columns(report_directory):
    frame = pd.read_csv(report_directory / "tables/gap-us8k-quick.csv")
    assert set(frame.select_dtypes(exclude="number")) == {"Method", "Caption", "Notes"}
    assert frame.set_index("Method").loc["esresnet", ["Official", "Random", "Gap"]].tolist() == [75, 90, 15]
