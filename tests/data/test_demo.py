"""The cached demo data set."""

from benchmark.data.demo import ensure_demo_dataset


def test_a_truncated_demo_is_generated_again(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path))
    clip_path = ensure_demo_dataset().with_name("00_0.wav")
    expected = clip_path.read_bytes()
    clip_path.write_bytes(expected[:100])
    ensure_demo_dataset()
    assert clip_path.read_bytes() == expected
