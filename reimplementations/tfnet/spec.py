"""`tfnet` and `tfnet-aug`: their settings, notes and cost."""

from dataclasses import dataclass, replace

from benchmark.method import Cost, Notes, Spec, Task
from reimplementations.settings import NetworkSettings, choose_epoch_count, validate_minimums


@dataclass(frozen=True, kw_only=True)
class TFNetSettings(NetworkSettings):
    steps: int | None = 4500
    frames: int = 250

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_minimums(self, steps=1, frames=16)

    def count_total_steps(self, clip_count: int) -> int:
        return self.steps or choose_epoch_count(clip_count, min_epochs=4, max_epochs=10) * self.count_steps_per_epoch(
            clip_count
        )


PAPER = TFNetSettings(batch=32, rate=1e-4)
QUICK = replace(PAPER, steps=None, frames=48, batch=16, rate=1e-3, schedule="one-cycle", precision="auto")
SMOKE = replace(QUICK, steps=14, batch=12, rate=3e-4, frames=16, precision="float32")

NOTES = Notes(
    summary="A CNN on 40 log-mel bands, with a spectral and a temporal attention gate in each block.",
    source="Wang, Zou, Chong and Wang, Learning Discriminative and Robust Time-Frequency Representations for "
    "Environmental Sound Classification",
    paper="Mono, 44.1 kHz; 250 frames by 40 bands. Adam with AMSGrad at 1e-4, times 0.9 every 100 steps, batch 32, "
    "4,500 steps.",
    quick="The frames are averaged down to 48. Batch 16, and a one-cycle schedule that peaks at 1e-3: 10 epochs, "
    "falling to 4 from 1,500 training clips.",
    assumptions=(
        "The front end, network and recipe follow the authors' code, which the ESResNet authors ran.",
        "That code is for ESC's clips of 5 s. We zero-pad a shorter waveform at its end, before the STFT. "
        "The padding then takes most of the scaled range, so a short schedule learns slowly on short clips.",
        "Weights start from torch's default initialisation. We report the last step.",
    ),
    departures=("The paper's figure shows gates made of linear layers. The code never calls them, and nor do we.",),
)
AUGMENTED_NOTES = replace(
    NOTES,
    summary="TFNet, whose batches cycle through mixup (alpha 0.2), no augmentation and SpecAugment.",
    assumptions=(
        *NOTES.assumptions,
        "Mixup draws one weight for a whole batch. SpecAugment zeroes two stripes narrower than 4 on each axis, drawn "
        "for each clip.",
    ),
)


def _estimate_cost(settings: TFNetSettings, task: Task, clip_count: int) -> Cost:
    megapixels = settings.batch * settings.frames * 40 / 1e6
    features = {f"tfnet {settings.frames}": 0.005}
    return settings.estimate_cost(
        clip_count,
        step_seconds=0.02,
        forward_seconds=0.00011 * settings.frames,
        feature_seconds=features,
        gigabytes=1 + 8 * megapixels,
    )


def _build_spec(method: str, notes: Notes) -> Spec:
    return Spec(
        method=f"reimplementations.tfnet.method:{method}",
        revision=2,
        loadable_revisions={1: {"pads_waveform": False}},
        profiles={"paper": PAPER, "quick": QUICK, "smoke": SMOKE},
        notes=notes,
        cost=_estimate_cost,
        keeps_weights=True,
    )


PLAIN = _build_spec("TFNetMethod", NOTES)
AUGMENTED = _build_spec("AugmentedTFNetMethod", AUGMENTED_NOTES)
