"""The inputs that the scripts in ../shared/cases generate give the results that those scripts state."""

import json
import runpy
from pathlib import Path

import pytest

DRY_RUN = "run --method forest --data case --dry-run"
SCORE = "--name Mine --results results --split"
DCASE = "case --column label=scene_label --column source=identifier"

# Case name: the arguments of `bench audit`, and the expected counts of the data set and of its first split.
AUDIT_CASES = {
    "ast-json": ("--train case/train_data.json --test case/eval_data.json", {"clips": 18, "test_clips": 6}),
    "audiofolder-split-in-paths": ("case", {"clips": 18, "test_clips": 6}),
    "dcase-split-tables": (
        f"{DCASE} --train case/evaluation_setup/fold1_train.csv --test case/evaluation_setup/fold1_evaluate.csv",
        {"test_clips": 6, "verdict": "clean"},
    ),
    "flac-unknown-length": ("case", {"clips": 13}),
    "headerless-path-lists": ("--train case/train_list.txt --test case/test_list.txt", {"test_clips": 8, "leaked": 8}),
    "kaldi-data-directory": ("case/data/train/wav.scp", {"clips": 12}),
    "m4a-aac": ("case", {"clips": 14}),
    "mp3-vbr-without-xing": ("case", {"test_clips": 6, "overlapping": 1, "verdict": "leak"}),
    "parquet-embedded-audio": ("case", {"clips": 12}),
    "raven-selection-table": ("case/selections.txt", {"clips": 15, "recording_origin": "metadata"}),
    "speech-commands-lists": (
        "case --source ^(.*)_nohash --validation case/validation_list.txt --test case/testing_list.txt",
        {"test_clips": 4, "leaked": 0},
    ),
    "table-in-sibling-directory": (
        "case/Set.ground_truth/dev.csv --audio-directory case",
        {"clips": 12, "unsearched_clip_count": 0},
    ),
    "train-test-tables": ("case", {"test_clips": 6, "identical": 1}),
    "urbansound-table-without-class": ("case --column label=classID", {"pairs": 12}),
    "wav-data-size-too-small": ("case", {"test_clips": 6, "overlapping": 1}),
}
# Case name, command, expected exit status, expected text in the output.
COMMAND_CASES = [
    ("augmented-copy-directory", DRY_RUN, 0, "2 classes (doorbell, kettle)"),
    ("custom-split-called-official", f"score case/predictions.csv --data case/clips.csv {SCORE} official", 0, "custom"),
    ("dcase-split-tables", f"audit {DCASE}", 2, "evaluation_setup"),
    ("fold-names-as-labels", DRY_RUN, 2, "class ID"),
    ("multi-label-column", f"{DRY_RUN} --column label=labels --split random", 2, "--label-separator"),
    ("multi-label-column", "split case --column label=labels --label-separator , --out folds.csv", 0, "folds.csv"),
    ("score-probability-columns", f"score case/probabilities.csv {SCORE} official", 0, "100.0"),
    ("score-single-fold", f"score case/fold5.csv {SCORE} official", 0, "1 of 5 folds"),
    ("score-single-fold", f"score case/fold5.csv {SCORE} grouped", 2, "grouped"),
]


@pytest.fixture
def case_directory(shared):
    return shared.parent / "cases"


def create_case(case_directory, name):
    runpy.run_path(str(case_directory / f"{name}.py"))["create_case"](Path("case"))


def test_every_script_has_an_expected_result(case_directory):
    assert {path.stem for path in case_directory.glob("*.py")} == {*AUDIT_CASES, *(case[0] for case in COMMAND_CASES)}


@pytest.mark.parametrize("name", AUDIT_CASES)
def test_the_audit_gives_the_expected_counts(case_directory, bench, name):
    arguments, expected = AUDIT_CASES[name]
    create_case(case_directory, name)
    result = bench("audit", *arguments.split(), "--json")
    assert result.out, result.err
    summary = json.loads(result.out)
    actual = next(iter(summary["splits"].values())) | summary
    assert {key: actual[key] for key in expected} == expected


@pytest.mark.parametrize(("name", "command", "expected_status", "expected_text"), COMMAND_CASES)
def test_the_command_gives_the_expected_output(case_directory, bench, name, command, expected_status, expected_text):
    create_case(case_directory, name)
    result = bench(*command.split())
    assert result.status == expected_status, result.err
    assert expected_text in result.out + result.err
