"""Edits to the files behind a stored run, inside and outside the working directory."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from samples import make_runs_with_accuracy

from benchmark.files import get_cache_directory
from benchmark.methods.config import build_method_configs
from benchmark.methods.fusion import build_fusion_record
from benchmark.methods.staleness import list_software_changes
from benchmark.methods.tracked_files import save_external_locations

METHOD = """
from dataclasses import dataclass
import private_helper

@dataclass(frozen=True)
class Settings:
    weights: str = ""
    noise_directory: str = ""

class Model:
    settings = Settings()
    def features(self): pass
    def fit(self): pass
"""


@pytest.fixture(params=["project", "confidential"])
def method_directory(request, tmp_path, monkeypatch):
    """The directory of a method and its files. The working directory is `project`."""
    directory = tmp_path / request.param
    (directory / "noise").mkdir(parents=True)
    (directory / "model.py").write_text(METHOD)
    for name in ("private_helper.py", "w.npy", "noise/1.wav"):
        (directory / name).write_text("1")
    (tmp_path / "project").mkdir(exist_ok=True)
    monkeypatch.chdir(tmp_path / "project")
    return directory


def build_record(directory):
    settings = {"weights": str(directory / "w.npy"), "noise_directory": str(directory / "noise")}
    (config,) = build_method_configs([f"{directory}/model.py:Model"], "paper", settings)
    save_external_locations(config.tracked_files)
    return config.record


def list_changes(record):
    run = make_runs_with_accuracy(80)[0]
    return list_software_changes([replace(run, experiment=replace(run.experiment, method=record))], {})


@pytest.mark.parametrize("name", ["model.py", "private_helper.py", "w.npy", "noise/1.wav", "noise/2.wav"])
def test_edited_or_added_file_is_a_change(method_directory, name):
    record = build_record(method_directory)
    assert list_changes(record) == []
    (method_directory / name).write_text("2")
    (change,) = list_changes(record)
    assert Path(name).parts[0] in change


def test_fusion_tracks_the_files_of_its_members(method_directory):
    member = build_record(method_directory)
    fusion = build_fusion_record(name="fused", revision="1", notes=member.notes, members=[member])
    for name in ("model.py", "w.npy"):
        (method_directory / name).write_text("2")
    assert len(list_changes(fusion)) == 2


def test_recorded_names_have_no_directory_outside_the_working_directory(method_directory):
    record = build_record(method_directory)
    names = [*record.source_files, *record.named_files]
    assert len(names) == 4
    assert not [name for name in names if Path(name).is_absolute() or ".." in name or "confidential" in name]


@pytest.mark.parametrize("method_directory", ["confidential"], indirect=True)
def test_external_file_with_an_unknown_location_is_a_change(method_directory, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(method_directory / "cache"))
    record = build_record(method_directory)
    shutil.rmtree(get_cache_directory())
    assert len(list_changes(record)) == 4
