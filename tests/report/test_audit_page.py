"""The HTML page of `bench audit --html`."""

from pathlib import Path

import pandas as pd
import pytest
from samples import SPECIAL_LABELS, write_recordings

from benchmark import api

GET_DURATION_SCRIPT = """
audio => new Promise(resolve => { audio.onloadedmetadata = () => resolve(audio.duration); audio.load() })
"""
PLAY_TWO_SCRIPT = """async () => {
  const [first, second] = document.querySelectorAll("audio");
  first.loop = second.loop = true;
  await first.play();
  await second.play();
  return [first.paused, second.paused];
}"""
PHONE_WIDTH = 390


@pytest.fixture
def page(browser):
    """A page at phone width, which must not log anything: a blocked script or request would."""
    page, messages = browser.new_page(viewport={"width": PHONE_WIDTH, "height": 800}), []
    page.on("console", lambda message: messages.append(message.text))
    yield page
    page.close()
    assert messages == []


def load_expanded_page(page):
    page.goto(Path("page.html").absolute().as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")


def test_labels_are_escaped_in_the_terminal_and_the_page(bench, page, tmp_path):
    table = write_recordings(tmp_path / "set", SPECIAL_LABELS, 3)
    assert "\x1b" not in bench("audit", table, "--split", "random", "--html", "page.html").out
    load_expanded_page(page)
    assert SPECIAL_LABELS[0] in page.inner_text("body")
    assert page.locator("body script").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH


def test_players_hold_only_the_shared_segment(table, page):
    api.audit(table, "random", html="page.html")
    load_expanded_page(page)
    assert page.locator("audio").count() == 2 * page.locator(".pair").count() > 0
    # The clips last 1.2 s and start 0.4 s apart.
    assert page.locator("audio").first.evaluate(GET_DURATION_SCRIPT) == pytest.approx(0.8, abs=0.15)


def test_starting_a_player_pauses_the_previous_one(table, page):
    api.audit(table, "random", html="page.html")
    load_expanded_page(page)
    page.click("h1")  # Browsers play audio only after a gesture.
    assert page.evaluate(PLAY_TWO_SCRIPT) == [True, False]


def test_every_leaked_clip_of_urbansound8k_is_listed_under_its_recording(shared, page):
    metadata = pd.read_csv(shared / "us8k/UrbanSound8K.csv")
    leaked = metadata[metadata.groupby("fsID")["fold"].transform("nunique") > 1]
    expected = {str(recording): set(rows["slice_file_name"]) for recording, rows in leaked.groupby("fsID")}
    api.audit(shared / "us8k/UrbanSound8K.csv", html="page.html")
    load_expanded_page(page)
    listed = {
        section.locator("summary b").inner_text(): set(section.locator("td:first-child").all_inner_texts())
        for section in page.locator(".recording").all()
    }
    assert listed == expected


def test_inferred_recordings_are_shown_for_review(table, page):
    api.audit(table, "random", source="auto", html="page.html")
    load_expanded_page(page)
    assert page.locator("#recordings ~ .pair audio").count() > 0
