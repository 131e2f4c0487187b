"""Every table format gives the same data set as the CSV file."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from benchmark import api
from benchmark.errors import InputError


def write_workbook_with_title(frame, path):
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame({"About": ["Field recordings"]}).to_excel(writer, sheet_name="Notes", index=False)
        frame.to_excel(writer, sheet_name="Clips", startrow=2)
        writer.sheets["Clips"]["A1"] = "Survey 2026"


WRITERS = {
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "a.csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "titled.xlsx": write_workbook_with_title,
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "indexed.parquet": lambda frame, path: frame.set_index("path").to_parquet(path),
    "records.json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "columns.json": lambda frame, path: frame.to_json(path),
    "by_id.json": lambda frame, path: frame.to_json(path, orient="index"),
    "wrapped.json": lambda frame, path: path.write_text(json.dumps({"data": frame.to_dict("records")})),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_gives_the_same_clips_by_path_and_by_directory(table, read_clips, name):
    expected = read_clips(table)
    WRITERS[name](pd.read_csv(table), table.with_name(name))
    table.unlink()
    pd.testing.assert_frame_equal(read_clips(table.with_name(name)), expected)
    pd.testing.assert_frame_equal(read_clips(table.parent), expected)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "records.json"])
def test_labels_stay_text_as_typed(read_clips, name):
    labels = ["NA", "None", "001", "1e3", "file", "nan"]
    WRITERS[name](pd.DataFrame({"path": [f"{index}.wav" for index in range(6)], "label": labels}), Path(name))
    assert read_clips(name)["label"].tolist() == labels


@pytest.mark.parametrize("has_names", [True, False])
def test_embedded_audio_equals_the_files(table, has_names):
    frame = pd.read_csv(table)
    contents = [(table.parent / path).read_bytes() for path in frame["path"]]
    audio = [{"bytes": content, "path": path} for content, path in zip(contents, frame["path"], strict=True)]
    frame = frame.drop(columns="path").assign(audio=audio if has_names else contents)
    Path("shards").mkdir()
    frame[:9].to_parquet("shards/train-00000-of-00002.parquet")
    frame[9:].to_parquet("shards/train-00001-of-00002.parquet")
    assert sorted(Path(path).read_bytes() for path in api.load_dataset("shards")["path"]) == sorted(contents)
    if has_names:
        assert api.verify("shards").key == api.verify(table).key


def test_the_name_of_embedded_audio_never_becomes_a_path(tmp_path, read_clips):
    audio = [{"bytes": b"1", "path": str(tmp_path / "escaped.wav")}]
    pd.DataFrame({"audio": audio, "label": ["dog"]}).to_parquet("a.parquet")
    assert read_clips("a.parquet")["name"].tolist() == ["escaped.wav"]
    assert not (tmp_path / "escaped.wav").exists()


def test_a_kaldi_directory_gives_labels_groups_and_segments(write_files):
    directory = write_files(
        {
            "wav/long one.wav": "",
            "data/all/wav.scp": "r1 wav/long one.wav\n",
            "data/all/segments": "u1 r1 0 1.5\nu2 r1 2 3\n",
            "data/all/utt2lang": "u2 cat\nu1 dog\n",
            "data/all/utt2spk": "u1 ann\nu2 bob\n",
        }
    )
    clips = api.load_dataset(directory / "data/all/wav.scp", group="spk")
    assert clips[["label", "spk", "segment_end"]].to_numpy().tolist() == [["dog", "ann", 1.5], ["cat", "bob", 3]]
    assert set(clips["path"]) == {str(directory.absolute() / "wav/long one.wav")}


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_a_list_without_a_header_has_paths_and_labels(read_clips, separator):
    Path("list.txt").write_text(f"# Exported\r\nx/a.wav{separator}file{separator}\r\n\r\nx\\b.WAV{separator}label\r\n")
    assert read_clips("list.txt")[["name", "label"]].to_numpy().tolist() == [["a.wav", "file"], ["b.WAV", "label"]]


def test_a_list_of_paths_takes_labels_from_directories(read_clips):
    Path("list.txt").write_text("old dogs/a 1.wav\ncats/b.wav\n")
    assert read_clips("list.txt")["label"].tolist() == ["old dogs", "cats"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xlsx", b"path,label", "not a readable workbook"),
        ("a.parquet", b"path,label", "not a readable Parquet"),
        ("a.json", b'[{"path": ', "not valid JSON"),
        ("a.json", b"[1, 2]", "not a JSON table"),
        ("a.csv.gz", gzip.compress(b"path,label\n" * 99)[:-9], "not a complete gzip"),
        ("wav.scp", b"u1 sox a.flac -t wav - |\n", "Kaldi table of commands"),
    ],
    ids=["workbook", "parquet", "cut json", "json shape", "gzip", "kaldi"],
)
def test_a_malformed_file_is_rejected_with_its_cause(read_clips, name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_clips(name)


def test_a_workbook_with_two_tables_is_rejected(table, read_clips):
    with pd.ExcelWriter("a.xlsx") as writer:
        for sheet in ("first", "second"):
            pd.read_csv(table).to_excel(writer, sheet_name=sheet)
    with pytest.raises(InputError, match="sheets first, second"):
        read_clips("a.xlsx")


def test_the_row_limit_holds_in_every_format():
    frame = pd.DataFrame({"path": pd.Categorical(["a.wav"] * 1_000_002)})
    frame.to_parquet("a.parquet")
    Path("a.jsonl.gz").write_bytes(gzip.compress(b'{"path": "a.wav"}\n' * len(frame)))
    for data in (frame, "a.parquet", "a.jsonl.gz"):
        with pytest.raises(InputError, match="1,000,000 rows"):
            api.load_dataset(data)


def test_a_workbook_without_a_path_column_is_rejected_with_its_first_row(read_clips):
    pd.DataFrame({"Recording": ["a.wav"], "Species": ["wren"]}).to_excel("events.xlsx", index=False)
    with pytest.raises(InputError, match=r"Recording,Species.*--column path=NAME"):
        read_clips("events.xlsx")
