"""The audit's HTML page, on which a curator sees every leaked clip and listens to the evidence."""

import base64
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from benchmark.audit import review
from benchmark.audit.leaks import SplitLeaks
from benchmark.audit.result import AuditResult, get_clip_column
from benchmark.matching.pairs import DERIVED
from benchmark.report.audit_commands import list_next_steps, list_waive_commands
from benchmark.report.audit_excerpts import Excerpt, build_excerpt, get_clip_seconds
from benchmark.report.audit_paragraph import format_reviewer_paragraph
from benchmark.report.audit_summary import build_audit_tables, list_audit_notes
from benchmark.report.audit_verdict import format_verdict, list_remedies
from benchmark.report.renderers.html import render_template
from benchmark.splits import Split

MAX_PAIR_COUNT = 60
"""The limit for derived pairs, and for the other pairs."""
MAX_SEGMENT_SECONDS = 8
MAX_RECORDING_COUNT = 20
MAX_PLAYERS_PER_RECORDING = 4
RECORDING_EXCERPT_SECONDS = 4
PLAYER_SCRIPT = """
addEventListener("play", event => {
  for (const audio of document.querySelectorAll("audio")) if (audio !== event.target) audio.pause();
}, true);
"""
"""The page's only script, which its content security policy allows by hash. HTML alone cannot stop a player."""


@dataclass(frozen=True)
class ClipView:
    """A clip's name, its label and fold, and the excerpt that the page draws and plays."""

    name: str
    description: str
    excerpt: Excerpt


@dataclass(frozen=True)
class PairView:
    """A row of `AuditResult.pair_details`, the views of its two clips, and the commands that waive it."""

    pair: Any
    clips: Sequence[ClipView]
    waive_commands: Sequence[str]


@dataclass(frozen=True)
class RecordingView:
    """An inferred recording: the names of all its clips, and views of a few from different folds."""

    name: str
    clip_names: Sequence[str]
    clips: Sequence[ClipView]


def render_audit_page(result: AuditResult) -> str:
    """Render `result` as a self-contained HTML page. The audio is that of its first audited split's leaks."""
    leaks = result.audited_splits[0]
    builder = _ViewBuilder(result, leaks.split)
    pairs = review.select_cross_fold_pairs(result.pair_details.dropna(subset="seconds"), leaks.split)
    pairs = review.sort_pairs_for_review(pairs, result.matches.dataset)
    is_derived = pairs["kind"] == DERIVED
    recordings = review.select_inferred_recordings(leaks, result.matches)
    return render_template(
        "audit.html",
        dataset_name=result.matches.dataset.name,
        verdict=result.verdict,
        verdict_text=format_verdict(result),
        remedies=list_remedies(result),
        notes=list_audit_notes(result),
        tables=build_audit_tables(result),
        next_steps=list_next_steps(result),
        reviewer_paragraph=format_reviewer_paragraph(result),
        leaks_by_split={audited.split.name: _group_leaked_clips(result, audited) for audited in result.audited_splits},
        split_name=leaks.split.name,
        overlap_count=int((~is_derived).sum()),
        overlap_views=builder.build_pair_views(pairs[~is_derived]),
        derived_count=int(is_derived.sum()),
        derived_views=builder.build_pair_views(pairs[is_derived]),
        recording_count=len(recordings),
        recording_views=[builder.build_recording_view(clips) for clips in recordings[:MAX_RECORDING_COUNT]],
        max_segment_seconds=MAX_SEGMENT_SECONDS,
        player_script=PLAYER_SCRIPT,
        player_script_sha256=base64.b64encode(hashlib.sha256(PLAYER_SCRIPT.encode()).digest()).decode(),
    )


def _group_leaked_clips(result: AuditResult, leaks: SplitLeaks) -> list[tuple[str, dict[str, list[Any]]]]:
    """Return each recording's name and its leaked clips by fold, starting with the recording that has the most."""
    rows = leaks.list_leaked_clips()
    clip_indices, matching_indices = rows["clip"], rows["matching_clip"]
    rows = rows.assign(
        clip=result.clip_spellings[clip_indices],
        label=get_clip_column(result.matches.dataset, "label")[clip_indices],
        matching_clip=result.clip_spellings[matching_indices],
        matching_fold=review.get_fold_labels(leaks.split, len(result.clip_spellings))[matching_indices],
        recording=review.get_recording_names(result.matches)[clip_indices],
    )
    rows_by_recording: dict[str, dict[str, list[Any]]] = {name: {} for name in rows["recording"].value_counts().index}
    for row in rows.itertuples():
        fold_label = row.fold if leaks.split.has_subsets else f"fold {row.fold}"
        rows_by_recording[row.recording].setdefault(fold_label, []).append(row)
    return list(rows_by_recording.items())


class _ViewBuilder:
    """Builds the views of the clips of one audit under one split."""

    def __init__(self, result: AuditResult, split: Split) -> None:
        self._dataset = result.matches.dataset
        self._names = result.clip_spellings
        self._labels = get_clip_column(self._dataset, "label")
        self._recording_names = review.get_recording_names(result.matches)
        self._fold_labels = review.get_fold_labels(split, len(self._names))

    def build_pair_views(self, pairs: pd.DataFrame) -> list[PairView]:
        """Build the views of the first `MAX_PAIR_COUNT` rows of `pairs`."""
        return [self._build_pair_view(pair) for pair in pairs.head(MAX_PAIR_COUNT).itertuples()]

    def build_recording_view(self, clip_indices: np.ndarray) -> RecordingView:
        """Build the view of the recording that consists of `clip_indices`."""
        ranks_within_fold = pd.Series(clip_indices).groupby(self._fold_labels[clip_indices]).cumcount()
        clip_views = []
        for index in clip_indices[np.argsort(ranks_within_fold, kind="stable")][:MAX_PLAYERS_PER_RECORDING]:
            seconds = min(get_clip_seconds(self._dataset, index), RECORDING_EXCERPT_SECONDS)
            clip_views.append(self._build_clip_view(index, start_seconds=0, seconds=seconds))
        name = self._recording_names[clip_indices[0]]
        return RecordingView(name, clip_names=self._names[clip_indices].tolist(), clips=clip_views)

    def _build_pair_view(self, pair: Any) -> PairView:
        # Only the first part of a long segment plays. A derived segment, which may be reversed, is never that long.
        fraction = min(1, MAX_SEGMENT_SECONDS / pair.seconds)
        clip_views = [
            self._build_clip_view(pair.a, start_seconds=pair.start, seconds=fraction * pair.seconds),
            self._build_clip_view(pair.b, start_seconds=pair.start_b, seconds=fraction * pair.seconds_b),
        ]
        return PairView(pair, clip_views, waive_commands=list_waive_commands(self._names[pair.a], self._names[pair.b]))

    def _build_clip_view(self, index: int, *, start_seconds: float, seconds: float) -> ClipView:
        return ClipView(
            name=self._names[index],
            description=", ".join(filter(None, [self._labels[index], self._fold_labels[index]])),
            excerpt=build_excerpt(self._dataset, index, start_seconds=start_seconds, seconds=seconds),
        )
