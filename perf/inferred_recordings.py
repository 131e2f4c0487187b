r"""Accuracy on folds of inferred recordings, beside that on folds of the true recordings.

    python -m perf.inferred_recordings --urbansound8k us8k-3fold --esc ESC-50 \
        --mixed-formats UrbanSound8K/audio/fold1 --fsdd fsdd/recordings --method memoriser --seeds 10

UrbanSound8K is grouped by acoustic models fitted on ESC, and ESC by models fitted on UrbanSound8K. The spoken digits
use the shipped coefficients. Each accuracy is a mean over `--seeds` stratified splits into 5 folds, with its
standard error. Precision and recall are B-cubed: for each clip, the fraction of its inferred recording that shares its
true recording, and the converse. Low precision is over-merging, and low recall is under-merging.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmark.matching.recordings import RecordingDescriptor, infer_recordings
from benchmark.matching.recordings.clustering import join_groups
from benchmark.matching.recordings.model import Coefficients, load_coefficients
from perf.fit_inferred_recordings import (
    add_data_arguments,
    build_training_set,
    build_training_variants,
    fit_coefficients,
)
from perf.inferred_corpus import MEMORY, Corpus, compute_features, find_overlapping_pairs, read_formats
from reimplementations.baselines.spec import ForestSettings
from reimplementations.features import MfccStatistics

FOLD_COUNT = 5
ESC10_LABELS = (0, 1, 10, 11, 12, 20, 21, 38, 40, 41)
GROUPINGS = ("random", "overlaps", "true", "labelled", "unlabelled")


@dataclass(frozen=True)
class Case:
    name: str
    corpus: Corpus
    coefficients: Coefficients
    rows: np.ndarray | slice = slice(None)
    """The clips of `corpus` that are used."""


def build_cases(arguments: argparse.Namespace) -> Iterator[Case]:
    """Yield each data set with coefficients whose acoustic models were fitted on other data."""
    urbansound8k = Corpus.from_directory(arguments.urbansound8k, "urbansound8k")
    esc = Corpus.from_directory(arguments.esc, "esc")
    mixed_formats = Corpus.from_directory(arguments.mixed_formats, "urbansound8k")
    mixed_training_set = build_training_set(mixed_formats)
    fitted_on_esc = fit_coefficients([build_training_variants(esc)], mixed_training_set)
    fitted_on_urbansound8k = fit_coefficients([build_training_variants(urbansound8k)], mixed_training_set)
    first_rows = np.sort(np.unique(esc.recordings, return_index=True)[1])
    esc10_rows = first_rows[np.isin(esc.labels[first_rows], ESC10_LABELS)]
    yield Case("urbansound8k", urbansound8k, fitted_on_esc)
    yield Case("urbansound8k-1s", replace(urbansound8k, excerpt_seconds=1), fitted_on_esc)
    yield Case("esc50", esc, fitted_on_urbansound8k)
    yield Case("esc50-one-clip", esc, fitted_on_urbansound8k, first_rows)
    yield Case("esc10-one-clip", esc, fitted_on_urbansound8k, esc10_rows)
    yield Case("mixed-formats", mixed_formats, fitted_on_esc)
    yield Case("urbansound8k-8khz", replace(urbansound8k, simulated_rate_hz=8000), fitted_on_esc)
    yield Case("fsdd", Corpus.from_directory(arguments.fsdd, "fsdd"), load_coefficients())


def build_groups(case: Case, grouping: str) -> np.ndarray:
    """Return one group per clip of `case`, for one of `GROUPINGS`."""
    corpus = case.corpus
    rows = np.arange(len(corpus.paths))[case.rows]
    if grouping == "random":
        return np.arange(len(rows))
    if grouping == "true":
        return corpus.recordings[rows]
    pairs = find_overlapping_pairs(corpus)
    linked_pairs = np.searchsorted(rows, pairs[np.isin(pairs, rows).all(axis=1)])
    if grouping == "overlaps":
        return join_groups(np.arange(len(rows)), linked_pairs)
    return infer_recordings(
        compute_features(corpus, RecordingDescriptor())[rows],
        labels=corpus.labels[rows] if grouping == "labelled" else None,
        formats=read_formats([corpus.paths[row] for row in rows]),
        linked_pairs=linked_pairs,
        coefficients=case.coefficients,
    )


@MEMORY.cache
def measure_accuracy(method: str, features: np.ndarray, labels: np.ndarray, groups: np.ndarray, seed: int) -> float:
    """Return the cross-validated accuracy in percent of the baseline `method`, with its default settings."""
    if method == "forest":
        classifier = RandomForestClassifier(ForestSettings().trees, random_state=seed)
    else:
        classifier = KNeighborsClassifier(n_neighbors=1)
    splitter = StratifiedGroupKFold(FOLD_COUNT, shuffle=True, random_state=seed)
    pipeline = make_pipeline(StandardScaler(), classifier)
    return 100 * float(np.mean(cross_val_predict(pipeline, features, labels, groups=groups, cv=splitter) == labels))


def format_agreement(groups: np.ndarray, recordings: np.ndarray) -> str:
    """Return the group count, the percentage of clips in a group of several, and B-cubed precision and recall."""
    clips = pd.DataFrame({"group": groups, "recording": recordings})
    group_sizes, recording_sizes, shared_sizes = (
        clips.groupby(keys).transform("size") for keys in ("group", "recording", ["group", "recording"])
    )
    return (
        f"groups {len(set(groups)):4}  grouped clips {100 * (group_sizes > 1).mean():5.1f} %  "
        f"precision {(shared_sizes / group_sizes).mean():.2f}  recall {(shared_sizes / recording_sizes).mean():.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_arguments(parser)
    parser.add_argument("--fsdd", type=Path, required=True, metavar="DIRECTORY")
    parser.add_argument("--method", choices=["memoriser", "forest"], default="memoriser")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--cases", nargs="+", help="the names of the rows to measure; by default all")
    parser.add_argument("--groupings", nargs="+", choices=GROUPINGS, default=GROUPINGS)
    arguments = parser.parse_args()
    for case in build_cases(arguments):
        if arguments.cases and case.name not in arguments.cases:
            continue
        features = compute_features(case.corpus, MfccStatistics())[case.rows]
        labels = case.corpus.labels[case.rows]
        for grouping in arguments.groupings:
            groups = build_groups(case, grouping)
            accuracies = pd.Series(
                measure_accuracy(arguments.method, features, labels, groups, seed) for seed in range(arguments.seeds)
            )
            agreement = format_agreement(groups, case.corpus.recordings[case.rows])
            print(
                f"{case.name:18}{grouping:11}{accuracies.mean():5.1f} ± {accuracies.sem():.1f}  {agreement}", flush=True
            )


if __name__ == "__main__":
    main()
