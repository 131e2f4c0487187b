"""The eight ESResNet variants: their settings, notes and cost."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from benchmark.method import Cost, Notes, Spec, Task
from reimplementations.pretrained import RESNET50
from reimplementations.settings import EpochSettings, validate_minimums


@dataclass(frozen=True, kw_only=True)
class ESResNetSettings(EpochSettings):
    augmentation: Literal["waveform", "roll"] = "waveform"
    bins: int | None = None
    frames: int | None = None
    range_db: float | None = None
    """How far below a window's loudest bin the spectrogram is floored."""
    automatic_epoch_range = (4, 8)

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_minimums(self, bins=1, frames=1, range_db=1)


PAPER = ESResNetSettings(epochs=300, batch=16, rate=2.5e-4, weight_decay=5e-4)
QUICK = replace(
    PAPER,
    epochs=None,
    augmentation="roll",
    bins=112,
    frames=128,
    range_db=80.0,
    label_smoothing=0.1,
    schedule="one-cycle",
    precision="auto",
)
SMOKE = replace(QUICK, epochs=2, batch=21, bins=32, frames=32, precision="float32")
PRETRAINED_SMOKE = replace(SMOKE, rate=1e-3)

NOTES = Notes(
    summary="ResNet-50 on a log-power spectrogram whose three frequency bands are the image's channels.",
    source="Guzhov, Raue, Hees and Dengel, ESResNet: Environmental Sound Classification Based on Visual Domain Models",
    paper="44.1 kHz; 3 bands of 341 bins at a hop of 561 samples. Adam at 2.5e-4 with weight decay 5e-4, batch 16, "
    "300 epochs with warm-up and exponential decay. Each clip is reversed half of the time, stretched by 0.8 to 1.25, "
    "and padded or cropped at a random offset.",
    quick="The power is averaged down to 3 x 112 x 128, floored 80 dB below its peak, and computed once. Clips are "
    "rolled in time at random, and predicted as the mean of two rolls. Label smoothing 0.1. A one-cycle schedule of 8 "
    "epochs, falling to 4 from 1,500 training clips.",
    assumptions=(
        "The paper does not say which epoch it reports. We report the last.",
        "It gives no waveform scale. As in the authors' code, UrbanSound8K clips are mapped by their own minimum and "
        "maximum onto the 16-bit range, and other clips are multiplied by 32768.",
        "It gives no padding rule. As in the authors' code, short clips are padded with their edge values, and mono "
        "clips are doubled among stereo ones.",
        "As in the authors' code, each stereo channel has its own batch statistics, and without ImageNet weights every "
        "layer has torch's default initialization.",
        "The unclamped spectrogram comes from a float64 FFT. In float32, padded frames would hold rounding noise that "
        "differs between devices.",
    ),
    departures=(
        "The code's flip swaps the audio channels and never reverses time. We reverse time, as the paper says.",
        "The code draws the stretch factor log-uniformly. We draw it uniformly, as the paper says.",
        "The code scores the test fold after each epoch and keeps the best checkpoint. We keep the last.",
        "The code moves a quiet crop to the clip's start or end. We leave that out.",
    ),
)


def _estimate_cost(settings: ESResNetSettings, task: Task, clip_count: int, attention: bool, mono: bool) -> Cost:
    channels = 1 if mono else task.channels
    megapixels = channels * (settings.bins or 341) * (settings.frames or task.clip_seconds * 79) / 1e6
    name = f"esresnet {settings.augmentation} {settings.bins} {settings.frames} {channels}"
    cost = settings.estimate_cost(
        clip_count,
        step_seconds=0.15,
        forward_seconds=megapixels * (1.2 if attention else 1.0),
        feature_seconds={name: 0.002 * task.clip_seconds},
        gigabytes=1 + megapixels * min(settings.batch, clip_count) * (3 if attention else 2.5),
    )
    return replace(cost, predict_clip=cost.predict_clip * (2 if settings.augmentation == "roll" else 1))


def _build_spec(attention: bool = False, scratch: bool = False, mono: bool = False) -> Spec:
    variant_notes = [
        "With attention gates." if attention else "",
        "From random weights." if scratch else "From ImageNet weights.",
        "Channels averaged first." if mono else "",
    ]
    return Spec(
        method="reimplementations.esresnet.method:build_method",
        revision=2,
        loadable_revisions={1: {}},
        profiles={"paper": PAPER, "quick": QUICK, "smoke": SMOKE if scratch else PRETRAINED_SMOKE},
        notes=replace(NOTES, summary=" ".join(filter(None, [NOTES.summary, *variant_notes]))),
        cost=partial(_estimate_cost, attention=attention, mono=mono),
        arguments={"attention": attention, "mono": mono},
        weights=() if scratch else (RESNET50,),
        keeps_weights=True,
        needs_stereo=mono,
    )


PLAIN = _build_spec()
ATTENTION = _build_spec(attention=True)
SCRATCH = _build_spec(scratch=True)
ATTENTION_SCRATCH = _build_spec(attention=True, scratch=True)
MONO = _build_spec(mono=True)
ATTENTION_MONO = _build_spec(attention=True, mono=True)
SCRATCH_MONO = _build_spec(scratch=True, mono=True)
ATTENTION_SCRATCH_MONO = _build_spec(attention=True, scratch=True, mono=True)
