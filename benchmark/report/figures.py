"""The report's figures, rendered deterministically."""

import io
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from warnings import catch_warnings

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmark.analysis.comparison import Comparison, ComparisonEntry, Gap
from benchmark.analysis.selection import Selection
from benchmark.report.formatting import (
    build_file_stem,
    describe_invalid_reference,
    format_data_and_profile,
    format_signed,
)
from benchmark.report.split_styles import SPLIT_STYLES
from benchmark.storage.records import SplitRecord

TEXT_COLOR = "#1b1f24"
FAINT_COLOR = "#d5d9de"
CSS_VARIABLES = {TEXT_COLOR: "text", FAINT_COLOR: "faint"} | {
    style.color: f"split-{kind}" for kind, style in SPLIT_STYLES.items()
}
WIDTH_INCHES = 5.2
SLICE_ROW_COUNT = 3
STYLE = {
    "axes.edgecolor": TEXT_COLOR,
    "axes.labelcolor": TEXT_COLOR,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "grid.color": FAINT_COLOR,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "escbench",
    "text.color": TEXT_COLOR,
    "text.parse_math": False,
    "xtick.color": TEXT_COLOR,
    "ytick.color": TEXT_COLOR,
    "ytick.left": False,
}


@dataclass(frozen=True)
class RenderedFigure:
    """A figure as SVG and PDF. `name` is the stem of its files."""

    name: str
    caption: str
    svg: bytes
    pdf: bytes

    @property
    def inline_svg(self) -> str:
        """The SVG element for an HTML page, with the page's CSS variables as colors."""
        svg = "<svg" + self.svg.decode().partition("<svg")[2]
        for color, variable in CSS_VARIABLES.items():
            svg = svg.replace(f": {color}", f": var(--{variable})")
        return svg


def render_gap_figure(comparison: Comparison) -> RenderedFigure | None:
    """Plot each method of `comparison` on the reference and the random split. Return None if it has no gaps."""
    gaps = comparison.gaps
    if not gaps:
        return None
    caption = f"Each method on the {gaps[0].reference.split.name} and the random split."
    if not gaps[0].has_valid_reference:
        caption += f" The grey bar does not measure what shuffling adds: {describe_invalid_reference(gaps[0])}."
    elif any(map(_is_finding, gaps)):
        caption += " The grey bar, and the number beside it, is what shuffling alone adds."
    if any(gap.reference.interval or gap.random.interval for gap in gaps):
        caption += " Thin lines are 95 % intervals."
    if not all(gap.difference.interval for gap in gaps):
        caption += " A gap without an interval may be chance, and has no number."
    return _render_figure(
        comparison,
        kind="gap",
        caption=caption,
        height_inches=0.95 + 0.27 * len(gaps),
        plot=lambda figure: _plot_gaps(figure, gaps),
    )


def render_slices_figure(comparison: Comparison, selection: Selection) -> RenderedFigure | None:
    """Plot one recording's slices with their folds under both splits of a gap.

    Args:
        comparison: The comparison whose reference and random split are shown.
        selection: The source of the audits, which contain the slices.

    Returns:
        The figure, or None unless both splits have an audit with example slices.
    """
    if not comparison.gaps:
        return None
    gap = comparison.gaps[0]
    slices_by_split = {}
    for split in (gap.reference.split, gap.random.split):
        audit = selection.get_audit(comparison, split)
        if audit and audit.example:
            slices_by_split[split] = audit.example
    if len(slices_by_split) < 2:
        return None
    caption = (
        "Slices of one recording, and the fold of each. Coloured slices are in the first slice's fold. When that fold "
        "is tested, every grey slice is in the training set, including the audio that overlaps a coloured slice."
    )
    return _render_figure(
        comparison,
        kind="slices",
        caption=caption,
        height_inches=2.5,
        plot=lambda figure: _plot_slices(figure, slices_by_split),
    )


