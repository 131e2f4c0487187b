"""Recognizing copies of UrbanSound8K and ESC-50, and comparing them with the official releases."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from samples import make_noise, write_audio

from benchmark import api
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.data.releases import find_release_differences, has_official_folds, infer_metadata_from_names

URBANSOUND8K_METADATA = pd.DataFrame(
    {
        "slice_file_name": f"{900 + fold}{class_id}-{class_id}-0-{slice_index}.wav",
        "fsID": f"{900 + fold}{class_id}",
        "start": 0.5 * slice_index,
        "end": 4 + 0.5 * slice_index,
        "salience": 1,
        "fold": fold,
        "classID": class_id,
        "class": label,
    }
    for fold in (1, 2)
    for class_id, label in ((3, "dog_bark"), (8, "siren"))
    for slice_index in range(3)
)
ESC50_METADATA = pd.DataFrame(
    [
        (f"{fold}-{fold}{target}-A-{target}.wav", fold, target, label, target == 0, f"{fold}{target}", "A")
        for fold in (1, 2)
        for target, label in ((0, "dog"), (2, "pig"))
    ],
    columns=["filename", "fold", "target", "category", "esc10", "src_file", "take"],
)


def write_copy(metadata, table_path, audio_patterns):
    Path(table_path).parent.mkdir(parents=True, exist_ok=True)
    metadata.to_csv(table_path, index=False)
    for seed, (name, fold) in enumerate(zip(metadata.iloc[:, 0], metadata["fold"], strict=True)):
        for pattern in audio_patterns:
            write_audio(pattern.format(name=name, fold=fold), make_noise(seed, 0.3))


@pytest.fixture(
    params=[
        ("U/metadata/UrbanSound8K.csv", "U/audio/fold{fold}/{name}", "U"),
        ("U/metadata/UrbanSound8K.csv", "U/audio/fold{fold}/{name}", "U/metadata/UrbanSound8K.csv"),
        ("deep/U/metadata/UrbanSound8K.csv", "deep/U/audio/fold{fold}/{name}", "deep"),
        ("K/UrbanSound8K.csv", "K/fold{fold}/{name}", "K"),
        ("elsewhere.csv", "K/fold{fold}/{name}", "K"),
    ],
    ids=["publisher", "table path", "parent directory", "Kaggle", "no table"],
)
def urbansound8k_path(request):
    table_path, audio_pattern, data_path = request.param
    write_copy(URBANSOUND8K_METADATA, table_path, [audio_pattern])
    return data_path


def test_urbansound8k_has_the_same_clips_in_every_layout(urbansound8k_path, read_clips):
    expected = URBANSOUND8K_METADATA[["slice_file_name", "class", "fold"]].astype(str).to_numpy().tolist()
    assert read_clips(urbansound8k_path)[["name", "label", "fold"]].to_numpy().tolist() == expected


def test_urbansound8k_slices_start_two_seconds_apart(urbansound8k_path, read_clips):
    assert read_clips(urbansound8k_path)["start"].tolist() == [0, 2, 4] * 4


def test_a_partial_copy_of_urbansound8k_is_not_official(urbansound8k_path):
    provenance = api.verify(urbansound8k_path).provenance
    assert provenance.startswith("not the official UrbanSound8K release: 12 of 8,732 clips")


@pytest.mark.parametrize(
    ("table_path", "audio_patterns"),
    [
        ("E/meta/esc50.csv", ["E/audio/{name}"]),
        ("E/esc50.csv", ["E/audio/audio/{name}", "E/audio/audio/16000/{name}", "E/audio/audio/44100/{name}"]),
    ],
)
def test_esc50_is_recognized_with_one_file_per_clip(table_path, audio_patterns, read_clips):
    write_copy(ESC50_METADATA, table_path, audio_patterns)
    expected = [Path(audio_patterns[0].format(name=name)).absolute() for name in ESC50_METADATA["filename"]]
    assert read_clips("E")["path"].tolist() == expected
    assert api.verify("E").release == "ESC-50"


@pytest.mark.parametrize(
    ("name", "difference"), [("us8k-originals", "25 of 8,732 clips"), ("esc10", "ESC-10 release: audio re-encoded")]
)
def test_verify_reports_how_a_real_copy_differs(real_audio, bench, name, difference):
    result = bench("data", "verify", real_audio / name)
    assert result.status == 1
    assert difference in result.out


@pytest.mark.parametrize("table_path", ["us8k/UrbanSound8K.csv", "esc/esc50.csv"])
def test_the_publishers_tables_match_the_manifests(shared, table_path):
    assert find_release_differences(read_dataset(shared / table_path, DatasetOptions())) == []


@pytest.fixture(scope="module")
def official_urbansound8k(shared):
    dataset = read_dataset(shared / "us8k/UrbanSound8K.csv", DatasetOptions())
    checksums = pd.read_csv(shared / "us8k/official_sha256.csv")
    names = checksums.iloc[:, 0].map(lambda path: Path(path).name)
    checksum_by_name = dict(zip(names, checksums["sha256"], strict=True))
    rates_hz = [44100, 48000] * (len(dataset.clips) // 2)
    clips = dataset.clips.assign(sha256=dataset.clips["name"].map(checksum_by_name), rate_hz=rates_hz)
    return replace(dataset, clips=clips)


def test_the_official_checksums_match_the_manifest(official_urbansound8k):
    assert find_release_differences(official_urbansound8k) == []


def test_one_wrong_checksum_is_reported_as_a_changed_fold(official_urbansound8k):
    clips = official_urbansound8k.clips.copy()
    clips.loc[5, "sha256"] = "0"
    differences = find_release_differences(replace(official_urbansound8k, clips=clips))
    assert differences == ["audio files changed in 1 of 10 folds"]


@pytest.fixture(params=["esc50", "esc10"])
def official_esc(request, shared):
    """The official metadata, with the checksums and the format that validating the official audio would add."""
    metadata = pd.read_csv(shared / "esc/esc50.csv")
    metadata[metadata["esc10"] | (request.param == "esc50")].to_csv("esc50.csv", index=False)
    dataset = read_dataset("esc50.csv", DatasetOptions())
    checksums = pd.read_csv(shared / "esc/official_sha256.csv", index_col="name")["sha256"]
    clips = dataset.clips.assign(rate_hz=44100, channels=1, samples=220500, encoding="WAV PCM_16")
    return replace(dataset, clips=clips.assign(sha256=clips["name"].map(checksums)))


def test_the_official_esc_checksums_match_the_manifests(official_esc):
    assert find_release_differences(official_esc) == []


def test_replaced_esc_audio_of_the_official_format_is_not_official(official_esc):
    silent_copy = replace(official_esc, clips=official_esc.clips.assign(sha256="0" * 64))
    assert find_release_differences(silent_copy) == ["audio files changed in 5 of 5 folds"]


def select_clips(dataset, is_selected):
    return replace(dataset, clips=dataset.clips[is_selected].reset_index(drop=True))


def test_whole_folds_of_urbansound8k_are_official_under_any_names(official_urbansound8k):
    dataset = select_clips(official_urbansound8k, official_urbansound8k.clips["fold"].isin(["1", "2", "10"]))
    assert has_official_folds(dataset, dataset.clips["fold"].map({"1": "a", "2": "b", "10": "c"}))


def test_exchanging_two_clips_makes_urbansound8k_folds_unofficial(official_urbansound8k):
    folds = official_urbansound8k.clips["fold"].copy()
    folds[[folds.eq("1").idxmax(), folds.eq("2").idxmax()]] = ["2", "1"]
    assert not has_official_folds(official_urbansound8k, folds)


def test_an_incomplete_urbansound8k_fold_is_not_official(official_urbansound8k):
    assert not has_official_folds(select_clips(official_urbansound8k, official_urbansound8k.clips.index > 0))


def test_a_skipped_clip_leaves_urbansound8k_folds_official(official_urbansound8k):
    clips = official_urbansound8k.clips
    dataset = select_clips(official_urbansound8k, clips.index > 0)
    assert has_official_folds(
        replace(dataset, skipped_clip_names=(clips["name"][0],), skipped_clip_folds=(clips["fold"][0],))
    )


@pytest.mark.parametrize(
    ("folds", "expected"),
    [
        (["1", "1", "2", "2"], True),
        (["0", "0", "1", "1"], True),
        (["1", "2", "1", "2"], False),
        (["1", "1", "2", "3"], False),
        (["train", "train", "test", "test"], False),
    ],
)
def test_esc_folds_are_verified_by_the_file_names(folds, expected):
    ESC50_METADATA.to_csv("esc50.csv", index=False)
    assert has_official_folds(read_dataset("esc50.csv", DatasetOptions()), pd.Series(folds)) == expected


@pytest.mark.parametrize("suffix", ["_pitch2", "-noise", "_speed1.1", " (1)", ".wav_2"])
@pytest.mark.parametrize(("stem", "label"), [("7061-6-0-0", "gun_shot"), ("1-7061-A-14", "chirping_birds")])
def test_a_name_with_a_suffix_gives_its_recording_and_class(stem, label, suffix):
    clips, _ = infer_metadata_from_names(pd.DataFrame({"name": [f"{stem}{suffix}.wav"]}))
    assert clips.loc[0, ["recording", "label"]].tolist() == ["7061", label]


def test_a_timestamp_is_not_an_urbansound8k_name():
    assert infer_metadata_from_names(pd.DataFrame({"name": ["2024-6-15-12-30-00.wav"]}))[1] is None
