"""The available memory within a control group."""

from pathlib import Path

import pytest

from benchmark.runner import memory

VERSION_2_FILES = {
    "membership": "0::/job/step",
    "job/memory.max": "5000",
    "job/memory.stat": "anon 1000\nfile 3000\nanon_thp 500",
    "job/step/memory.max": "max",
}
VERSION_1_FILES = {
    "membership": "4:memory:/job\n0::/",
    "memory/job/memory.limit_in_bytes": "5000",
    "memory/job/memory.stat": "rss 10\ntotal_cache 3000\ntotal_rss 1000\ntotal_rss_huge 500",
}


@pytest.mark.parametrize("files", [VERSION_1_FILES, VERSION_2_FILES], ids=["version 1", "version 2"])
def test_available_memory_is_the_limit_minus_the_usage_without_the_page_cache(monkeypatch, files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "CGROUP_LIST_PATH", Path("membership"))
    monkeypatch.setattr(memory, "CGROUP_DIRECTORY", Path())
    assert memory.measure_available_bytes() == 4000
