"""Reading uploaders from the releases' credits files."""

from pathlib import Path

import pandas as pd
import pytest

from benchmark.data.credits import read_uploaders
from benchmark.data.manifest import load_manifests
from benchmark.errors import InputError

NAMES = pd.Series(["7061-6-0-0.wav", "7062-6-0-0_pitch2.wav"])


@pytest.mark.parametrize(
    ("name", "table", "uploader_count", "exposed_clip_count"),
    [("urbansound8k", "us8k/UrbanSound8K.csv", 488, 6627), ("esc50", "esc/esc50.csv", 810, 1002)],
)
def test_the_releases_have_the_known_uploader_counts(shared, name, table, uploader_count, exposed_clip_count):
    metadata = pd.read_csv(shared / table)
    uploaders = read_uploaders(metadata.iloc[:, 0], load_manifests()[name], shared / table)
    assert uploaders.nunique() == uploader_count
    assert (metadata.groupby(uploaders)["fold"].transform("nunique") > 1).sum() == exposed_clip_count


def read_urbansound8k_uploaders(credits_text):
    Path("U/metadata").mkdir(parents=True)
    if credits_text:
        Path("U/FREESOUNDCREDITS.txt").write_bytes(credits_text.encode())
    return read_uploaders(NAMES, load_manifests()["urbansound8k"], Path("U/metadata/UrbanSound8K.csv"))


def test_the_credits_file_is_found_above_the_table():
    assert read_urbansound8k_uploaders("7061 by Ann Lee\r\n7062 by bo\r\n").tolist() == ["Ann Lee", "bo"]


def test_a_missing_credits_file_is_named():
    with pytest.raises(InputError, match=r"needs the file FREESOUNDCREDITS\.txt"):
        read_urbansound8k_uploaders(None)


def test_a_clip_without_an_entry_is_named():
    with pytest.raises(InputError, match="no uploader for 1 clip: 7062-6-0-0_pitch2"):
        read_urbansound8k_uploaders("7061 by Ann Lee\n")
