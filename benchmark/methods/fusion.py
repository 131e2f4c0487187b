"""Fusions: methods that train nothing and combine the stored probabilities of their member methods."""

from collections.abc import Sequence
from pkgutil import resolve_name

lazy from numpy import ndarray

from benchmark.files import compute_digest
from benchmark.method import Cost, Fusion, Notes, Spec, Task, Weights
from benchmark.storage.records import MethodRecord

AnySpec = Spec | Fusion
"""What a method's entry point may be."""


def get_pretrained_weights(spec: AnySpec) -> tuple[Weights, ...]:
    """Return the pretrained weights that `spec` itself loads. A fusion loads none, though its members may."""
    if isinstance(spec, Fusion):
        return ()
    return spec.weights


def estimate_fusion_cost(task: Task, train_clip_count: int) -> Cost:
    """Return the cost of combining probabilities, which is negligible for any `task` and `train_clip_count`."""
    return Cost(fit=0.1)


def build_fusion_record(*, name: str, revision: str, notes: Notes, members: Sequence[MethodRecord]) -> MethodRecord:
    """Build the record that identifies a fusion in stored runs.

    Args:
        name: The fusion's name.
        revision: The revision of the fusion's own code.
        notes: The fusion's notes.
        members: The records of its members.

    Returns:
        A record whose revision also covers the members, and whose profiles are those common to all members.
    """
    members_digest = compute_digest(
        [(member.name, member.revision, member.settings, member.weights) for member in members]
    )
    if all(member.changes == members[0].changes for member in members):
        changes = dict(members[0].changes)
    else:
        changes = {f"{member.name}.{key}": value for member in members for key, value in member.changes.items()}
    profiles = tuple(
        profile for profile in members[0].profiles if all(profile in member.profiles for member in members)
    )
    return MethodRecord(
        name=name,
        revision=f"{revision}+{members_digest}",
        profiles=profiles,
        changes=changes,
        notes=notes,
        source_files={name: digest for member in members for name, digest in member.source_files.items()},
        named_files={name: digest for member in members for name, digest in member.named_files.items()},
    )


def combine_probabilities(spec: AnySpec, member_probabilities: Sequence[ndarray]) -> ndarray:
    """Apply the fusion `spec` to `member_probabilities`, one `(clip, class)` array per member, and return one."""
    assert isinstance(spec, Fusion)
    return resolve_name(spec.combine)(*member_probabilities)
