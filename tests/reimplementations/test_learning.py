"""Each built-in network learns an easy synthetic task. The `-mono` variants use the same networks."""

import numpy as np
import pytest
from samples import make_noise

from benchmark.method import Task, Training
from benchmark.methods.registry import resolve_method

TRAINING_CLIP_COUNT, TEST_CLIP_COUNT = 16, 24
# Guessing reaches 20 of 24 with a probability under 0.001.
MIN_CORRECT_COUNT = 20


def assert_learns(method):
    labels = np.arange(TRAINING_CLIP_COUNT + TEST_CLIP_COUNT) % 2
    ((name, feature),) = method.features().items()
    clips = [
        feature(
            make_noise(seed, method.task.clip_seconds, low_pass=label, rate_hz=feature.rate_hz)[None].astype(np.float32)
        )
        for seed, label in enumerate(labels)
    ]
    training_labels, test_labels = np.split(labels, [TRAINING_CLIP_COUNT])
    model = method.fit({name: clips[:TRAINING_CLIP_COUNT]}, training_labels, np.arange(TRAINING_CLIP_COUNT), Training())
    predictions = model.predict({name: clips[TRAINING_CLIP_COUNT:]}).argmax(axis=1)
    assert (predictions == test_labels).sum() >= MIN_CORRECT_COUNT


@pytest.mark.slow
@pytest.mark.parametrize("name", ["esresnet", "esresnet-attention"])
def test_pretrained_esresnet_learns_above_chance(name, build_method, imagenet):
    assert_learns(build_method(name, "smoke", Task(2, 1, 1), imagenet, epochs=15, batch=16))


@pytest.mark.slow
@pytest.mark.parametrize("name", ["esresnet-scratch", "esresnet-attention-scratch", "lmcnet", "mcnet"])
def test_a_network_with_random_initial_weights_learns_above_chance(name, build_method):
    rate = resolve_method(name).spec.profiles["paper"].rate
    assert_learns(build_method(name, "smoke", Task(2, 1, 1), epochs=15, batch=16, rate=rate))


@pytest.mark.parametrize("name", ["tfnet", "tfnet-aug"])
def test_tfnet_learns_above_chance(name, build_method):
    # The clips fill TFNet's 5 s input. Padding would take most of the features' range, and need many more steps.
    assert_learns(build_method(name, "smoke", Task(2, 1, 5), steps=15, batch=16))
