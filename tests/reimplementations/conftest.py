from dataclasses import replace

import pytest

from benchmark.method import Task
from benchmark.methods.registry import resolve_method

DEFAULT_TASK = Task(classes=3, channels=1, clip_seconds=1)


@pytest.fixture(scope="session")
def build_method():
    """Build a built-in method from a profile's settings and some changes to them."""

    def build_from_profile(name, profile="paper", task=DEFAULT_TASK, weights=None, **changes):
        resolved = resolve_method(name)
        return resolved.build_method(task, vars(replace(resolved.spec.profiles[profile], **changes)), weights or {})

    return build_from_profile
