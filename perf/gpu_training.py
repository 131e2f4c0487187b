"""Whole `paper` runs on a GPU beside the plain loop: python -m perf.gpu_training DATA RESULTS METHOD[:PRECISION]...

Ours is one `bench run` of every official fold, with the learning curve, from an empty feature cache and an empty
compiler cache. Its runs are stored in RESULTS, which must not hold them yet. The plain loop has four loader workers.
Its time is extrapolated from its median epoch on the first fold, which leaves out its start-up.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.methods.registry import resolve_method
from benchmark.storage.store import ResultsStore
from perf.commands import BENCH
from perf.limits import count_flops_per_clip, measure_matmul_flops
from perf.training import PLAIN_LOOP
from reimplementations.network_model import choose_precision

PLAIN_EPOCH_COUNT = 8
LOADER_WORKER_COUNT = 4


def run_timed(command, **environment):
    """Run `command`, and return its wall time in seconds and its standard output."""
    start_time = time.perf_counter()
    process = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    if process.returncode:
        sys.exit(process.stdout + process.stderr)
    return time.perf_counter() - start_time, process.stdout


@cache
def measure_plain_epoch_seconds(method, dataset):
    """Measure the plain loop's median epoch, with the first fold as its test set."""
    subsets = dataset.clips["fold"].map(lambda fold: "test" if fold == "1" else "train")
    with tempfile.TemporaryDirectory() as directory:
        table = f"{directory}/clips.csv"
        dataset.clips[["path", "label"]].assign(split=subsets).to_csv(table, index=False)
        options = ["--seconds", str(dataset.manifest.clip_seconds), "--workers", str(LOADER_WORKER_COUNT)]
        _, output = run_timed([*PLAIN_LOOP, method, table, str(PLAIN_EPOCH_COUNT), *options], OMP_NUM_THREADS="1")
    return statistics.median(json.loads(output)[1:])


def measure_bench_run(method, precision, data, results):
    """Return the seconds of the whole command, and those of each fold's training in order."""
    store = ResultsStore(Path(results))
    earlier_runs = {run.relative_path for run in store.load_runs()}
    command = [*BENCH, "run", "--data", data, "--split", "official", "--profile", "paper", "--method", method]
    with tempfile.TemporaryDirectory() as directory:
        seconds, _ = run_timed(
            [*command, "--set", f"precision={precision}", "--results", results],
            BENCH_CACHE=directory,
            TORCHINDUCTOR_CACHE_DIR=f"{directory}/inductor",
        )
    return seconds, [run.seconds for run in store.load_runs() if run.relative_path not in earlier_runs]


def main(data, results, *variants):
    dataset = read_dataset(data, DatasetOptions())
    training_clip_count = int((dataset.clips["fold"] != "1").sum())
    print("| Method | Precision | Plain, s | Ours, s | Ratio | Ratio, later folds | Of the matrix product | Folds, s |")
    for variant in variants:
        method, _, precision = variant.partition(":")
        precision = precision or "float32"
        settings = resolve_method(method).spec.profiles["paper"]
        epoch_count = settings.count_total_steps(training_clip_count) / settings.count_steps_per_epoch(
            training_clip_count
        )
        plain_fold_seconds = epoch_count * measure_plain_epoch_seconds(method, dataset)
        limit = measure_matmul_flops("cuda", choose_precision(precision, "cuda"))
        flop_count = count_flops_per_clip(method, dataset.manifest.clip_seconds) * training_clip_count * epoch_count
        print(f"Plain {method}: {plain_fold_seconds:.1f} s a fold. Limit: {limit / 1e12:.0f} TFLOP/s.", file=sys.stderr)
        seconds, fold_seconds = measure_bench_run(method, precision, data, results)
        plain_seconds = plain_fold_seconds * len(fold_seconds)
        later_fold_seconds = statistics.mean(fold_seconds[1:])
        print(
            f"| {method} | {precision} | {plain_seconds:.0f} | {seconds:.0f} | {plain_seconds / seconds:.2f} "
            f"| {plain_fold_seconds / later_fold_seconds:.2f} | {100 * flop_count / later_fold_seconds / limit:.0f} % "
            f"| {fold_seconds} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
