"""The baseline: a plain PyTorch loop, as the papers' authors wrote theirs.

It uses float32, the default memory layout and Adam, holds the audio in memory, augments clip by clip, computes the
features again at every step, and evaluates after each epoch. The networks and front ends are ours, so only the way of
training differs. It prints the seconds of each epoch as JSON.

    python -m perf.plain_loop METHOD TABLE EPOCHS [--seconds 4] [--workers 0]
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader

from benchmark.data.audio import decode_audio
from reimplementations.esresnet import network as esresnet
from reimplementations.tfnet.features import LogMel
from reimplementations.tfnet.network import TFNet
from reimplementations.tscnn.features import StackedFeatures
from reimplementations.tscnn.network import LMCNet
from reimplementations.waveform import crop_randomly, pad_or_crop_centered, scale_to_int16_range

# A dynamic range this wide clamps nothing, and selects the float32 FFT that the authors' code uses.
UNCLAMPED_RANGE_DB = 1000


@dataclass(frozen=True)
class PlainSetup:
    network: nn.Module
    preprocess: Callable
    """Takes a waveform and a random generator, which is `None` for a test clip."""
    rate_hz: int
    batch_size: int
    adam_options: dict


def preprocess_for_esresnet(clip, rng, sample_count):
    clip = scale_to_int16_range(clip, "min-max")
    if rng is None:
        return pad_or_crop_centered(clip, sample_count)
    clip = torch.from_numpy(clip[:, ::-1].copy() if rng.random() < 0.5 else clip)
    clip = nn.functional.interpolate(clip[None], scale_factor=rng.uniform(0.8, 1.25), mode="linear")[0].numpy()
    padding = max(sample_count - clip.shape[1], 0)
    left_padding = rng.integers(padding + 1)
    return crop_randomly(np.pad(clip, [(0, 0), (left_padding, padding - left_padding)], mode="edge"), sample_count, rng)


def build_esresnet(class_count, clip_seconds, attention):
    front_end = esresnet.LogPowerBands(range_db=UNCLAMPED_RANGE_DB)
    return PlainSetup(
        network=nn.Sequential(front_end, esresnet.ESResNet(class_count, attention)),
        preprocess=partial(preprocess_for_esresnet, sample_count=round(clip_seconds * esresnet.RATE_HZ)),
        rate_hz=esresnet.RATE_HZ,
        batch_size=16,
        adam_options={"lr": 2.5e-5, "weight_decay": 5e-4},
    )


def build_lmcnet(class_count, clip_seconds):
    feature = StackedFeatures(cepstral=False, scaling="min-max", windowed=False)
    adam_options = {"lr": 1e-3, "weight_decay": 1e-3}
    return PlainSetup(LMCNet(class_count), lambda clip, rng: feature(clip), feature.rate_hz, 32, adam_options)


def build_tfnet(class_count, clip_seconds):
    feature = LogMel(windowed=False)
    adam_options = {"lr": 1e-4, "amsgrad": True}
    return PlainSetup(TFNet(class_count), lambda clip, rng: feature(clip), feature.rate_hz, 32, adam_options)


SETUP_BUILDERS = {
    "esresnet": partial(build_esresnet, attention=False),
    "esresnet-attention": partial(build_esresnet, attention=True),
    "lmcnet": build_lmcnet,
    "tfnet": build_tfnet,
}


class ClipDataset(torch.utils.data.Dataset):
    def __init__(self, clips, setup, rng):
        self.waveforms = [decode_audio(Path(path), setup.rate_hz) for path in clips["path"]]
        self.labels = list(clips["label"])
        self.preprocess = setup.preprocess
        self.rng = rng

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return torch.tensor(self.preprocess(self.waveforms[index], self.rng)), self.labels[index]


def run_epoch(network, optimizer, training_loader, test_loader, device):
    """Train for one epoch, and return the number of test clips that are then predicted correctly."""
    network.train()
    for inputs, labels in training_loader:
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(inputs.to(device)), labels.to(device)).backward()
        optimizer.step()
    network.eval()
    with torch.no_grad():
        return sum(int((network(x.to(device)).argmax(dim=1).cpu() == y).sum()) for x, y in test_loader)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("method", choices=SETUP_BUILDERS)
    parser.add_argument("table", help="a CSV file of path, label and split")
    parser.add_argument("epochs", type=int)
    parser.add_argument("--seconds", type=float, default=4, help="ESResNet's input length")
    parser.add_argument("--workers", type=int, default=0, help="the number of DataLoader processes")
    arguments = parser.parse_args()

    device = "cuda" if torch.cuda.is_available() else "cpu"
    clips = pd.read_csv(arguments.table)
    clips["label"], classes = pd.factorize(clips["label"])
    setup = SETUP_BUILDERS[arguments.method](len(classes), arguments.seconds)
    loader_options = {"batch_size": setup.batch_size}
    if arguments.workers:
        loader_options |= {
            "num_workers": arguments.workers,
            "persistent_workers": True,
            "multiprocessing_context": "fork",
        }
    training_clips = ClipDataset(clips[clips["split"] == "train"], setup, np.random.default_rng(0))
    training_loader = DataLoader(training_clips, shuffle=True, **loader_options)
    test_loader = DataLoader(ClipDataset(clips[clips["split"] == "test"], setup, rng=None), **loader_options)

    times = [time.perf_counter()]
    optimizer = torch.optim.Adam(setup.network.to(device).parameters(), **setup.adam_options)
    for _ in range(arguments.epochs):
        run_epoch(setup.network, optimizer, training_loader, test_loader, device)
        times.append(time.perf_counter())
    print(json.dumps(np.diff(times).tolist()))


if __name__ == "__main__":
    main()
