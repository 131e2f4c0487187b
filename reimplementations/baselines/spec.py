"""`memoriser` and `forest`: their settings, notes and cost."""

from dataclasses import dataclass

from benchmark.method import PROFILES, Cost, Notes, Spec
from reimplementations.settings import validate_minimums

MFCC_SECONDS = {"mfcc statistics": 0.005}


@dataclass(frozen=True)
class MfccSettings:
    mfccs: int = 25

    def __post_init__(self) -> None:
        validate_minimums(self, mfccs=1)


@dataclass(frozen=True)
class ForestSettings(MfccSettings):
    trees: int = 500

    def __post_init__(self) -> None:
        super().__post_init__()
        validate_minimums(self, trees=1)


FEATURES = "The mean and deviation of 25 MFCCs at 22.05 kHz, standardised by the training clips."

MEMORISER = Spec(
    method="reimplementations.baselines.method:Memoriser",
    revision=1,
    profiles=dict.fromkeys(PROFILES, MfccSettings()),
    notes=Notes(
        summary="The nearest training clip by MFCC statistics. It scores high only by recognising recordings, so it "
        "gauges a split's leak.",
        paper=f"{FEATURES} One nearest neighbour.",
        quick="The same.",
    ),
    cost=lambda settings, task, clip_count: Cost(fit=0.0002 * clip_count, describe_clip=MFCC_SECONDS),
)
FOREST = Spec(
    method="reimplementations.baselines.method:Forest",
    revision=1,
    profiles={"paper": ForestSettings(), "quick": ForestSettings(), "smoke": ForestSettings(trees=50)},
    notes=Notes(summary="A random forest on MFCC statistics.", paper=f"{FEATURES} 500 trees.", quick="The same."),
    cost=lambda settings, task, clip_count: Cost(
        fit=settings.trees * (0.002 + 3e-6 * clip_count), describe_clip=MFCC_SECONDS
    ),
)
