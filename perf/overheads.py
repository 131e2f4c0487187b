"""Measure each method's costs other than training: python -m perf.overheads DATA [CLIPS]

The costs are decoding and extracting the `quick` features with an empty cache, loading pretrained weights, and saving
one checkpoint.
"""

import os
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmark.data.cache import list_audio_files, load_features
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset
from benchmark.data.validation import validate_audio
from benchmark.files import write_bytes_atomic
from benchmark.method import QUICK, Training
from benchmark.methods.pretrained import fetch_weights
from benchmark.methods.registry import resolve_method
from benchmark.runner.monitor import serialize_checkpoint
from benchmark.runner.plan import build_task
from benchmark.splits import Fold
from perf.commands import measure_seconds
from reimplementations.training import NetworkMethod

METHODS = ["memoriser", "forest", "lmcnet", "mcnet", "tfnet", "esresnet", "esresnet-attention", "bilinear-rd"]


class TrainingInterrupted(Exception):
    """Stops training after the first step. Its argument is the checkpoint state."""


def extract_features(method, audio_files):
    """Return the features of `audio_files` that `method` takes, by name."""
    features = method.features()
    return {name: load_features(feature, audio_files, lambda fraction: None) for name, feature in features.items()}


def capture_first_checkpoint(method, audio_files):
    """Train `method` on `audio_files` for one step, and return the checkpoint state."""

    def interrupt_training(progress, model=None, state=None):
        raise TrainingInterrupted(state())

    labels = np.zeros(len(audio_files), int)
    recordings = np.arange(len(audio_files))
    try:
        method.fit(extract_features(method, audio_files), labels, recordings, Training(report=interrupt_training))
    except TrainingInterrupted as interruption:
        return interruption.args[0]


def measure_overheads(method_name, task, audio_files, directory):
    """Return the table cells of `method_name`. The checkpoint is written to `directory`."""
    resolved_method = resolve_method(method_name)
    weight_paths = {weights.name: fetch_weights(weights, {}) for weights in resolved_method.spec.weights}
    method = resolved_method.build_method(task, asdict(resolved_method.spec.profiles[QUICK]), weight_paths)
    with threadpool_limits(1):
        # The first clip is a warm-up, and is cached before the measurement.
        extract_features(method, audio_files[:1])
        clips_per_second = (len(audio_files) - 1) / measure_seconds(lambda: extract_features(method, audio_files))
    weights_cell = checkpoint_cell = ""
    if isinstance(method, NetworkMethod):
        network = method.network()
        state = capture_first_checkpoint(method, audio_files)
        if weight_paths:
            weights_cell = f"{measure_seconds(lambda: method.initialise(network)):.2f}"
        path = directory / "state.pt"
        checkpoint_cell = f"{measure_seconds(lambda: write_bytes_atomic(path, serialize_checkpoint(state))):.2f}"
    return [method_name, f"{clips_per_second:.0f}", weights_cell, checkpoint_cell]


def main(data, clip_count="300"):
    dataset = validate_audio(read_dataset(data, DatasetOptions()), skip_bad=False)
    clip_indices = np.arange(len(dataset.clips))
    task = build_task(dataset, Fold("", clip_indices, clip_indices))
    audio_files = list_audio_files(dataset.clips.sample(int(clip_count), random_state=0))
    print("| Method | Features, clips a second | Loading weights, s | A checkpoint, s |")
    for method_name in METHODS:
        with tempfile.TemporaryDirectory() as directory:
            os.environ["BENCH_CACHE"] = directory
            cells = measure_overheads(method_name, task, audio_files, Path(directory))
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
