"""The groups of matching clips, and the caching of the searches behind them."""

import shutil
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from samples import edit_table, make_noise, write_audio

from benchmark.data.loading import load_dataset_with_optional_audio
from benchmark.data.options import DatasetOptions
from benchmark.matching import searches
from benchmark.matching.groups import attach_inferred_recordings, find_groups, find_overlap_groups


def load_dataset(data, **options):
    return load_dataset_with_optional_audio(data, [], DatasetOptions(**options))


@pytest.fixture
def search_spies(monkeypatch, tmp_path):
    """Start from an empty cache, and record the calls of each search."""
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    functions = [
        (searches, "find_clip_overlaps"),
        (searches.derived, "find_derived_copies"),
        (searches.recordings, "infer_recordings"),
    ]
    spies = [Mock(wraps=getattr(module, name)) for module, name in functions]
    for (module, name), spy in zip(functions, spies, strict=True):
        monkeypatch.setattr(module, name, spy)
    return spies


def test_derived_copy_joins_two_recordings(table):
    samples, _ = soundfile.read(table.parent / "audio/r00_0.wav")
    write_audio(table.parent / "audio/r01_0.wav", np.flip(samples))
    assert find_groups(load_dataset(table)).tolist() == [0, 0, *np.repeat(range(11), 2)]


def test_group_columns_join_recordings_unless_excluded(table):
    dataset = load_dataset(edit_table(table, lambda frame: frame.assign(site=frame["label"])), groups=("site",))
    assert find_groups(dataset).tolist() == [0] * 12 + [1] * 12
    assert find_groups(dataset, include_group_columns=False).tolist() == np.repeat(range(12), 2).tolist()


def test_inferred_recordings_keep_overlapping_clips_together(table):
    dataset = attach_inferred_recordings(load_dataset(edit_table(table, lambda frame: frame[["path", "label"]])))
    assert dataset.recordings[::2].tolist() == dataset.recordings[1::2].tolist()


@pytest.mark.parametrize(
    ("find", "expected_calls"),
    [
        (find_overlap_groups, [True, False, False]),
        (find_groups, [True, True, False]),
        (attach_inferred_recordings, [True] * 3),
    ],
)
def test_only_the_necessary_searches_run(table, search_spies, find, expected_calls):
    find(load_dataset(table))
    assert [spy.called for spy in search_spies] == expected_calls


def test_searches_are_cached(table, search_spies):
    attach_inferred_recordings(load_dataset(table))
    for spy in search_spies:
        spy.reset_mock()
    attach_inferred_recordings(load_dataset(table))
    assert not any(spy.called for spy in search_spies)


@pytest.mark.usefixtures("search_spies")
def test_truncated_search_results_are_recomputed(table, tmp_path):
    expected = attach_inferred_recordings(load_dataset(table)).recordings.tolist()
    cache_paths = list(tmp_path.glob("cache/matches/*"))
    for path in cache_paths:
        path.write_bytes(path.read_bytes()[:1])
    assert cache_paths
    assert attach_inferred_recordings(load_dataset(table)).recordings.tolist() == expected


def test_copies_of_one_clip_are_searched_once(search_spies):
    write_audio("set/other/other.wav", make_noise(1))
    original_path = write_audio("set/copies/0.wav", make_noise(0))
    for index in range(1, 50):
        shutil.copy(original_path, f"set/copies/{index}.wav")
    assert np.bincount(find_groups(load_dataset("set", source="clip"))).tolist() == [50, 1]
    assert [len(spy.call_args.args[0]) for spy in search_spies[:2]] == [2, 2]
