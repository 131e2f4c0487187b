"""LMCNet, MCNet and TSCNN-DS: their settings, notes and cost."""

from dataclasses import replace

from benchmark.method import Fusion, Notes, Spec
from reimplementations.settings import EpochSettings

PAPER = EpochSettings(epochs=300, batch=32, rate=1e-3, weight_decay=1e-3)
QUICK = replace(PAPER, epochs=None, schedule="one-cycle", precision="auto")
SMOKE = replace(QUICK, epochs=4, batch=14, rate=3e-4, precision="float32")

SOURCE = (
    "Su, Zhang, Wang and Madani, Environment Sound Classification Using a Two-Stream CNN Based on Decision-Level Fusion"
)
LMC_NOTES = Notes(
    summary="A four-layer CNN on log-mel bands, chroma, spectral contrast and tonnetz.",
    source=SOURCE,
    paper="Mono, 22.05 kHz, 4 s; 85 rows by 41 frames. Adam at 1e-3 with weight decay 1e-3, batch 32, 300 epochs, no "
    "augmentation.",
    quick="The same input and network. A one-cycle schedule of 30 epochs, falling to 8 from 1,500 training clips.",
    assumptions=(
        "Su et al. published no code. The features, network and recipe follow the rebuild by the ESResNet authors.",
        "We report the last epoch.",
    ),
)
MC_NOTES = replace(
    LMC_NOTES,
    summary="LMCNet with MFCCs and their differences in place of the log-mel bands.",
    assumptions=(
        *LMC_NOTES.assumptions,
        "The 20 MFCCs are librosa's, of the 60 log-mel bands, and their differences are its deltas of width 9. Each "
        "set of 20 is mapped onto [-1, 1] on its own.",
        "No reference output exists to check this stream against.",
    ),
)


def _build_spec(cepstral: bool, notes: Notes) -> Spec:
    return Spec(
        method="reimplementations.tscnn.method:TSCNNStream",
        revision=1,
        profiles={"paper": PAPER, "quick": QUICK, "smoke": SMOKE},
        notes=notes,
        cost=lambda settings, task, clip_count: settings.estimate_cost(
            clip_count, step_seconds=0.04, forward_seconds=0.0016, feature_seconds={f"tscnn {cepstral}": 0.007}
        ),
        arguments={"cepstral": cepstral},
        keeps_weights=True,
    )


LMCNET = _build_spec(cepstral=False, notes=LMC_NOTES)
MCNET = _build_spec(cepstral=True, notes=MC_NOTES)
TSCNN_DS = Fusion(
    members=("lmcnet", "mcnet"),
    combine="reimplementations.tscnn.fusion:combine_by_dempster",
    revision=1,
    notes=Notes(
        summary="LMCNet and MCNet, fused by Dempster's rule.",
        source=SOURCE,
        paper="The normalised product of the probabilities that `lmcnet` and `mcnet` stored for the same fold and "
        "seed. Nothing is trained again.",
        quick="The same, on their `quick` runs.",
        assumptions=(
            "Each softmax output is taken as a mass function on single classes.",
            "Where the streams conflict totally, the rule is undefined, and we take their mean.",
            "No reference output exists to check the fusion against.",
        ),
    ),
)
