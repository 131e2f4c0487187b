"""The report's page in a browser. `open_page` also checks for console messages, requests and horizontal overflow."""

from pathlib import Path

import pytest
from samples import SPECIAL_LABELS, make_runs_with_accuracy, store_runs

from benchmark import api


@pytest.mark.parametrize("color_scheme", ["light", "dark"])
def test_page_shows_all_sections_and_special_characters_as_text(report_directory, open_page, color_scheme):
    text = open_page(report_directory / "index.html", color_scheme).inner_text("body")
    for expected in (
        *SPECIAL_LABELS[:3],
        "2 of 5 folds",
        "clearly reverses",
        "not comparable",
        "Failed and unfinished",
    ):
        assert expected in text


def test_every_link_target_exists(report_directory, open_page):
    page = open_page(report_directory / "index.html")
    targets = page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))")
    assert targets
    for target in targets:
        assert page.locator(target).count() if target.startswith("#") else (report_directory / target).is_file()


def test_our_rows_are_highlighted(open_page):
    store_runs("results", make_runs_with_accuracy(90, "esresnet", release="ESC-50"))
    api.report("out")
    assert "esresnet\tours" in open_page(Path("out/index.html").absolute()).locator("tbody.ours").inner_text()


def test_first_screen_has_the_navigation_and_the_comparability(report_directory, open_page):
    page = open_page(report_directory / "index.html")
    assert "cannot be set against published ones" in page.inner_text("#comparability")
    for selector in ("nav", "#comparability"):
        box = page.locator(selector).first.bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]


def test_official_results_are_called_comparable(open_page):
    store_runs("results", make_runs_with_accuracy(90, "esresnet", release="ESC-50"))
    api.report("out")
    assert "official split can be set against" in open_page("out/index.html").inner_text("#comparability")


def test_every_table_and_method_has_a_heading_with_a_unique_anchor(report_directory, open_page):
    page = open_page(report_directory / "index.html")
    anchors = page.eval_on_selector_all("h2, h3, h4", "headings => headings.map(heading => heading.id)")
    table_names = {path.stem for path in report_directory.glob("tables/*.tex") if not path.stem.startswith("column-")}
    assert len(set(anchors) - {""}) == len(anchors)
    assert table_names <= set(anchors)
    assert page.locator("summary h4").count() == page.locator("details").count()


def test_each_split_has_one_color_of_its_own(report_directory, open_page):
    script = "lines => lines.map(line => [line.dataset.split, getComputedStyle(line).stroke])"
    pairs = set(map(tuple, open_page(report_directory / "index.html").eval_on_selector_all("[data-split]", script)))
    assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values())) == 3


def test_first_column_stays_while_a_table_scrolls(report_directory, open_page):
    container = open_page(report_directory / "index.html").locator("#comparison + figure .scroll")
    assert container.evaluate("element => { element.scrollLeft = 1000; return element.scrollLeft }") > 0
    assert container.locator("td").first.bounding_box()["x"] == container.bounding_box()["x"]


def test_print_includes_closed_method_panels(report_directory, open_page):
    page = open_page(report_directory / "index.html")
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = false)")
    page.emulate_media(media="print")
    assert page.locator("details pre").first.evaluate("element => element.checkVisibility()")
