"""Copies of a published data set whose labels or rows were modified."""

import pandas as pd
import pytest

from benchmark import api
from benchmark.errors import InputError


def build_table():
    """Return 10 recordings of 4 slices with UrbanSound8K's file names. One slice of each is a test clip."""
    rows = [
        (f"{900000 + recording}-{class_id}-0-{index}.wav", str(class_id), "train" if index else "test")
        for recording, class_id in enumerate([3, 8] * 5)
        for index in range(4)
    ]
    return pd.DataFrame(rows, columns=["path", "label", "split"])


def append_own_clip(frame):
    return pd.concat([frame, pd.DataFrame([{"path": "mine.wav", "label": "8", "split": "train"}])], ignore_index=True)


@pytest.mark.parametrize(
    "transform",
    [
        lambda frame: frame.replace({"label": {"3": "other", "8": "siren"}}),
        lambda frame: frame.replace({"label": {"3": "4", "8": "9"}}),
        lambda frame: frame.assign(label=["a", "b"] * 20, source=frame["path"].str[:6]),
        append_own_clip,
    ],
    ids=["binary labels", "one-based labels", "unrelated labels", "extra clip"],
)
def test_the_split_of_a_modified_copy_is_custom_and_its_leaks_are_counted(transform):
    splits = api.audit(transform(build_table()), metadata_only=True).summary()["splits"]
    assert "official" not in splits
    assert splits["custom"]["same_source"] == 10


def test_dates_in_the_published_name_format_are_not_recordings():
    frame = pd.DataFrame({"path": [f"2024-3-{day}-1.wav" for day in range(1, 9)], "label": ["owl", "frog"] * 4})
    with pytest.raises(InputError, match="its recordings are not named"):
        api.audit(frame, metadata_only=True)
