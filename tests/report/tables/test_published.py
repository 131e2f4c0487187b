"""Which of our rows stand beside the papers' figures."""

import pandas as pd
import pytest

from benchmark.data.published import load_published_results
from benchmark.report.tables.not_comparable import build_not_comparable_table
from benchmark.report.tables.published import build_channels_table, build_comparison_table
from benchmark.storage.records import AuditRecord


def select_our_rows(frame):
    return frame[frame["Section"].str.startswith("Ours")]


def build_audits(runs, leaked_count):
    experiment = runs[0].experiment
    audit = AuditRecord(
        data=experiment.data.key,
        split=experiment.split.digest,
        revision=1,
        tested=1000,
        leaked=leaked_count,
        identical=None,
        overlapping=None,
        same_source=leaked_count,
        exposure=[],
        example=[],
    )
    return {(audit.data, audit.split): audit}


def test_every_published_row_is_listed(render_frame):
    frame = render_frame(build_comparison_table)
    assert len(frame) == sum(result.group != "Mono" for result in load_published_results().results)
    assert {90.2, 81.1} <= set(frame["ESC-10"])


def test_comparable_rows_stand_beside_the_published_ones(make_release_runs, render_frame):
    runs = make_release_runs(75, "esresnet"), make_release_runs(90, "esresnet", "random")
    rows = select_our_rows(render_frame(build_comparison_table, *runs))
    assert rows[["Model", "UrbanSound8K", "Unofficial"]].values.tolist() == [["esresnet", 75, 90]]


@pytest.mark.parametrize(
    "options",
    [
        {"differences": ("2,686 of 8,732 clips",)},
        {"differences": ("audio re-encoded",)},
        {"skipped": 1},
        {"profile": "quick"},
        {"split": "custom"},
        {"split": "random", "fold_count": 3},
        {"split": "random", "fields": {"self_reported": True}},
        {"fields": {"changes": {"epochs": 2}}},
    ],
)
def test_other_rows_stand_only_in_a_table_of_their_own(make_release_runs, render_frame, options):
    runs = make_release_runs(67.6, "esresnet", **options), make_release_runs(67.6, "esresnet-mono", **options)
    assert select_our_rows(render_frame(build_comparison_table, *runs)).empty
    assert select_our_rows(render_frame(build_channels_table, *runs)).empty
    assert render_frame(build_not_comparable_table, *runs).filter(like="split").values.tolist() == [[67.6], [67.6]]


@pytest.mark.parametrize(("leaked_count", "expected"), [(960, []), (None, []), (5, ["self-reported"])])
def test_self_reported_score_needs_an_audit_without_a_leak(make_release_runs, render_frame, leaked_count, expected):
    runs = make_release_runs(97, "Net", profile="own", audio_digest=None, fields={"self_reported": True})
    frame = render_frame(build_comparison_table, runs, audits=build_audits(runs, leaked_count))
    assert select_our_rows(frame)["Source"].tolist() == expected


def test_channels_table_has_the_mono_and_stereo_figures(make_release_runs, render_frame):
    frame = render_frame(
        build_channels_table, make_release_runs(84, "esresnet"), make_release_runs(83, "esresnet-mono")
    )
    assert frame[frame["Model"] == "esresnet"][["Mono", "Stereo"]].values.tolist() == [[83.59, 84.9], [83, 84]]


def test_excluded_rows_name_their_data(report_directory):
    frame = pd.read_csv(report_directory / "tables/not-comparable.csv")
    assert frame["Footnotes"].str.contains("not the official UrbanSound8K release: 1,000 of 8,732 clips").all()
