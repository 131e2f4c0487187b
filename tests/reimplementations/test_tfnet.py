"""The parts of TFNet that the authors' reference outputs do not cover."""

import numpy as np
import pytest
import torch

from reimplementations.tfnet.method import apply_mixup, apply_spec_augment


def test_the_learning_rate_follows_the_authors_code(build_method):
    assert [build_method("tfnet").rate_factor(step, 0) for step in (99, 100, 250)] == pytest.approx([1, 0.9, 0.81])


def test_mixup_mixes_inputs_and_targets_alike():
    mixed, targets = apply_mixup(torch.eye(8)[:, None], torch.eye(8), np.random.default_rng(1))
    assert torch.equal(mixed[:, 0], targets)
    assert not torch.equal(targets, torch.eye(8))


def test_spec_augment_masks_at_most_six_steps_on_each_axis():
    masked = apply_spec_augment(torch.ones(200, 40, 250), np.random.default_rng(1)) == 0
    assert [int(masked.all(dim=axis).sum(dim=1).max()) for axis in (1, 2)] == [6, 6]


def test_a_short_clip_has_the_features_of_its_zero_padded_waveform(build_method):
    feature = build_method("tfnet").feature()
    clip = np.random.default_rng(0).uniform(-0.5, 0.5, (1, 44100)).astype(np.float32)
    np.testing.assert_array_equal(feature(clip), feature(np.pad(clip, [(0, 0), (0, 4 * 44100)])))
