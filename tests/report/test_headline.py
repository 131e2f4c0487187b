"""The report's main finding, and the leaks that qualify it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import make_runs, make_runs_with_accuracy, store_runs

from benchmark import api
from benchmark.analysis.selection import select_results
from benchmark.report.headline import build_headline
from benchmark.report.tables.results import build_gap_table, build_results_frame, build_results_table
from benchmark.storage.records import AuditRecord
from benchmark.storage.snapshot import load_snapshot


def store_audited_runs(runs, leaked_count=0, suspected_count=None, **data_fields):
    """Store `runs` with `data_fields` replaced, and an audit that finds `leaked_count` overlapping clips."""
    experiment = replace(runs[0].experiment, data=replace(runs[0].experiment.data, **data_fields))
    store = store_runs("results", [replace(run, experiment=experiment) for run in runs])
    audit = AuditRecord(
        data=experiment.data.key,
        split=experiment.split.digest,
        revision=1,
        tested=experiment.data.clips,
        leaked=leaked_count,
        identical=0,
        overlapping=leaked_count,
        same_source=None,
        suspected_same_source=suspected_count,
        exposure=[0] * experiment.data.clips,
        example=[],
    )
    store.save_audit(audit)
    return select_results(load_snapshot([store]))


def store_gap(split="official", leaked_count=0, **data_fields):
    store_audited_runs(make_runs_with_accuracy(74, split=split), leaked_count, **data_fields)
    return store_audited_runs(make_runs_with_accuracy(94, split="random"), 900, **data_fields)


def test_output_starts_with_the_gap(bench):
    store_gap()
    assert bench("report", "--out", "out").out.startswith(
        "On set, net scores 74.0 % on the official split and 94.0 % when the clips are shuffled: a gap of +20.0"
    )


@pytest.mark.parametrize(("leaked_count", "is_headline"), [(20, True), (21, False)])
def test_gap_is_the_headline_only_if_its_reference_leaks_at_most_two_percent(leaked_count, is_headline):
    assert ("gap" in build_headline(store_gap(leaked_count=leaked_count)).sentence) == is_headline


def test_leaking_reference_is_named_under_the_headline_and_the_gap_table():
    selection = store_gap(leaked_count=560)
    expected = "56.0 % of the test clips of the official split leak too"
    assert expected in build_headline(selection).details[0]
    assert expected in build_gap_table(selection.comparisons[0]).notes[0]


def test_clean_split_replaces_a_leaking_one_as_the_reference():
    store_gap(leaked_count=560)
    selection = store_audited_runs(make_runs_with_accuracy(60, split="grouped"))
    assert "60.0 % on the grouped split" in build_headline(selection).sentence


def test_gap_without_an_audit_is_no_headline():
    store = store_runs("results", make_runs_with_accuracy(74), make_runs_with_accuracy(94, split="random"))
    assert "gap" not in build_headline(select_results(load_snapshot([store]))).sentence


@pytest.mark.parametrize("split", ["official", "custom", "file", "no-overlap"])
def test_gap_with_unknown_recordings_is_neither_a_headline_nor_a_bound(split):
    selection = store_gap(split, recordings=None)
    assert "gap" not in build_headline(selection).sentence
    assert build_gap_table(selection.comparisons[0]).rows[0][-2:] == ["+20.0", "no interval"]


def test_gap_of_the_inferred_split_is_a_labelled_headline():
    headline = build_headline(store_gap("inferred", recordings=None))
    assert "on the inferred split and 94.0 % when the clips are shuffled: a gap of +20.0 points [" in headline.sentence
    assert "inferred from the audio" in headline.caveat


def test_differences_between_few_recordings_are_no_finding():
    clips = np.arange(80)
    store_audited_runs(make_runs(clips >= 2, clips // 8, clips // 40))
    store_audited_runs(make_runs(clips >= 4, clips // 8, clips // 40, "other"))
    selection = store_audited_runs(make_runs(clips >= 0, clips // 8, clips % 2, split="random"), 80)
    assert "gap" not in build_headline(selection).sentence
    assert "From the best" not in build_results_table(selection.comparisons[0]).header


@pytest.mark.parametrize(
    ("leaked_count", "suspected_count", "has_interval"), [(560, 0, False), (0, 300, False), (5, 50, True)]
)
def test_clips_declared_as_recordings_have_no_interval_if_the_audio_contradicts_that(
    leaked_count, suspected_count, has_interval
):
    clips = np.arange(1000)
    selection = store_audited_runs(make_runs(clips % 4 > 0, clips, clips % 5), leaked_count, suspected_count)
    assert bool(selection.comparisons[0].entries[0].interval) == has_interval


@pytest.mark.parametrize(
    ("recording_count", "leaked_count", "expected"),
    [(200, 0, "0.0 %"), (200, 250, "25.0 %"), (None, 0, "an unknown fraction"), (None, 250, "at least 25.0 %")],
)
def test_leaked_percent_is_a_lower_bound_with_unknown_recordings(recording_count, leaked_count, expected):
    selection = store_audited_runs(make_runs_with_accuracy(74), leaked_count, recordings=recording_count)
    assert f"training set: {expected} under official" in build_headline(selection).details[-1]


@pytest.mark.parametrize("leaked_count", [0, 250])
def test_leaked_percent_column_is_empty_with_unknown_recordings(leaked_count):
    selection = store_audited_runs(make_runs_with_accuracy(74), leaked_count, recordings=None)
    assert pd.isna(build_results_frame(selection).loc[0, "leaked_percent"])


def test_headline_of_an_incomplete_row_gives_its_fold_count(open_page):
    store_runs("results", make_runs_with_accuracy(80)[:1])
    api.report("out")
    assert "1 of 5 folds" in open_page("out/index.html").inner_text("h1")


def request_data_version(accuracy, **data_fields):
    """Store and request runs on the data set `set` with `data_fields`."""
    runs = make_runs_with_accuracy(accuracy, **data_fields)
    store = store_runs("results", runs)
    store.save_request_times([runs[0].experiment])
    return load_snapshot([store])


@pytest.mark.parametrize("changed_field", ["metadata_digest", "audio_digest"])
def test_headline_is_on_the_last_requested_version_of_the_data(changed_field):
    store_gap()
    snapshot = request_data_version(60, **{changed_field: "corrected"})
    assert "net scores 60.0 %" in build_headline(select_results(snapshot)).sentence


def test_earlier_version_of_the_data_is_labelled_under_a_method_filter():
    request_data_version(90)
    snapshot = request_data_version(60, method="other", metadata_digest="corrected")
    assert "superseded" in build_headline(select_results(snapshot, method_names=["net"])).caveat


def test_data_of_another_name_supersedes_nothing():
    store_gap()
    headline = build_headline(select_results(request_data_version(60, name="other", metadata_digest="other")))
    assert "a gap of +20.0" in headline.sentence
    assert "superseded" not in headline.caveat


@pytest.mark.parametrize(
    ("audio_digest", "expected"),
    [(None, "share a recording (audio not checked)"), ("a", "leak (audio not fully checked)")],
)
def test_audit_without_an_audio_check_is_labelled(audio_digest, expected):
    selection = store_audited_runs(make_runs_with_accuracy(74), audio_digest=audio_digest)
    (entry,) = selection.comparisons[0].entries
    store = store_runs("results")
    store.save_audit(replace(entry.audit, identical=None, same_source=0))
    selection = select_results(load_snapshot([store]))
    assert build_results_table(selection.comparisons[0]).rows[0] == [f"official split: 0.0 % of test clips {expected}"]
    assert "(audio not" in build_headline(selection).details[-1]
    assert "audio not" in build_results_frame(selection).loc[0, "notes"]


@pytest.mark.parametrize(("profiles", "is_shortened"), [(("quick",), True), (("paper", "quick"), False)])
def test_training_is_called_shortened_only_if_it_differs_from_paper(profiles, is_shortened):
    runs = make_runs_with_accuracy(74, profile="quick")
    experiment = replace(runs[0].experiment, method=replace(runs[0].experiment.method, profiles=profiles))
    selection = store_audited_runs([replace(run, experiment=experiment) for run in runs])
    assert ("shortened" in build_headline(selection).caveat) == is_shortened
    assert ("shortened" in build_results_frame(selection).loc[0, "notes"]) == is_shortened


def test_gap_to_a_split_file_with_another_fold_count_is_not_the_headline():
    clips = np.arange(1000)
    store_audited_runs(make_runs(clips % 4 > 0, clips // 5, clips // 500, split="file"))
    headline = build_headline(store_audited_runs(make_runs_with_accuracy(94, split="random"), 900))
    assert "gap" not in headline.sentence
    assert "differ in their fold counts" in headline.details[0]
