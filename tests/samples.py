"""Synthetic data sets and stored runs for the tests."""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.signal import lfilter

from benchmark.storage.records import DataRecord, Experiment, MethodRecord, Run, SplitRecord, get_timestamp
from benchmark.storage.store import ResultsStore

ROOT = Path(__file__).parents[1]
BENCH = [sys.executable, "-P", "-c", "from benchmark.cli import main; main()"]
RATE_HZ = 16000
SPECIAL_LABELS = ["<script>alert(1)</script>", "=SUM(A1)", r"a_b % & # \ | $x^2$ {~}", "../Café 日本 [bold]\x1b[31m"]


def make_noise(seed, seconds=1.0, low_pass=False, rate_hz=RATE_HZ):
    samples = np.random.default_rng(seed).standard_normal(round(seconds * rate_hz))
    samples = lfilter([1], [1, -0.9 if low_pass else 0.5], samples)
    return 0.5 * samples / np.abs(samples).max()


def write_audio(path, samples, rate_hz=RATE_HZ, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, **options)
    return Path(path)


def write_recordings(directory, labels=("hiss", "rumble"), recording_count=6):
    rows = []
    for number, (label, index) in enumerate(product(labels, range(recording_count))):
        recording = make_noise(number, 1.6, low_pass=labels.index(label) % 2)
        for slice_index, start in enumerate((0, 0.4)):
            name = f"audio/r{number:02}_{slice_index}.wav"
            write_audio(directory / name, recording[round(start * RATE_HZ) :][: round(1.2 * RATE_HZ)])
            rows.append((name, label, index % 3 + 1, f"r{number:02}", start, round(start + 1.2, 1)))
    frame = pd.DataFrame(rows, columns=["path", "label", "fold", "source", "start", "end"])
    frame.to_csv(directory / "clips.csv", index=False)
    return directory / "clips.csv"


def apply_recording_filters(table):
    """Filter each recording of `write_recordings` differently, so that it can be inferred from the audio."""
    for path in (table.parent / "audio").glob("r??_?.wav"):
        coefficients = np.random.default_rng(int(path.name[1:3])).normal(size=24)
        samples = lfilter(coefficients, 1, soundfile.read(path)[0])
        write_audio(path, 0.5 * samples / np.abs(samples).max())
    return table


def edit_table(table, transform):
    transform(pd.read_csv(table, dtype=str, keep_default_na=False)).to_csv(table, index=False)
    return table


def load_run_outputs(results):
    """Return each run's exact probabilities and learning curve, by method, split, fold and seed."""
    store = ResultsStore(Path(results))
    return {
        (run.experiment.method.label, run.experiment.split.name, run.fold, run.seed): (
            np.load(store.get_probabilities_path(run)).tolist(),
            run.curve,
        )
        for run in store.load_runs()
    }


def load_run_json(results):
    return [json.loads(file.read_text()) for file in sorted(Path(results).glob("runs/*/*.json"))]


def make_runs(correct, recordings, folds, method="net", split="official", profile="paper", seed=0, **data):
    """Build runs that are right on the clips where `correct` is true. Each recording has one class."""
    defaults = {"name": "set", "metadata_digest": "m", "audio_digest": "a", "classes": ("a", "b", "c")}
    record = DataRecord(**{"clips": len(correct), "recordings": int(max(recordings)) + 1} | defaults | data)
    names = tuple(str(fold + 1) for fold in range(max(folds) + 1))
    experiment = Experiment(record, SplitRecord(split, split, split, names), MethodRecord(method, "1", (profile,)))
    labels = recordings % len(record.classes)
    predictions = np.where(correct, labels, (labels + 1) % len(record.classes))
    return [
        Run(
            experiment=experiment,
            fold=name,
            seed=seed,
            profile=profile,
            command="bench run",
            rows=rows.tolist(),
            labels=labels[rows].tolist(),
            predictions=predictions[rows].tolist(),
            recordings=recordings[rows].tolist(),
            curve=[(0.5, 100 * float(correct[rows].mean()) + 1), (1.0, 100 * float(correct[rows].mean()))],
            seconds=3.0,
            finished=get_timestamp(),
            environment={"device": "cpu"},
        )
        for fold, name in enumerate(names)
        for rows in [np.flatnonzero(folds == fold)]
    ]


def make_runs_with_accuracy(percent, method="net", split="official", **options):
    """Build five folds of 1,000 clips in 200 recordings, with an accuracy of exactly `percent`."""
    clips = np.arange(1000)
    folds = clips % 5 if split == "random" else clips // 200
    correct = np.random.default_rng(0).permutation(1000) < round(10 * percent)
    return make_runs(correct, clips // 5, folds, method, split, **options)


def store_runs(directory, *groups):
    store = ResultsStore(Path(directory).absolute())
    for run in (run for group in groups for run in group):
        store.save_run(run)
    return store


TINY_NETWORK = """
import os, time
from dataclasses import dataclass
import numpy as np
from torch import nn
from benchmark.method import Feature
from reimplementations.settings import EpochSettings
from reimplementations.training import NetworkMethod

@dataclass(frozen=True, kw_only=True)
class Spectrum(Feature):
    def __call__(self, waveform):
        return np.log(1e-6 + np.abs(np.fft.rfft(waveform[0, :1600].reshape(-1, 32)))).T

class Tiny(NetworkMethod):
    settings = EpochSettings(epochs=10, batch=5, rate=1e-2, schedule="one-cycle")
    width = 20

    def feature(self):
        return Spectrum(rate_hz=16000)

    def network(self):
        layers = [nn.BatchNorm1d(17), nn.Flatten(), nn.Dropout(0.3), nn.Linear(17 * 20, self.task.classes)]
        return nn.Sequential(*layers)

    def augment(self, batch, targets, step, rng):
        time.sleep(float(os.environ.get("STEP_SECONDS", 0)))
        return batch + rng.normal(), targets
"""
