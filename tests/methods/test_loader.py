"""Loading a user's method from a file, a module or an entry point."""

import sys
from pathlib import Path

import pytest
from samples import TINY_NETWORK, load_run_outputs

from benchmark import api
from benchmark.methods.config import build_method_configs
from benchmark.methods.loader import find_local_source_files
from benchmark.methods.registry import list_installed_methods, resolve_method

CONSTANT_METHOD = """
from dataclasses import dataclass
import numpy as np
from benchmark.method import Feature

@dataclass(frozen=True)
class Settings:
    file: str = ""

@dataclass(frozen=True, kw_only=True)
class Probabilities(Feature):
    def __call__(self, waveform):
        from helpers.probability import PROBABILITY
        return np.array([PROBABILITY, 1 - PROBABILITY])

class Constant:
    settings = Settings()
    def __init__(self, task, settings, weights): pass
    def features(self): return {"probabilities": Probabilities(rate_hz=8000)}
    def fit(self, inputs, labels, recordings, training): return self
    def predict(self, inputs): return list(inputs["probabilities"])
"""


def write_constant_method(directory, probability, class_name="Constant"):
    """Write a method that imports its `probability` of class 0 through two modules, and return its reference."""
    Path(directory, "helpers").mkdir(parents=True, exist_ok=True)
    Path(directory, "benchmark.py").write_text(CONSTANT_METHOD.replace("Constant", class_name))
    Path(directory, "helpers", "probability.py").write_text("from .value import PROBABILITY\n")
    Path(directory, "helpers", "value.py").write_text(f"PROBABILITY = {probability}\n")
    return f"{directory}/benchmark.py:{class_name}"


@pytest.mark.slow
def test_report_follows_an_edit_to_an_imported_module_and_its_reversal(table):
    predictions, superseded_counts = [], []
    for probability in (0.9, 0.1, 0.9):
        api.run(write_constant_method("mine", probability), table, splits="official", folds=1)
        (entry,) = api.report("out").selection.comparisons[0].entries
        predictions.append(entry.row.runs[0].predictions[0])
        superseded_counts.append(entry.row.superseded_run_count)
    assert predictions == [0, 1, 0]
    assert superseded_counts == [0, 1, 1]


@pytest.mark.slow
def test_helper_modules_with_equal_names_are_isolated(table):
    methods = [write_constant_method("v1", 0.75, "First"), write_constant_method("v2", 0.25, "Second")]
    api.run(methods, table, splits="official", folds=1)
    outputs = load_run_outputs("results")
    actual = {method: probabilities[0][0] for (method, *_), (probabilities, _) in outputs.items()}
    assert actual == {"First": 0.75, "Second": 0.25}


def test_revision_depends_on_the_content_of_a_file_in_the_settings():
    method = resolve_method(write_constant_method("mine", 0.5))
    revisions = []
    for content in ("a", "b", "a"):
        Path("start.pt").write_text(content)
        revisions.append(method.get_revision({"file": "start.pt"}))
    assert revisions[0] == revisions[2] != revisions[1]


@pytest.mark.slow
def test_module_reference_and_entry_point_load_the_same_method(table, monkeypatch, request):
    Path("site/lab").mkdir(parents=True)
    Path("site/lab/__init__.py").touch()
    Path("site/lab/nets.py").write_text(TINY_NETWORK)
    Path("site/lab-1.dist-info").mkdir()
    Path("site/lab-1.dist-info/METADATA").write_text("Name: lab\nVersion: 1\n")
    Path("site/lab-1.dist-info/entry_points.txt").write_text("[escbench.methods]\nlab-net = lab.nets:Tiny\n")
    monkeypatch.setattr(sys, "path", [str(Path("site").absolute()), *sys.path])
    list_installed_methods.cache_clear()
    request.addfinalizer(list_installed_methods.cache_clear)
    api.run(["lab.nets:Tiny", "lab-net"], table, splits="official", folds=1)
    outputs = load_run_outputs("results")
    assert outputs["Tiny", "official", "1", 0] == outputs["lab-net", "official", "1", 0]


@pytest.mark.parametrize(
    ("code", "reference", "expected_message"),
    [
        ("", "absent.py:Net", "no file absent.py"),
        ("", "absent.module:Net", "no module absent.module"),
        ("", "net.py", "net.py:Name"),
        (TINY_NETWORK, "net.py:Tiney", "Did you mean 'Tiny'"),
        ("x = (", "net.py:Net", "line 1"),
        ("\nimport absent_library", "net.py:Net", "line 2 cannot be imported. ModuleNotFoundError"),
        ("class Net: pass", "net.py:Net", "NetworkMethod"),
        (TINY_NETWORK.replace("def network", "def model"), "net.py:Tiny", "must also define network"),
        (TINY_NETWORK.replace("    settings =", "    options ="), "net.py:Tiny", "must also define settings"),
        ("forest = 1", "net.py:forest", "an installed method"),
    ],
)
def test_load_error_names_the_cause(expect_input_error, code, reference, expected_message):
    Path("net.py").write_text(code)
    assert expected_message in expect_input_error("run", "--method", reference)


@pytest.mark.parametrize("layout", ["pip --target", "symbolic link"])
def test_library_on_the_python_path_is_not_the_users_code_but_a_module_beside_it_is(monkeypatch, layout):
    Path("path/Acoustics_Kit-1.0.dist-info").mkdir(parents=True)
    if layout == "pip --target":
        Path("path/akit").mkdir()
        Path("path/Acoustics_Kit-1.0.dist-info/RECORD").write_text("akit/__init__.py,,\n")
    else:
        Path("site-packages/akit").mkdir(parents=True)
        Path("path/akit").symlink_to(Path("site-packages/akit").absolute())
    Path("path/akit/__init__.py").touch()
    Path("path/lab_layers.py").touch()
    Path("net.py").write_text("import akit, lab_layers\n")
    monkeypatch.syspath_prepend(Path("path").absolute())
    source_files = find_local_source_files(Path("net.py").absolute(), Path.cwd())
    assert sorted(path.name for path in source_files) == ["lab_layers.py", "net.py"]


def test_record_lists_the_source_files_under_the_working_directory():
    (config,) = build_method_configs([write_constant_method("mine", 0.5)], "paper", {})
    assert list(config.record.source_files) == [
        "mine/benchmark.py",
        "mine/helpers/probability.py",
        "mine/helpers/value.py",
    ]


def test_check_fails_after_an_edit_outside_the_working_directory(table, tmp_path_factory):
    directory = tmp_path_factory.mktemp("external")
    api.run(write_constant_method(directory, 0.9), table, splits="official", folds=1)
    assert all(delta.passed for delta in api.check("baseline.json", update=True))
    write_constant_method(directory, 0.1)
    assert {delta.status for delta in api.check("baseline.json")} == {"STALE"}
