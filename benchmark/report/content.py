"""Assembling a report: one HTML page, and a set of files for each table and figure."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files

from benchmark.analysis.comparison import Comparison
from benchmark.analysis.selection import Selection
from benchmark.data.table import format_csv
from benchmark.report.comparability import describe_comparability
from benchmark.report.figures import RenderedFigure, render_gap_figure, render_slices_figure
from benchmark.report.headline import build_headline
from benchmark.report.labels import COLUMN_DEFINITIONS, get_table_title
from benchmark.report.methods import MethodView, build_method_views
from benchmark.report.renderers.csv import render_csv
from benchmark.report.renderers.html import render_template
from benchmark.report.renderers.latex import render_latex
from benchmark.report.renderers.markdown import render_markdown
from benchmark.report.split_styles import SPLIT_STYLES
from benchmark.report.tables.leakage import build_leakage_tables
from benchmark.report.tables.not_comparable import build_not_comparable_effects_table, build_not_comparable_table
from benchmark.report.tables.published import (
    OUR_HEADING_PREFIX,
    build_channels_table,
    build_comparison_table,
    build_pretrained_table,
)
from benchmark.report.tables.results import (
    build_column_table,
    build_failures_table,
    build_gap_table,
    build_results_frame,
    build_results_table,
    round_results_frame,
)
from benchmark.report.tables.table import Table
from benchmark.report.tables.verdicts import build_claims_table, build_effects_table

TABLE_RENDERERS = {"csv": render_csv, "md": render_markdown, "tex": render_latex}


@dataclass(frozen=True)
class ReportSection:
    """The figures and tables of one comparison."""

    comparison: Comparison
    gap_figure: RenderedFigure | None
    slices_figure: RenderedFigure | None
    result_tables: list[Table]
    column_table: Table
    leakage_tables: list[Table]
    method_views: list[MethodView]


def build_report_files(selection: Selection) -> dict[str, bytes]:
    """Render the report on `selection`, and return each file's content by its relative path."""
    headline = build_headline(selection)
    comparisons = sorted(selection.comparisons, key=lambda comparison: comparison is not headline.comparison)
    sections = [_build_section(comparison, selection) for comparison in comparisons]
    published_tables = _build_published_tables(selection.comparisons)
    failure_tables = [build_failures_table(selection.unfinished_attempts)] if selection.unfinished_attempts else []
    page = render_template(
        "report.html",
        headline=headline,
        comparability=describe_comparability(headline, comparisons),
        split_styles=SPLIT_STYLES,
        split_kinds={split.kind for comparison in comparisons for split in comparison.splits},
        column_definitions=COLUMN_DEFINITIONS,
        get_table_title=get_table_title,
        sections=sections,
        published_tables=published_tables,
        failure_tables=failure_tables,
        our_heading_prefix=OUR_HEADING_PREFIX,
        digest=selection.digest,
        version=version("escbench"),
    )
    texts = {
        "index.html": page,
        "references.bib": (files("data_manifests") / "references.bib").read_text("utf-8"),
        "digest.txt": f"{selection.digest}\n",
        "tables/results.csv": format_csv(round_results_frame(build_results_frame(selection))),
    }
    tables = [*published_tables, *failure_tables]
    for section in sections:
        tables += [*section.result_tables, section.column_table, *section.leakage_tables]
    for table in tables:
        for suffix, render_table in TABLE_RENDERERS.items():
            texts[f"tables/{table.name}.{suffix}"] = render_table(table)
    return {path: text.encode() for path, text in texts.items()} | _collect_figure_files(sections)


def _build_published_tables(comparisons: Sequence[Comparison]) -> list[Table]:
    tables = [
        build_comparison_table(comparisons),
        build_pretrained_table(),
        build_channels_table(comparisons),
        build_claims_table(comparisons),
        build_effects_table(comparisons),
        build_not_comparable_table(comparisons),
        build_not_comparable_effects_table(comparisons),
    ]
    return [table for table in tables if table.rows]


def _build_section(comparison: Comparison, selection: Selection) -> ReportSection:
    result_tables = [build_gap_table(comparison), build_results_table(comparison)]
    return ReportSection(
        comparison=comparison,
        gap_figure=render_gap_figure(comparison),
        slices_figure=render_slices_figure(comparison, selection),
        result_tables=[table for table in result_tables if table],
        column_table=build_column_table(comparison),
        leakage_tables=build_leakage_tables(comparison),
        method_views=build_method_views(comparison),
    )


def _collect_figure_files(sections: Sequence[ReportSection]) -> dict[str, bytes]:
    contents = {}
    for section in sections:
        for figure in (section.gap_figure, section.slices_figure):
            if figure:
                contents[f"figures/{figure.name}.pdf"] = figure.pdf
                contents[f"figures/{figure.name}.svg"] = figure.svg
    return contents
