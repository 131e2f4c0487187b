"""`bench run` beside the plain loop on the CPU, on the same clips: python -m perf.training URBANSOUND8K [METHOD...]

Each side is a whole command in a new process, from the audio files to the test predictions. Ours starts with an empty
cache, and also validates the audio, audits the split and stores the run. The sides take turns, a few seconds each.
"""

import os
import sys
import tempfile

from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.runner.monitor import DEFAULT_CHECKPOINT_SECONDS
from perf.commands import BENCH
from perf.limits import count_flops_per_clip, measure_matmul_flops
from perf.time_slicing import SlicedCommand, measure_in_slices
from reimplementations.network_model import choose_precision

CLIP_AND_EPOCH_COUNTS = {"esresnet": (320, 3), "lmcnet": (640, 6), "tfnet": (288, 4)}
TRAINING_CLIPS_PER_TEST_CLIP = 9
"""As in UrbanSound8K's ten folds."""
CLIP_SECONDS = 4
PLAIN_LOOP = [sys.executable, "-m", "perf.plain_loop"]
PLAIN_SLICE_SECONDS, BENCH_SLICE_SECONDS = 10, 5


def build_bench_command(method, precision, table, directory):
    clip_count, epoch_count = CLIP_AND_EPOCH_COUNTS[method]
    length = f"steps={epoch_count * clip_count // 32}" if method == "tfnet" else f"epochs={epoch_count}"
    options = f"--method {method} --split official --profile paper --set {length} --set precision={precision}".split()
    # The checkpoint timer also runs while the process is stopped.
    checkpoint_seconds = DEFAULT_CHECKPOINT_SECONDS * (1 + PLAIN_SLICE_SECONDS / BENCH_SLICE_SECONDS)
    return SlicedCommand(
        [*BENCH, "run", *options, "--data", table, "--results", directory],
        BENCH_SLICE_SECONDS,
        {"BENCH_CACHE": directory, "BENCH_CHECKPOINT_SECONDS": str(checkpoint_seconds)},
    )


def measure_method(method, precision, shuffled_clips):
    """Return the seconds of the plain loop and of `bench run`."""
    clip_count, epoch_count = CLIP_AND_EPOCH_COUNTS[method]
    test_clip_count = clip_count // TRAINING_CLIPS_PER_TEST_CLIP
    with tempfile.TemporaryDirectory() as directory:
        table = f"{directory}/clips.csv"
        clips = shuffled_clips[: clip_count + test_clip_count][["path", "label"]]
        clips.assign(split=["train"] * clip_count + ["test"] * test_clip_count).to_csv(table, index=False)
        plain_command = SlicedCommand([*PLAIN_LOOP, method, table, str(epoch_count)], PLAIN_SLICE_SECONDS)
        return measure_in_slices([plain_command, build_bench_command(method, precision, table, f"{directory}/bench")])


def main(data, *methods):
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    shuffled_clips = read_dataset(data, DatasetOptions()).clips.sample(frac=1, random_state=0)
    limits = {name: measure_matmul_flops("cpu", name) for name in ("float32", choose_precision("auto", "cpu"))}
    print("Matrix product, GFLOP/s:", {precision: round(limit / 1e9) for precision, limit in limits.items()})
    print("| Method | Precision | Plain, s | Ours, s | Ratio | Of the matrix product |")
    for method in methods or CLIP_AND_EPOCH_COUNTS:
        clip_count, epoch_count = CLIP_AND_EPOCH_COUNTS[method]
        flop_count = count_flops_per_clip(method, CLIP_SECONDS) * clip_count * epoch_count
        for precision in limits if method.startswith("esresnet") else ["float32"]:
            plain_seconds, seconds = measure_method(method, precision, shuffled_clips)
            print(
                f"| {method} | {precision} | {plain_seconds:.0f} | {seconds:.0f} | {plain_seconds / seconds:.2f} "
                f"| {100 * flop_count / seconds / limits[precision]:.0f} % |",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
