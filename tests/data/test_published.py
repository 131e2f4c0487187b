"""data_manifests/published.toml against the tables of the papers, by row and column."""

import re
from importlib.resources import files

import pytest

from benchmark.data.published import load_published_results

ACCURACY_PATTERN = re.compile(r"\d\d\.\d+")


@pytest.fixture
def read_paper_rows(shared):
    """Return the cells of each tab-separated line of a paper that has `cell_count` cells."""

    def read_rows(file_name, cell_count):
        lines = (shared.parent / "papers" / file_name).read_text("utf-8").splitlines()
        return [cells for line in lines if len(cells := line.split("\t")) == cell_count]

    return read_rows


def parse_accuracies(columns, cells):
    matches = {column: ACCURACY_PATTERN.search(cell) for column, cell in zip(columns, cells, strict=True)}
    return {column: match[0] for column, match in matches.items() if match}


def get_results(listed_by):
    return [result for result in load_published_results().results if result.listed_by == listed_by]


def test_figures_match_table_1_of_guzhov_et_al(read_paper_rows):
    expected = []
    for _, model, _, _, *cells in read_paper_rows("esresnet.txt", cell_count=8):
        if model.startswith("ESResNet"):
            architecture = model
        if accuracies := parse_accuracies(["esc10", "esc50", "urbansound8k", "unofficial"], cells):
            if model.startswith(("from scratch", "ImageNet")):
                expected.append((f"{architecture}, {model.removesuffix(' pre-trained')}", accuracies))
            else:
                # The manifest spells out abbreviations, so other names are compared by their first word.
                expected.append((model.split()[0], accuracies))
    actual = [
        (result.model if result.group == "ESResNet" else re.split("[ ,]", result.model)[0], result.figures)
        for result in get_results("guzhov2020")
        if result.group != "Mono"
    ]
    assert actual == expected


def test_figures_match_table_2_of_guzhov_et_al(read_paper_rows):
    rows = [cells for cells in read_paper_rows("esresnet.txt", cell_count=5) if cells[1] in ("No", "Yes")]
    methods = ["esresnet-scratch", "esresnet", "esresnet-attention-scratch", "esresnet-attention"]
    published = load_published_results()
    actual = [
        [published.get_accuracy(f"{method}-mono", "urbansound8k"), published.get_accuracy(method, "urbansound8k")]
        for method in methods
    ]
    assert actual == [cells[2:4] for cells in rows]


def test_figures_match_the_tables_of_demir_et_al(read_paper_rows):
    paper_rows = {
        model: parse_accuracies(["esc10", "esc50"], cells)
        for model, *cells in read_paper_rows("compact-bilinear.txt", cell_count=3)
    }
    assert {result.model: result.figures for result in get_results("demir2018")} == {
        "Bilinear VGG-M and VGG-M": paper_rows["VGG-M & VGG-M"],
        "Bilinear VGG-D and VGG-D": paper_rows["VGG-D & VGG-D"],
        "Bilinear VGG-M and VGG-D": paper_rows["VGG-M & VGG-D"],
        "Piczak-CNN": paper_rows["CNN (Piczak) [6]"],
        "SoundNet": paper_rows["SoundNet [8]"],
    }


def test_every_baseline_has_a_unique_name_and_a_reference():
    published = load_published_results()
    baselines = published.list_baselines()
    keys = re.findall(r"@\w+\{(\w+),", (files("data_manifests") / "references.bib").read_text("utf-8"))
    assert len({baseline.name for baseline in baselines}) == len(baselines)
    assert {baseline.source for baseline in baselines} <= set(keys) & published.authors.keys()
