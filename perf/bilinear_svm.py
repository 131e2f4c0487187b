"""One fold of the bilinear SVM beside scikit-learn's `LinearSVC`: python -m perf.bilinear_svm

The deep features are synthetic, at the sizes of ESC-50 and UrbanSound8K under `paper`. Both solvers select C on the
same five inner folds. `LinearSVC` gets the coordinates in the span of the training vectors, which is its fastest input.
It is left out at UrbanSound8K's size.
"""

import resource
import warnings
from functools import partial

import numpy as np
import scipy.linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import LinearSVC

from benchmark.method import Task, Training
from perf.commands import measure_seconds
from reimplementations.bilinear.method import BilinearMethod, apply_kernel_map, apply_random_maclaurin
from reimplementations.bilinear.spec import BilinearSettings
from reimplementations.bilinear.svm import COSTS, INNER_FOLDS

FEATURE_SIZE = 4096
LATENT_SIZE = 64
MAX_REFERENCE_CLIP_COUNT = 2000


def generate_features(clip_count, class_count, clips_per_recording):
    """Return rectified features in which clips vary about their recording, and recordings about their class."""
    rng = np.random.default_rng(0)
    recordings = np.arange(clip_count) // clips_per_recording
    labels = recordings % class_count
    offsets = rng.standard_normal((3, clip_count, LATENT_SIZE))
    latents = 0.5 * offsets[0, labels] + offsets[1, recordings] + 0.5 * offsets[2]
    projection = rng.standard_normal((LATENT_SIZE, FEATURE_SIZE)) / LATENT_SIZE**0.5
    features = np.maximum(0, latents @ projection + rng.standard_normal(FEATURE_SIZE))
    return features.astype(np.float32), labels, recordings


def fit_reference(features, labels, recordings):
    vectors = apply_kernel_map(apply_random_maclaurin(features, features, BilinearSettings().dimensions, seed=0))
    _, coordinates = scipy.linalg.qr(vectors.T, mode="economic", overwrite_a=True)
    search = GridSearchCV(LinearSVC(dual=True, random_state=0), {"C": COSTS}, cv=GroupKFold(INNER_FOLDS))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        search.fit(coordinates.T, labels, groups=recordings)


def main():
    print("| Clips | Classes | Ours, s | Peak GB | `LinearSVC`, s | Ratio |")
    for clip_count, class_count, clips_per_recording in ((1600, 50, 1), (7900, 10, 7)):
        features, labels, recordings = generate_features(clip_count, class_count, clips_per_recording)
        method = BilinearMethod(Task(class_count, 1, 4), BilinearSettings(), {}, ("vgg16", "vgg16"))
        seconds = measure_seconds(partial(method.fit, {"vgg16": features}, labels, recordings, Training()))
        cells = [f"{seconds:.1f}", f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f}"]
        if clip_count <= MAX_REFERENCE_CLIP_COUNT:
            reference_seconds = measure_seconds(partial(fit_reference, features, labels, recordings))
            cells += [f"{reference_seconds:.1f}", f"{reference_seconds / seconds:.1f}"]
        print(f"| {clip_count:,} | {class_count} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
