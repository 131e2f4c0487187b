"""Fixtures that the whole suite shares."""

import os
import subprocess
import sys
from pathlib import Path
from shutil import which
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from filelock import FileLock
from hypothesis import settings
from samples import ROOT, write_recordings

from benchmark.cli import main
from benchmark.methods.pretrained import WeightsUnavailableError, fetch_weights
from reimplementations.pretrained import RESNET50, VGG16

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Mark the tests whose fixtures download weights or unpack real audio."""
    for item in items:
        if "imagenet" in item.fixturenames:
            item.add_marker(pytest.mark.network)
        if "real_audio" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def isolate_user_directories(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("BENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.setenv("BENCH_DATA", str(tmp_path_factory.mktemp("fetched")))
        yield


@pytest.fixture(autouse=True)
def change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    if not (directory := ROOT.parent / "shared" / "data").is_dir():
        pytest.skip("needs the reference data in ../shared, which is other people's work and not in this repository")
    return directory


@pytest.fixture(scope="session")
def real_audio(shared, tmp_path_factory):
    """The directory of real audio. BENCH_TEST_AUDIO names one that is already unpacked."""
    if directory := os.environ.get("BENCH_TEST_AUDIO"):
        return Path(directory)
    # Parallel test processes share one copy.
    base = tmp_path_factory.getbasetemp()
    directory = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "real"
    with FileLock(f"{directory}.lock"):
        if not directory.exists():
            subprocess.run([sys.executable, shared.parent / "unpack_data.py", directory], check=True)
    return directory


@pytest.fixture(scope="session")
def imagenet():
    try:
        return {weights.name: fetch_weights(weights, {}) for weights in (RESNET50, VGG16)}
    except WeightsUnavailableError as error:
        pytest.skip(str(error))


@pytest.fixture
def bench(capfd, monkeypatch):
    """Run the command in this process."""

    def run_command(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=int(exit_info.value.code or 0), out=out, err=err)

    return run_command


@pytest.fixture
def expect_input_error(bench):
    """Run a command, check that it exits with status 2 and no traceback, and return its standard error."""

    def run_command(*arguments):
        result = bench(*arguments)
        assert result.status == 2, result
        assert "Traceback" not in result.err
        return result.err

    return run_command


@pytest.fixture
def table(tmp_path):
    """A small data set's table: 2 classes, 3 folds, 12 recordings, 2 overlapping slices of each."""
    return write_recordings(tmp_path / "data")


@pytest.fixture(scope="module")
def fixed_demo():
    """Generate the demo with the slicing that tests/baselines/demo.json and the pinned outputs were made on."""
    constants = {"REVISION": 1, "CLIP_SECONDS": 2, "HOP_SECONDS": 1, "SLICE_COUNTS": (2, 2, 3)}
    with patch.multiple("benchmark.data.demo", **constants):
        yield


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := which("chromium") or which("chromium-browser") or which("google-chrome")):
        pytest.skip("needs Chromium on the PATH")
    offline_arguments = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=offline_arguments)


@pytest.fixture
def open_page(browser):
    """Open a page at phone width, with all details expanded. It must not log, fetch or overflow horizontally."""
    pages, unexpected_events = [], []

    def load_page(file, scheme="light"):
        page = browser.new_page(viewport={"width": 390, "height": 800}, color_scheme=scheme)
        pages.append(page)
        address = Path(file).absolute().as_uri()
        page.on("console", lambda message: unexpected_events.append(message.text))
        page.on("pageerror", unexpected_events.append)
        page.on("request", lambda r: r.url == address or r.url.startswith("data:") or unexpected_events.append(r.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator("script").count() == 0
        return page

    yield load_page
    for page in pages:
        page.close()
    assert unexpected_events == []
