"""Reading data sets from class directories."""

from pathlib import Path

import pytest
from samples import make_noise, write_audio

from benchmark import api
from benchmark.errors import InputError


@pytest.fixture
def irregular_directory(write_clips):
    """Three clips, with non-ASCII names, macOS metadata files, a linked directory and a cycle of links."""
    directory = write_clips("café noir/鳥 1.WAV", "dog/b.wav", "dog/._b.wav", "__MACOSX/dog/c.wav", "dog/.DS_Store")
    write_audio("outside/linked.wav", make_noise(9, 0.3))
    (directory / "linked").symlink_to(Path("outside").absolute())
    (directory / "dog/loop").symlink_to(directory.absolute())
    return directory


def test_class_directories_under_subsets_give_labels_and_subsets(write_clips, read_clips):
    paths = [f"{subset}/{label}/1.wav" for subset in ("train", "Val", "test") for label in ("cat", "dog")]
    clips = read_clips(write_clips(*paths))
    assert clips.set_index("name").loc["Val/dog/1.wav", ["label", "fold"]].tolist() == ["dog", "validation"]
    assert clips["fold"].value_counts().to_dict() == {"train": 2, "validation": 2, "test": 2}


def test_subsets_under_class_directories_give_labels_and_subsets(write_clips, read_clips):
    clips = read_clips(write_clips("cat/train/1.wav", "dog/test/2.wav"))
    assert clips[["label", "fold"]].to_numpy().tolist() == [["cat", "train"], ["dog", "test"]]


def test_audio_outside_the_subset_directories_is_rejected(write_clips, read_clips):
    with pytest.raises(InputError, match="has audio in extra, outside its subset"):
        read_clips(write_clips("train/cat/1.wav", "test/cat/2.wav", "extra/cat/3.wav"))


def test_links_are_followed_and_metadata_files_are_ignored(irregular_directory):
    record = api.verify(irregular_directory)
    assert record.classes == ("café noir", "dog", "linked")
    assert record.clips == 3


def test_reading_does_not_modify_the_dataset(irregular_directory):
    paths = [irregular_directory, *irregular_directory.glob("*"), *irregular_directory.glob("*/*")]
    original_mtimes = [path.lstat().st_mtime_ns for path in paths]
    api.verify(irregular_directory)
    assert [path.lstat().st_mtime_ns for path in paths] == original_mtimes
