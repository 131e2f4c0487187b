"""Which files a method's settings name."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import pytest
from samples import TINY_NETWORK

from benchmark.methods.config import build_method_configs
from benchmark.methods.named_files import hash_named_files


@dataclass(frozen=True)
class Settings:
    variant: str = ""
    vocabulary_directory: str = ""


def write_file(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(b"content")


@pytest.mark.parametrize("path", ["paper/main.tex", "paper/figures/curve.npy", "paper"])
def test_path_that_equals_a_choice_does_not_change_the_revision(path):
    def get_revision():
        return build_method_configs(["tiny.py:Tiny"], "paper", {"schedule": "paper"})[0].record.revision

    Path("tiny.py").write_text(TINY_NETWORK)
    expected = get_revision()
    write_file(path)
    assert get_revision() == expected


def test_directory_of_documents_that_equals_a_word_is_ignored():
    write_file("paper/main.tex")
    assert hash_named_files(Settings(), {"variant": "paper"}) == []


@pytest.mark.parametrize(
    ("values", "path"),
    [
        ({"variant": "start"}, "start"),
        ({"variant": "encoder"}, "encoder/model.safetensors"),
        ({"variant": "noises"}, "noises/street/1.WAV"),
        ({"variant": "./words"}, "words/en.txt"),
        ({"variant": "words/"}, "words/en.txt"),
        ({"variant": Path("words")}, "words/en.txt"),
        ({"vocabulary_directory": "words"}, "words/en.txt"),
    ],
    ids=str,
)
def test_named_file_or_directory_is_hashed(values, path):
    write_file(path)
    assert hash_named_files(Settings(), values) == [sha256(b"content").hexdigest()]


def test_path_under_the_home_directory_is_hashed(monkeypatch):
    write_file("home/w.npy")
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    assert hash_named_files(Settings(), {"variant": "~/w.npy"}) == [sha256(b"content").hexdigest()]
    assert hash_named_files(Settings(), {"variant": "~"}) == []
