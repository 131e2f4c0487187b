"""Fixtures for the tests of `bench audit` and `bench split`."""

import json

import pandas as pd
import pytest
import soundfile
from samples import edit_table, write_audio


@pytest.fixture
def count_leaks(audit_json):
    """Run `bench audit --json`, and return each split's identical, overlapping and same-source counts."""

    def run_audit(*arguments):
        splits = audit_json(*arguments)["splits"]
        return {
            name: [counts["identical"], counts["overlapping"], counts["same_source"]] for name, counts in splits.items()
        }

    return run_audit


@pytest.fixture
def audit_json(bench):
    """Run `bench audit --json`, and return its output with the exit status under the key `status`."""

    def run_audit(*arguments):
        result = bench("audit", *arguments, "--json")
        assert result.out, result.err
        return json.loads(result.out) | {"status": result.status}

    return run_audit


@pytest.fixture
def add_cross_fold_copy(table):
    """Copy the first clip of `table`, which is in fold 1, into fold 2 with another name, label and recording."""

    def add_copy(suffix="wav", gain=1.0, transform=lambda samples: samples):
        samples, _ = soundfile.read(table.parent / "audio/r00_0.wav")
        write_audio(table.parent / f"audio/copy.{suffix}", gain * transform(samples))
        row = pd.DataFrame([{"path": f"audio/copy.{suffix}", "label": "rumble", "fold": "2", "source": "new"}])
        edit_table(table, lambda frame: pd.concat([frame, row]))

    return add_copy


@pytest.fixture
def table_without_recordings(table):
    """The data set of `table`, with only the columns `path` and `label`."""
    return edit_table(table, lambda frame: frame[["path", "label"]])
