"""The package installed from a wheel."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from samples import BENCH, ROOT

PACKAGES = ("benchmark", "data_manifests", "reimplementations")

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    """The unpacked wheel, built from a copy of the checkout in the sibling directory `source`."""
    directory = tmp_path_factory.mktemp("wheel")
    source_directory = directory / "source"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source_directory / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source_directory)
    build_script = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build_script], cwd=source_directory, check=True, capture_output=True)
    with zipfile.ZipFile(next(directory.glob("*.whl"))) as wheel:
        wheel.extractall(directory / "site")
    return directory / "site"


@pytest.mark.parametrize("package", PACKAGES)
def test_wheel_contains_every_source_file(site_directory, package):
    source_directory = site_directory.with_name("source")
    paths = [path.relative_to(source_directory) for path in (source_directory / package).rglob("*") if path.is_file()]
    assert paths
    assert [path for path in paths if not (site_directory / path).is_file()] == []


def test_wheel_runs_the_demo_outside_the_checkout(site_directory):
    environment = os.environ | {"PYTHONPATH": str(site_directory)}
    command = [*BENCH[:-1], "import benchmark; assert 'site/benchmark' in benchmark.__path__[0]; " + BENCH[-1]]
    subprocess.run([*command, "run", "--method", "memoriser"], env=environment, check=True)
    subprocess.run([*command, "report", "--out", "reports"], env=environment, check=True)
    assert "On the synthetic demo, memoriser" in Path("reports/index.html").read_text()
