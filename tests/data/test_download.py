"""Fetching data sets from a mock of the publishers' servers, on loopback."""

import errno
import hashlib
import io
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from samples import make_noise, write_audio

from benchmark.data.manifest import AudioFormat, Download, OfficialFold, Release, load_manifests
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.data.releases import compute_release_digest
from benchmark.files import compute_digest

CLIPS = [("1-11-A-0.wav", "dog"), ("1-12-A-2.wav", "pig"), ("2-13-A-0.wav", "dog"), ("2-14-A-2.wav", "pig")]


def build_official_folds():
    folds = {}
    for fold in "12":
        paths = sorted(Path("source/top/audio").glob(f"{fold}-*"))
        folds[fold] = OfficialFold(2, compute_digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]))
    return folds


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Serve a tiny release as ESC-50, and return a function that makes an archive the official download."""
    monkeypatch.setenv("BENCH_DATA", str(tmp_path / "fetched"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for seed, (name, _) in enumerate(CLIPS):
        write_audio(f"source/top/audio/{name}", make_noise(seed))
    Path("source/top/meta").mkdir()
    rows = [f"{name},{name[0]},{label},{name[2:4]}\n" for name, label in CLIPS]
    Path("source/top/meta/esc50.csv").write_text("filename,fold,category,src_file\n" + "".join(rows))
    digest = compute_release_digest(read_dataset("source", DatasetOptions()))
    release = Release(
        clips=4,
        metadata_digest=digest,
        folds=build_official_folds(),
        audio_format=AudioFormat(rate_hz=16000, channels=1, samples=16000, encoding="WAV PCM_16"),
    )
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def publish_archive(archive, md5=None):
        download = Download(f"http://127.0.0.1:{server.server_port}/{Path(archive).name}", md5=md5)
        monkeypatch.setitem(
            load_manifests(), "esc50", replace(load_manifests()["esc50"], download=download, release=release)
        )

    yield publish_archive
    server.shutdown()
    server.server_close()


def list_fetched_files():
    return sorted(path.name for path in Path("fetched").rglob("*") if path.suffix != ".lock")


@pytest.fixture(params=["zip", "gztar"])
def fetch_result(request, publish, bench):
    archive = shutil.make_archive("release", request.param, "source")
    publish(archive, hashlib.md5(Path(archive).read_bytes()).hexdigest())
    return bench("data", "fetch", "esc50")


def test_a_download_is_verified_as_the_official_release(fetch_result, bench):
    assert "4 clips, 2 classes, 4 recordings; the official ESC-50 release" in fetch_result.out
    assert bench("data", "verify", "esc50").status == 0


def test_list_shows_the_directory_of_a_fetched_dataset(fetch_result, bench):
    assert str(Path("fetched/esc50").absolute()) in bench("data", "list").out


def test_run_uses_a_fetched_dataset_by_default(fetch_result, bench):
    assert "esc50: the official ESC-50 release" in bench("run", "--method", "forest", "--dry-run").err


def test_a_wrong_checksum_leaves_no_files(publish, expect_input_error):
    publish(shutil.make_archive("release", "zip", "source"), md5="0" * 32)
    assert "MD5 checksum" in expect_input_error("data", "fetch", "esc50")
    assert list_fetched_files() == []


def test_a_failed_download_suggests_the_from_option(publish, expect_input_error):
    publish("absent.zip")
    assert "--from FILE" in expect_input_error("data", "fetch", "esc50")
    assert list_fetched_files() == []


def test_a_modified_download_is_rejected(publish, expect_input_error):
    write_audio("source/top/audio/1-11-A-0.wav", make_noise(0, 0.5))
    publish(shutil.make_archive("release", "zip", "source"))
    assert "not the official ESC-50" in expect_input_error("data", "fetch", "esc50")
    assert list_fetched_files() == []


def test_a_modified_local_directory_is_accepted_and_labeled(publish, bench):
    write_audio("source/top/audio/1-11-A-0.wav", make_noise(0, 0.5))
    publish("unused.zip")
    assert "audio re-encoded in 1 clip" in bench("data", "fetch", "esc50", "--from", "source").out


@pytest.mark.parametrize("kind", ["zip", "tar", "link"])
def test_members_outside_the_extraction_directory_are_rejected(publish, expect_input_error, kind):
    if kind == "zip":
        with zipfile.ZipFile("bad", "w") as archive:
            archive.writestr("../../escaped", "")
    else:
        member = tarfile.TarInfo("../../escaped" if kind == "tar" else "link")
        member.type, member.linkname = (tarfile.REGTYPE, "") if kind == "tar" else (tarfile.SYMTYPE, "../..")
        with tarfile.open("bad", "w") as archive:
            archive.addfile(member, io.BytesIO())
    publish("bad")
    assert "The archive is invalid" in expect_input_error("data", "fetch", "esc50", "--from", "bad")
    assert list_fetched_files() == []


def test_the_archive_is_deleted_after_a_successful_fetch(fetch_result):
    assert [name for name in list_fetched_files() if "archive" in name] == []


def test_a_full_disk_during_extraction_keeps_the_archive(publish, bench, expect_input_error, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    archive = Path(shutil.make_archive("release", "zip", "source"))
    publish(archive)
    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "extract", raise_disk_full)
        assert "esc50: No space left on device" in expect_input_error("data", "fetch", "esc50")
    archive.unlink()
    assert "the official ESC-50 release" in bench("data", "fetch", "esc50").out


def test_a_download_of_silent_files_is_rejected(publish, expect_input_error):
    for name, _ in CLIPS:
        write_audio(f"source/top/audio/{name}", [0.0] * 16000)
    publish(shutil.make_archive("release", "zip", "source"))
    assert "audio files changed in 2 of 2 folds" in expect_input_error("data", "fetch", "esc50")
