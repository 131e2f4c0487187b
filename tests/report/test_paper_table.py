"""`bench table`: its rows, its statistics, its published figures, and its size in a two-column article."""

import re
import subprocess
from pathlib import Path
from shutil import which

import pandas as pd
import pytest
from samples import SPECIAL_LABELS, store_runs

from benchmark import api
from benchmark.errors import InputError
from benchmark.storage.records import AuditRecord

ABLATION = "Net (dropout=0.0)"


@pytest.fixture
def store(make_release_runs):
    """On ESC-50: forest at 60, Net at 79, 80 and 81 with three seeds, and an ablation of Net at 60.1."""
    own = {"name": "esc50", "release": "ESC-50", "profile": "own"}
    return store_runs(
        "results",
        make_release_runs(60, "forest", name="esc50", release="ESC-50"),
        make_release_runs(95, "forest", "random", name="esc50", release="ESC-50"),
        *(make_release_runs(79 + seed, "Net", seed=seed, **own) for seed in range(3)),
        make_release_runs(60.1, "Net", fields={"changes": {"dropout": 0.0}}, **own),
    )


def get_cells(table):
    return {row[0]: list(row[1:]) for row in table.rows if len(row) > 1}


def test_command_writes_labels_deviations_bold_and_marks(store, bench):
    methods = ["--method", "forest=Forest", "--method", "Net=Ours", "--method", f"{ABLATION}=Net, p=0"]
    assert bench("table", "--out", "table.md", *methods, "--reference", "forest").status == 0
    assert "| Forest | 60.0 |\n| Ours | **80.0 ±1.0\\*** |\n| Net, p=0 | 60.1 |" in Path("table.md").read_text("utf-8")


def test_p_values_are_those_of_compare_with_holms_correction(store):
    api.table("table.csv", reference="forest")
    p_values = pd.read_csv("table.csv").set_index("Method")["ESC-50 p-value"]
    expected = [2 * api.compare("Net", "forest").p_value, api.compare(ABLATION, "forest").p_value]
    assert p_values[["Net", ABLATION]].tolist() == pytest.approx(expected, rel=0.01)


def test_shortened_training_is_marked_and_profiles_are_named(store, make_release_runs):
    store_runs("results", make_release_runs(70, "tfnet", name="esc50", release="ESC-50", profile="quick"))
    table = api.table("table.md", methods={"tfnet": "TFNet", "Net": "Ours"})
    assert get_cells(table)["TFNet"] == ["70.0†"]
    assert {"†\u00a0The quick profile (shortened training): TFNet.", "The own profile: Ours."} <= set(table.notes)


def test_published_figure_shares_the_column_of_official_results(store):
    table = api.table("table.md", methods="forest", published=["AST", "audioclip"])
    assert get_cells(table) == {"AST": ["95.6"], "AudioCLIP": ["97.15"], "forest": ["60.0"]}
    assert table.notes[-1].startswith("AudioCLIP (Guzhov et al. 2021b): protocol: not stated")


@pytest.mark.parametrize("options", [{"differences": ("audio resampled",)}, {"split": "custom"}, {"split": "random"}])
def test_published_figure_never_shares_a_column_with_another_protocol(make_release_runs, options):
    store_runs("results", make_release_runs(60, "forest", release="ESC-50", **options))
    assert get_cells(api.table("table.md", published="ast")) == {"AST": ["–", "95.6"], "forest": ["60.0", "–"]}


def test_leaking_self_reported_score_is_refused_beside_published_figures(make_release_runs):
    runs = make_release_runs(99, "Mine", "custom", release="ESC-50", profile="own", fields={"self_reported": True})
    counts = {"tested": 1000, "leaked": 960, "identical": None, "overlapping": None, "same_source": 960}
    audit = AuditRecord(
        data=runs[0].experiment.data.key, split="custom", revision=1, exposure=[1] * 1000, example=[], **counts
    )
    store_runs("results", runs).save_audit(audit)
    with pytest.raises(InputError, match="Mine is self-reported on a split of set that leaks"):
        api.table("table.md", published="ast")


