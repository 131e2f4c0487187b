"""Matching pairs in real audio."""

from pathlib import Path

import pandas as pd

from benchmark import api


def test_real_overlaps_are_detected_from_anonymized_audio(real_audio):
    """This uses one fold of UrbanSound8K; perf/audit_peer.py uses three."""
    metadata = pd.read_csv(real_audio / "us8k-3fold/metadata/UrbanSound8K.csv")
    metadata = metadata.query("fold == 10").sample(frac=1, random_state=0)
    metadata.to_csv("metadata.csv", index=False)
    original_names = {}
    for index, (name, label) in enumerate(zip(metadata["slice_file_name"], metadata["class"], strict=True)):
        link = Path("anonymized", label, f"{index}.wav")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(real_audio / "us8k-3fold/audio/fold10" / name)
        original_names[link.name] = name

    audio_pairs = api.audit("anonymized").pairs
    detected = {frozenset((original_names[row.clip_a], original_names[row.clip_b])) for row in audio_pairs.itertuples()}
    metadata_pairs = api.audit("metadata.csv", "random").pairs
    expected = {frozenset((row.clip_a, row.clip_b)) for row in metadata_pairs.itertuples()}
    assert len(expected & detected) >= 0.99 * len(expected) > 300
    cross_recording_count = sum(len({name.split("-")[0] for name in pair}) > 1 for pair in detected)
    assert cross_recording_count <= 25
