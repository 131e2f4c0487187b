"""The results in reports/published/."""

import re
from pathlib import Path

import pandas as pd
import pytest
from samples import ROOT

from benchmark import api

PUBLISHED_DIRECTORY = ROOT / "reports" / "published"


@pytest.fixture(scope="module")
def report_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("published") / "report"
    api.report(directory, PUBLISHED_DIRECTORY / "results")
    return directory


@pytest.fixture(scope="module")
def published_text_files():
    """The text files outside the private directories."""
    return [
        path
        for path in PUBLISHED_DIRECTORY.rglob("*")
        if path.is_file()
        and path.suffix in (".json", ".html", ".csv", ".md")
        and {"clips", "scratch"}.isdisjoint(path.relative_to(PUBLISHED_DIRECTORY).parts)
    ]


def read_result_cells(path):
    """Return the first five cells of each Markdown table row that has a method name and then a number."""
    rows = re.findall(r"^\| ([\w-]+ \| \d.*) \|$", Path(path).read_text("utf-8"), re.MULTILINE)
    return [row.replace("\\", "").split(" | ")[:5] for row in rows]


@pytest.mark.slow
def test_results_table_rebuilds_unchanged(report_directory):
    expected = pd.read_csv(PUBLISHED_DIRECTORY / "tables/results.csv")
    pd.testing.assert_frame_equal(pd.read_csv(report_directory / "tables/results.csv"), expected)


@pytest.mark.slow
def test_digest_rebuilds_unchanged(report_directory):
    assert (report_directory / "digest.txt").read_text() == (PUBLISHED_DIRECTORY / "digest.txt").read_text()


@pytest.mark.slow
def test_readme_table_matches_the_report(report_directory):
    expected = read_result_cells(report_directory / "tables/gap-us8k-3fold-quick.md")
    assert expected
    assert read_result_cells(ROOT / "README.md") == expected


@pytest.mark.slow
def test_no_result_is_from_synthetic_data(report_directory):
    assert not pd.read_csv(report_directory / "tables/results.csv")["data"].str.contains("synthetic").any()


@pytest.mark.slow
def test_findings_lead_with_every_verdict_of_the_report(report_directory):
    claims = pd.read_csv(report_directory / "tables/claims.csv")
    decided = claims[~claims["Verdict"].str.match("not run|not comparable")]
    expected = [
        (claim["Method"], claim["Published"], claim["Ours, official"], claim["Verdict"].partition(";")[0])
        for _, claim in decided.iterrows()
    ]
    pattern = r"^\| `([\w-]+)` \| [\w-]+ \| ([\d.]+) \| ([\d.]+) \[.* \| ([a-z ]+) \|$"
    rows = re.findall(pattern, (ROOT / "docs/findings.md").read_text("utf-8"), re.MULTILINE)
    assert expected
    assert [(method, float(published), float(ours), verdict) for method, published, ours, verdict in rows] == [
        pytest.approx(claim, abs=0.051) for claim in expected
    ]


def test_text_files_total_under_ten_megabytes(published_text_files):
    assert 0 < sum(path.stat().st_size for path in published_text_files) < 10**7


def test_text_files_contain_no_clip_names(published_text_files):
    assert [path for path in published_text_files if re.search(rb"\.wav|\.ogg", path.read_bytes())] == []
