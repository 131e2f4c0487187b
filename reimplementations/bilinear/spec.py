"""The four compact bilinear methods: their settings, notes and cost."""

from dataclasses import dataclass, replace
from functools import partial

from benchmark.method import Cost, Notes, Spec, Task, Weights
from reimplementations.pretrained import RESNET50, VGG16, VGGM
from reimplementations.settings import validate_minimums

NETWORKS = {weights.name: weights for weights in (RESNET50, VGG16, VGGM)}
TITLES = {RESNET50: "ResNet-50", VGG16: "VGG-D", VGGM: "VGG-M"}
FORWARD_SECONDS = {RESNET50: 0.06, VGG16: 0.16, VGGM: 0.03}


@dataclass(frozen=True)
class BilinearSettings:
    pixels: int = 224
    dimensions: int = 8192

    def __post_init__(self) -> None:
        validate_minimums(self, pixels=64, dimensions=1)


NOTES = Notes(
    summary="",
    source="Demir, Sengur, Lu, Amiriparian, Cummins and Schuller, Compact Bilinear Deep Features for Environmental "
    "Sound Recognition",
    paper="A viridis spectrogram of 224 x 224 pixels (221 for VGG-M); Random Maclaurin pooling to 8,192 dimensions; "
    "signed square root and L2 normalisation; a homogeneous kernel map; a linear SVM, one class against the rest.",
    quick="The same on 128 x 128 pixels, with 4,096 dimensions.",
    assumptions=(
        "No code exists. The paper gives the window of 1024 and the overlap of 256 in milliseconds, which its FFT of "
        "1024 rules out. We take them as samples.",
        "The image is 10 log10(power spectral density + 2.2e-16), scaled by the clip's own range, with low "
        "frequencies at the bottom. The whole clip is resized into it.",
        "The paper's layers 36 and 16 are taken as the ReLU after VGG-D's second fully connected layer, and VGG-M's "
        "first fully connected layer.",
        "VGG-D has the ImageNet weights of `timm/vgg16.tv_in1k`. The paper used Oxford's.",
        "The paper gives no pooled size. 8,192 comes from Gao et al. 2016.",
        "The kernel map is scikit-learn's additive chi-squared map with two steps, on the magnitudes, with the signs "
        "restored.",
        "C runs from 1e-4 to 1e3 (the paper misprints the upper end). It is chosen by five-fold cross-validation "
        "inside the training clips, grouped by recording; ties go to the smaller.",
        "The solver stops when no training score changes by 1e-4. At the largest C, nearly equal clips with different "
        "labels can leave it short of the exact solution.",
        "The probabilities are the softmax of the SVM's scores.",
    ),
)


def _estimate_cost(settings: BilinearSettings, task: Task, clip_count: int, networks: tuple[Weights, ...]) -> Cost:
    area = (settings.pixels / 224) ** 2
    return Cost(
        fit=settings.dimensions * (5e-5 + 2e-7 * clip_count) + (1.5e-6 + 1e-8 * task.classes) * clip_count**2,
        gigabytes=1.5 + clip_count * (50 * settings.dimensions + 12 * clip_count) / 1e9,
        describe_clip={f"{n.name} {settings.pixels}": 0.02 + FORWARD_SECONDS[n] * area for n in networks},
    )


def _build_spec(first: Weights, second: Weights, remark: str = "") -> Spec:
    networks = tuple(dict.fromkeys((first, second)))
    summary = f"Compact bilinear pooling of frozen {TITLES[first]} and {TITLES[second]} features, and a linear SVM."
    return Spec(
        method="reimplementations.bilinear.method:BilinearMethod",
        revision=2,
        profiles={
            "paper": BilinearSettings(),
            "quick": BilinearSettings(128, 4096),
            "smoke": BilinearSettings(64, 512),
        },
        notes=replace(NOTES, summary=f"{summary} {remark}".strip()),
        cost=partial(_estimate_cost, networks=networks),
        arguments={"streams": (first.name, second.name)},
        weights=networks,
    )


DD = _build_spec(VGG16, VGG16)
RD = _build_spec(RESNET50, VGG16, "Ours: ResNet-50 replaces the paper's VGG-M.")
MM = _build_spec(VGGM, VGGM)
MD = _build_spec(VGGM, VGG16)