def test_row_with_missing_folds_is_refused_by_name(store, make_release_runs):
    store_runs("results", make_release_runs(99, "lmcnet", name="esc50", release="ESC-50")[:4])
    assert "lmcnet" not in get_cells(api.table("table.md"))
    with pytest.raises(InputError, match="lmcnet has not completed the official split of esc50"):
        api.table("table.md", methods=["forest", "lmcnet"])


@pytest.mark.parametrize(
    "content",
    [
        "model,dataset,accuracy\nMine,esc50,91.25\n",
        "model,dataset,accuracy\nMine,esc50,9.125E+01\nMINE,ESC-10,95\n",
        "Results\n\nMethod;Data set;Accuracy (%)\nMine;ESC-50;91,25 %\n",
    ],
)
def test_published_file_adds_rows(store, content):
    Path("mine.csv").write_text(content)
    assert get_cells(api.table("table.md", methods="forest", published="mine.csv"))["Mine"] == ["91.25"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("model,dataset,accuracy\nMine,esc50,0.91\n", "accuracy '0.91' on line 2"),
        ("model,dataset,accuracy\nMine,esc50,910\n", "accuracy '910' on line 2"),
        ("model,dataset,accuracy\nMine,esc50,91\nMine,ESC-50,92\n", "again on line 3"),
        ("model,ESC-50\nMine,91\n", "needs the columns model, dataset and accuracy"),
    ],
)
def test_malformed_published_file_names_the_cause(store, expect_input_error, content, expected):
    Path("mine.csv").write_text(content)
    assert expected in expect_input_error("table", "--out", "table.md", "--published", "mine.csv")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--out", "table.pdf"], "must end in"),
        (["--out", "mine.csv", "--published", "mine.csv"], "is an input"),
        (["--out", "t.md", "--published", "beets"], "Did you mean 'beats'"),
        (["--out", "t.md", "--method", "forst"], "Did you mean 'forest'"),
        (["--out", "t.md", "--method", "Net=A", "--method", "forest=A"], "twice"),
        (["--out", "t.md", "--method", "Net", "--reference", "forest"], "is not a row"),
        (["--out", "t.md", "--split", "grouped"], "completed the grouped split"),
    ],
)
def test_bad_option_names_the_cause(store, expect_input_error, arguments, expected):
    Path("mine.csv").write_text("model,dataset,accuracy\nMine,esc50,91\n")
    assert expected in expect_input_error("table", *arguments)


@pytest.mark.skipif(not which("pdftohtml"), reason="needs Poppler")
@pytest.mark.parametrize("dataset_count", [1, 2, 3, 5])
def test_table_fits_one_column_with_no_text_under_7_points(make_release_runs, run_tex, dataset_count):
    releases = {"urbansound8k": "UrbanSound8K", "esc50": "ESC-50", "esc10": "ESC-10", "W" * 40: None, "my_birds": None}
    methods = {"forest": "paper", "hf:facebook/wav2vec2-base-960h": "paper", "esresnet-attention-scratch": "quick"}
    run_lists = [
        make_release_runs(
            60 + 15 * index + seed, method, profile=profile, seed=seed, name=name, release=release, metadata_digest=name
        )
        for name, release in list(releases.items())[:dataset_count]
        for index, (method, profile) in enumerate(methods.items())
        for seed in range(2)
    ]
    store_runs("results", *run_lists)
    titles = dict(zip(methods, [SPECIAL_LABELS[0], "", ""], strict=True))
    api.table("table.tex", methods=titles, reference="forest", published=["audioclip", "clap"])
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    Path("paper.tex").write_text(preamble + r"Text.\input{table}\end{document}")
    assert not re.findall("Overfull|too large", run_tex("pdflatex"))
    # Poppler rounds font sizes to integers, so they are read at twice their size.
    command = ["pdftohtml", "-xml", "-stdout", "-zoom", "2", "paper.pdf"]
    layout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "AudioCLIP" in layout
    assert min(int(size) for size in re.findall(r'<fontspec [^>]*size="(\d+)"', layout)) >= 2 * 7
