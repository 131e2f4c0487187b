"""Selects a job's validation clips: the data's own subset, or else whole recordings among its training clips."""

import numpy as np
import pandas as pd

from benchmark.runner.job import Job


def select_training_and_validation_indices(job: Job, fraction: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the clips that `job` trains on, and of those that it validates on.

    Args:
        job: Supplies the split, the labels and the seed.
        fraction: The fraction of the training clips to hold out, if the split has no validation subset.

    Raises:
        ValueError: If no recording can be held out.
    """
    # No model can predict a class without training clips, so such clips could not tell two models apart.
    own_indices = job.validation_indices[np.isin(job.labels[job.validation_indices], job.train_classes)]
    if len(own_indices):
        return job.train_indices, own_indices
    train = job.train_indices
    is_validation = draw_validation_mask(job.labels[train], job.groups[train], fraction=fraction, seed=job.attempt.seed)
    return train[~is_validation], train[is_validation]


def draw_validation_mask(labels: np.ndarray, groups: np.ndarray, *, fraction: float, seed: int) -> np.ndarray:
    """Draw whole groups with about `fraction` of each class, and leave every class some training clips.

    Args:
        labels: The class of each training clip.
        groups: The group of each training clip.
        fraction: The fraction of each class to hold out.
        seed: The seed of the order in which groups are considered.

    Returns:
        Whether each clip is a validation clip.

    Raises:
        ValueError: If every group holds all the clips of some class.
    """
    # Renumbered by first appearance, so that the draw does not depend on the test clips.
    group_indices, _ = pd.factorize(groups)
    counts = pd.crosstab(group_indices, labels).to_numpy()
    totals = counts.sum(axis=0)
    target = fraction * totals
    held_out = np.zeros_like(totals)
    is_selected = np.zeros(len(counts), bool)
    order = np.random.default_rng(seed).permutation(len(counts))
    for group in order:
        extended = held_out + counts[group]
        if (extended < totals).all() and np.abs(extended - target).sum() < np.abs(held_out - target).sum():
            is_selected[group], held_out = True, extended
    # A class whose groups all exceed its target gets its smallest one.
    for group in sorted(order, key=lambda group: counts[group].sum()):
        extended = held_out + counts[group]
        if (extended < totals).all() and held_out[counts[group].argmax()] == 0:
            is_selected[group], held_out = True, extended
    if not is_selected.any():
        raise ValueError(
            "no validation subset can be drawn: each training recording holds all the clips of a class. "
            "Give one with --validation"
        )
    return is_selected[group_indices]
