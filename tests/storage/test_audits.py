"""The audits that are stored with the results."""

from pathlib import Path

import pytest
from samples import edit_table

from benchmark.data.loading import load_dataset_with_optional_audio
from benchmark.data.options import DatasetOptions
from benchmark.splits import build_split
from benchmark.storage.audits import store_audit
from benchmark.storage.builders import build_data_record
from benchmark.storage.store import ResultsStore


def store_and_load_audit(table, split_name, *, use_audio=False, **options):
    store, dataset_options = ResultsStore(Path("results").absolute()), DatasetOptions(**options)
    dataset = load_dataset_with_optional_audio(table, [], dataset_options, use_audio=use_audio)
    split = build_split(dataset, split_name, dataset_options)
    store_audit(store, dataset, split)
    return store.load_audit(build_data_record(dataset).key, split.digest)


@pytest.fixture
def sliced_table(table):
    """`table` with the two overlapping slices of each recording in different folds."""
    return edit_table(table, lambda frame: frame.assign(fold=frame.index % 2 + 1))


def test_corrected_times_replace_the_stored_audit(sliced_table):
    correct_content = sliced_table.read_bytes()
    edit_table(sliced_table, lambda frame: frame.assign(start=2 * frame.index, end=2 * frame.index + 1))
    assert store_and_load_audit(sliced_table, "official").overlapping == 0
    sliced_table.write_bytes(correct_content)
    assert store_and_load_audit(sliced_table, "official").overlapping == 24
    assert len(list(Path("results/audits").iterdir())) == 1


def test_added_group_replaces_the_stored_audit(table):
    edit_table(table, lambda frame: frame.assign(site="park"))
    assert store_and_load_audit(table, "official").leaked == 0
    assert store_and_load_audit(table, "official", groups=("site",)).same_group == {"site": 24}


def test_audit_of_unchanged_inputs_is_not_repeated(table):
    assert store_and_load_audit(table, "official").audited == store_and_load_audit(table, "official").audited


def test_no_leak_count_of_zero_is_stored_without_recordings(table):
    edit_table(table, lambda frame: frame[["path", "label", "fold"]])
    audit = store_and_load_audit(table, "official", use_audio=True)
    assert (audit.overlapping, audit.leaked) == (0, None)
