"""JSON cache files."""

from pathlib import Path

import pytest

from benchmark.data.cache_files import load_or_compute


def test_a_cached_value_is_not_recomputed():
    load_or_compute(Path("cache.json"), list[int], list)
    assert load_or_compute(Path("cache.json"), list[int], lambda: [1]) == []


@pytest.mark.parametrize("content", [b"", b"[1, 2", bytes(8), b'["text"]'])
def test_a_damaged_file_is_recomputed_with_one_log_line(content, capfd):
    Path("cache.json").write_bytes(content)
    assert [load_or_compute(Path("cache.json"), list[int], lambda: [1]) for _ in range(2)] == [[1], [1]]
    assert capfd.readouterr().err.count("cache.json is damaged") == 1
