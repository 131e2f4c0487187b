"""The record of a fusion."""

from dataclasses import replace

import pytest

from benchmark.method import Notes
from benchmark.methods.fusion import build_fusion_record
from benchmark.storage.records import MethodRecord

FIRST = MethodRecord(name="a", revision="1", profiles=("paper", "quick"), changes={"epochs": 2}, notes=Notes(""))
SECOND = replace(FIRST, name="b")


def fuse_records(*members):
    return build_fusion_record(name="fused", revision="1", notes=Notes(""), members=members)


def test_profiles_are_those_common_to_all_members():
    assert fuse_records(FIRST, replace(SECOND, profiles=("quick", "smoke"))).profiles == ("quick",)


@pytest.mark.parametrize(
    ("second_changes", "expected_changes"),
    [({"epochs": 2}, {"epochs": 2}), ({"epochs": 3}, {"a.epochs": 2, "b.epochs": 3})],
)
def test_changes_are_prefixed_only_if_members_differ(second_changes, expected_changes):
    assert fuse_records(FIRST, replace(SECOND, changes=second_changes)).changes == expected_changes


@pytest.mark.parametrize("change", [{"revision": "2"}, {"settings": {"epochs": 9}}, {"weights": {"vgg16": "abc"}}])
def test_revision_covers_the_members(change):
    assert fuse_records(FIRST, replace(SECOND, **change)).revision != fuse_records(FIRST, SECOND).revision