def _render_figure(
    comparison: Comparison, *, kind: str, caption: str, height_inches: float, plot: Callable[[Figure], None]
) -> RenderedFigure:
    """Call `plot` on a new figure, and add a footer that names the data, so that an exported copy keeps its caveats."""
    footer_lines = textwrap.wrap(format_data_and_profile(comparison), 104)
    svg, pdf = io.BytesIO(), io.BytesIO()
    # Matplotlib warns about glyphs that its font lacks, but browsers have them.
    with matplotlib.style.context(["default", STYLE]), catch_warnings(action="ignore", category=UserWarning):
        figure = Figure((WIDTH_INCHES, height_inches + 0.12 * len(footer_lines)), layout="constrained")
        plot(figure)
        figure.supxlabel("\n".join(footer_lines), fontsize=6.5)
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return RenderedFigure(build_file_stem(kind, comparison), caption, svg=svg.getvalue(), pdf=pdf.getvalue())


def _is_finding(gap: Gap) -> bool:
    return gap.has_valid_reference and gap.difference.interval is not None


def _plot_gaps(figure: Figure, gaps: Sequence[Gap]) -> None:
    axes = figure.subplots()
    positions = range(len(gaps))
    reference_accuracies = [gap.reference.accuracy.value for gap in gaps]
    random_accuracies = [gap.random.accuracy.value for gap in gaps]
    axes.hlines(positions, reference_accuracies, random_accuracies, color=FAINT_COLOR, linewidth=5)
    _plot_accuracies(axes, {index: gap.reference for index, gap in enumerate(gaps)})
    _plot_accuracies(axes, {index: gap.random for index, gap in enumerate(gaps)})
    if controls := {index: gap.control for index, gap in enumerate(gaps) if gap.control}:
        _plot_accuracies(axes, controls, with_intervals=False)
    axes.set_yticks(positions, [textwrap.shorten(gap.method.label, 60, placeholder="…")[:34] for gap in gaps])
    axes.set(xlabel="Accuracy, %", ylim=(len(gaps) - 0.5, -0.5), xlim=(None, min(100, axes.get_xlim()[1])))
    gap_axis = axes.secondary_yaxis("right")
    gap_axis.set_ticks(positions, [format_signed(gap.difference.value) if _is_finding(gap) else "" for gap in gaps])
    gap_axis.tick_params(length=0, pad=8)
    gap_axis.spines["right"].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, handletextpad=0.2)


def _plot_accuracies(axes: Axes, entries: Mapping[int, ComparisonEntry], *, with_intervals: bool = True) -> None:
    """Plot the accuracies of one split's `entries`, which are keyed by their line in the figure."""
    split = next(iter(entries.values())).split
    style = SPLIT_STYLES[split.kind]
    accuracies = [entry.accuracy.value for entry in entries.values()]
    marker_size = 5 if with_intervals else 3.5
    axes.plot(
        accuracies,
        list(entries),
        style.marker,
        color=style.color,
        markersize=marker_size,
        label=split.name,
        clip_on=False,
    )
    for index, entry in entries.items():
        if with_intervals and entry.interval:
            axes.plot(entry.interval, [index, index], color=style.color, linewidth=1.2)


def _plot_slices(figure: Figure, slices_by_split: Mapping[SplitRecord, Sequence[tuple[float, float, str]]]) -> None:
    for axes, (split, slices) in zip(figure.subplots(2, sharex=True), slices_by_split.items(), strict=True):
        _, _, test_fold = slices[0]
        for index, (start, end, fold) in enumerate(slices):
            y = -(index % SLICE_ROW_COUNT)
            color, alpha = (SPLIT_STYLES[split.kind].color, 0.45) if fold == test_fold else (FAINT_COLOR, 0.8)
            axes.barh(y, width=end - start, height=0.8, left=start, color=color, alpha=alpha, linewidth=0)
            axes.text((start + end) / 2, y, f"fold {fold}", ha="center", va="center", fontsize=8)
        axes.set_title(f"{split.name} split", loc="left", fontsize=9)
        axes.set_yticks([])
    axes.set_xlabel("Time in the recording, s")
