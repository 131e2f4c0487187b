"""Compare the overlap search with audfprint on UrbanSound8K: detected pairs, false pairs and CPU time.

    python -m perf.audit_peer PATH/TO/UrbanSound8K

Needs `pip install audfprint2`. Both searches use the same decoder, and neither receives any metadata.
"""

import argparse
import csv
import tempfile
import time
from collections.abc import Callable
from itertools import combinations, groupby
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmark.matching.overlaps import RATE_HZ, find_overlaps
from perf.audit_audio import DiskWaveforms, decode_mono

IndexPairs = set[tuple[int, int]]


def find_true_pairs(rows: list[dict[str, str]]) -> IndexPairs:
    """Return the pairs of one recording that overlap by over 1 ms."""
    intervals = []
    for clip_index, row in enumerate(rows):
        # The published times lag the audio by 1.5 s per slice.
        shift_seconds = 1.5 * int(Path(row["slice_file_name"]).stem.split("-")[3])
        intervals.append(
            (row["fsID"], clip_index, float(row["start"]) + shift_seconds, float(row["end"]) + shift_seconds)
        )
    return {
        (a, b)
        for _, recording in groupby(sorted(intervals), key=lambda interval: interval[0])
        for (_, a, start_a, end_a), (_, b, start_b, end_b) in combinations(recording, 2)
        if min(end_a, end_b) - max(start_a, start_b) > 0.001
    }


def search_with_escbench(paths: list[Path]) -> IndexPairs:
    """Return the pairs that `find_overlaps` detects among the files `paths`."""
    with tempfile.TemporaryDirectory() as directory:
        clips = DiskWaveforms(Path(directory), (decode_mono(path, RATE_HZ) for path in paths))
        return {(overlap.a, overlap.b) for overlap in find_overlaps(clips)}


def search_with_audfprint(paths: list[Path]) -> IndexPairs:
    """Return the pairs that audfprint detects with `--density 100 --min-count 12 --max-matches 100` and 4 shifts."""
    from audfprint2.core.analyzer import Analyzer
    from audfprint2.core.hash_table import HashTable
    from audfprint2.core.matcher import Matcher

    analyzer, table, matcher = Analyzer(density=100), HashTable(), Matcher()
    matcher.window, matcher.threshcount, matcher.max_returns = 2, 12, 100
    with patch("audfprint2.utils.audio.audio_read", lambda name, sr, **_: (decode_mono(Path(name), sr), sr)):
        for path in paths:
            analyzer.ingest(table, str(path))
        analyzer.shifts = 4
        matches = [matcher.match_file(analyzer, table, str(path))[0][:, 0].tolist() for path in paths]
    return {(min(a, b), max(a, b)) for a, matched_indices in enumerate(matches) for b in matched_indices if a != b}


def measure_search(search: Callable[[list[Path]], IndexPairs], paths: list[Path], rows: list[dict[str, str]]) -> float:
    """Run `search` on `paths`, print its pair counts against the metadata `rows`, and return its CPU seconds."""
    start_time = time.process_time()
    detected_pairs = search(paths)
    seconds = time.process_time() - start_time
    true_pairs = find_true_pairs(rows)
    cross_recording_pairs = [(a, b) for a, b in detected_pairs if rows[a]["fsID"] != rows[b]["fsID"]]
    print(
        f"{search.__name__}: {len(detected_pairs & true_pairs)} of {len(true_pairs)} true pairs, "
        f"{len(detected_pairs - true_pairs) - len(cross_recording_pairs)} other pairs within a recording, "
        f"{len(cross_recording_pairs)} pairs of different recordings, {seconds:.1f} CPU seconds"
    )
    if search is search_with_escbench:
        for names in sorted(sorted([paths[a].name, paths[b].name]) for a, b in cross_recording_pairs):
            print("   ", *names)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="a directory with audio/ and metadata/UrbanSound8K.csv")
    data_directory = parser.parse_args().data_directory
    with (data_directory / "metadata" / "UrbanSound8K.csv").open(newline="") as table:
        rows = list(csv.DictReader(table))
    rows = [rows[i] for i in np.random.default_rng(0).permutation(len(rows))]
    paths = [data_directory / "audio" / f"fold{row['fold']}" / row["slice_file_name"] for row in rows]
    escbench_seconds = measure_search(search_with_escbench, paths, rows)
    audfprint_seconds = measure_search(search_with_audfprint, paths, rows)
    print(f"CPU time, escbench / audfprint: {escbench_seconds / audfprint_seconds:.2f}")


if __name__ == "__main__":
    main()
