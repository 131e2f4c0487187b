"""Infer which clips come from one recording, from the audio alone. docs/inferred-recordings.md has the method."""

from benchmark.matching.recordings.descriptor import RecordingDescriptor
from benchmark.matching.recordings.inference import infer_recordings

__all__ = ["REVISION", "RecordingDescriptor", "infer_recordings"]

REVISION = 4
"""Raise it whenever a change to the code or to coefficients.json could change an inferred recording."""
