"""Scoring predictions with `bench score`."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fixtures.format1.inputs import write_dataset
from samples import ROOT
from sklearn.model_selection import StratifiedKFold

from benchmark import api
from benchmark.errors import InputError
from benchmark.storage.store import ResultsStore

TRAINED_METHOD = """
from reimplementations.baselines.method import Memoriser
from reimplementations.features import MfccStatistics

class Net(Memoriser):
    def feature(self):
        return MfccStatistics(mfccs=13)
"""


@pytest.fixture
def predictions(table):
    frame = pd.read_csv(table)
    return pd.DataFrame({"clip": frame["path"], "prediction": frame["label"]})


@pytest.fixture
def leaky_predictions_path(predictions):
    """A file whose folds separate the two slices of every recording."""
    predictions.assign(fold=[1, 2] * 12).to_csv("p.csv", index=False)
    return "p.csv"


@pytest.mark.parametrize(
    ("transform", "expected_message"),
    [
        (lambda frame: frame[3:], "leaves out 3 test clips: r00_0.wav, r00_1.wav, r01_0.wav"),
        (lambda frame: pd.concat([frame, frame[:2]]), "2 clips twice"),
        (lambda frame: frame.replace("audio/r00_0.wav", "x.wav"), "1 clip that clips lacks: x.wav"),
        (lambda frame: frame.replace("hiss", "hum"), "12 predictions of unknown classes: hum"),
        (lambda frame: frame.assign(fold=["", *"1" * 23]), "no fold on line 2"),
        (lambda frame: frame.assign(fold=[1, 2] * 12), "not those of the official split"),
    ],
)
def test_invalid_predictions_are_rejected(table, predictions, expect_input_error, transform, expected_message):
    transform(predictions).to_csv("p.csv", index=False)
    message = expect_input_error("score", "p.csv", "--data", table, "--split", "official", "--name", "mine")
    assert expected_message in message


def test_predictions_without_a_split_are_rejected(table, predictions, expect_input_error):
    predictions.to_csv("p.csv", index=False)
    assert "The split of p.csv is unknown" in expect_input_error("score", "p.csv", "--data", table, "--name", "mine")


@pytest.mark.parametrize("name", [" ", "forest"])
def test_name_must_not_be_blank_or_an_installed_method(table, leaky_predictions_path, expect_input_error, name):
    assert "--name must be" in expect_input_error("score", leaky_predictions_path, "--data", table, "--name", name)


def test_output_reports_the_leaked_percentage(table, leaky_predictions_path, bench):
    output = bench("score", leaky_predictions_path, "--data", table, "--name", "mine").out
    assert "p.csv split: 100.0 % of test clips leak" in output


def test_output_labels_the_row_as_self_reported(table, leaky_predictions_path, bench):
    assert "self-reported" in bench("score", leaky_predictions_path, "--data", table, "--name", "mine").out


def test_files_with_equal_folds_share_one_split(table, predictions):
    for name in "ab":
        predictions.assign(fold=[1, 2] * 12).to_csv(f"{name}.csv", index=False)
        api.score(f"{name}.csv", table, name=name, source="clip")
    (comparison,) = api.report("out").selection.comparisons
    assert (len(comparison.splits), len(comparison.entries)) == (1, 2)


def test_stored_command_reproduces_the_run(table, leaky_predictions_path, bench):
    api.score(leaky_predictions_path, table, name="mine", source="clip")
    run = ResultsStore(Path("results")).load_runs()[0]
    bench(*shlex.split(run.command)[1:], "--results", "again")
    assert ResultsStore(Path("again")).get_run_path(run).exists()


def test_datasets_with_equal_names_are_distinguished_by_size(table, predictions):
    predictions.to_csv("p.csv", index=False)
    for source in (None, "clip"):
        api.score("p.csv", table, name="mine", split="official", source=source)
    expected_names = [f"clips [24 clips, 2 classes, {count} recordings]" for count in (12, 24)]
    assert api.report("out").table["dataset"].tolist() == expected_names


def test_rescoring_supersedes_earlier_predictions(table, predictions):
    for frame in (predictions, predictions.assign(prediction="hiss")):
        frame.to_csv("p.csv", index=False)
        api.score("p.csv", table, name="mine", split="official")
    assert api.report("out").table["accuracy"].tolist() == [50]


@pytest.mark.parametrize(
    ("metadata_path", "clip_column", "class_column", "leaked_count"),
    [("us8k/UrbanSound8K.csv", "slice_file_name", "classID", 152), ("esc/esc50.csv", "filename", "target", 9)],
)
def test_published_file_names_and_class_ids_need_no_audio(
    shared, metadata_path, clip_column, class_column, leaked_count
):
    table = pd.read_csv(shared / metadata_path)
    is_misclassified = np.arange(len(table)) % 4 == 0
    predicted = table[class_column].mask(is_misclassified, (table[class_column] + 1) % 10)
    pd.DataFrame({"clip": table[clip_column], "prediction": predicted, "fold": table["fold"]}).to_csv(
        "p.csv", index=False
    )
    (row,) = api.score("p.csv", name="mine").table.itertuples()
    assert (row.split, row.leaked_percent) == ("official", pytest.approx(100 * leaked_count / len(table)))
    assert row.accuracy == pytest.approx(100 * (predicted == table[class_column]).groupby(table["fold"]).mean().mean())
    assert row.ci_low < row.accuracy < row.ci_high


@pytest.fixture
def frame():
    """Metadata without audio, with correct predictions: 3 classes, 3 folds, 18 recordings of 2 clips."""
    recordings = np.arange(36) // 2
    labels = np.array(["owl", "bat", "frog"])[recordings % 3]
    paths = [f"clip{index:02}.wav" for index in range(36)]
    return pd.DataFrame({"path": paths, "label": labels, "source": recordings, "fold": recordings // 6 + 1})


@pytest.fixture
def correct(frame):
    return frame[["path", "label", "fold"]].rename(columns={"label": "prediction"})


@pytest.fixture
def esc_predictions():
    """Correct predictions for 5 folds of 4 clips with ESC-50's file names."""
    rows = [
        (f"{fold}-{900000 + 100 * fold + index}-A-{index % 2}.wav", ("dog", "rooster")[index % 2], fold)
        for fold in range(1, 6)
        for index in range(4)
    ]
    return pd.DataFrame(rows, columns=["filename", "prediction", "fold"])


def load_accuracies():
    """Return the accuracy of each stored run, by fold and seed."""
    runs = ResultsStore(Path("results")).load_runs()
    accuracies = {(run.fold, run.seed): np.mean(np.equal(run.labels, run.predictions)) for run in runs}
    assert len(accuracies) == len(runs)
    return accuracies


def test_a_custom_split_of_published_clips_is_not_named_official():
    paths = [f"{900000 + index // 4}-{(3, 8)[index // 4 % 2]}-0-{index % 4}.wav" for index in range(32)]
    clips = pd.DataFrame({"path": paths, "label": (["dog_bark"] * 4 + ["siren"] * 4) * 4})
    clips["split"] = ["train", "test", "train", "train"] * 8
    predictions = clips[1::4][["path", "label"]].rename(columns={"label": "prediction"})
    assert api.score(predictions, clips, name="mine", split="official").table["split"].tolist() == ["custom"]


def test_shuffled_folds_in_predictions_are_not_named_official(esc_predictions):
    shuffled = esc_predictions.assign(fold=np.roll(esc_predictions["fold"], 1))
    assert api.score(shuffled, name="mine", split="official").table["split"].tolist() == ["custom"]


@pytest.mark.parametrize("split", ["random", "grouped", "inferred", "no-overlap", Path("grouped")])
def test_a_drawn_split_is_rejected_without_folds_that_show_its_use(frame, correct, split):
    with pytest.raises(InputError, match="draws its own folds"):
        api.score(correct.drop(columns="fold"), frame, name="mine", split=split)
    assert load_accuracies() == {}


def test_a_drawn_split_is_rejected_with_other_folds(frame, correct):
    with pytest.raises(InputError, match="not those of the grouped split"):
        api.score(correct, frame, name="mine", split="grouped")


def test_a_drawn_split_is_accepted_with_its_folds(frame, correct):
    for fold, (_, test_rows) in enumerate(
        StratifiedKFold(3, shuffle=True, random_state=42).split(frame, frame["label"])
    ):
        correct.loc[test_rows, "fold"] = fold
    assert api.score(correct, frame, name="mine", split="random").table["split"].tolist() == ["random"]


@pytest.mark.slow
def test_predictions_do_not_hide_a_trained_method_of_the_same_name(table, predictions):
    Path("net.py").write_text(TRAINED_METHOD)
    api.run("net.py:Net", table, splits="official")
    api.score(predictions, table, name="Net", split="official")
    assert set(api.report("out").table["method"]) == {"Net", "Net (scored)"}


def test_some_folds_are_scored_on_the_split_of_the_data(frame, correct):
    (row,) = api.score(correct[correct["fold"] > 1], frame, name="mine").table.itertuples()
    assert (row.split, load_accuracies()) == ("official", {("2", 0): 1, ("3", 0): 1})


def test_part_of_an_unknown_split_is_rejected(frame, correct):
    with pytest.raises(InputError, match=r"leaves out 12 clips.*--split FILE"):
        api.score(correct[:24], frame.drop(columns="fold"), name="mine")


def test_several_files_are_joined(frame, correct, bench):
    frame.to_csv("clips.csv", index=False)
    for fold, rows in correct.groupby("fold"):
        rows.drop(columns="fold").to_csv(f"fold{fold}.csv", index=False)
    bench("score", "fold3.csv", "fold1.csv", "--data", "clips.csv", "--split", "official", "--name", "mine")
    assert load_accuracies() == {("1", 0): 1, ("3", 0): 1}


def test_each_seed_has_its_own_runs(frame, correct):
    seeds = pd.concat([correct.assign(seed=4), correct[:12].assign(seed=7, prediction="owl")])
    api.score(seeds, frame, name="mine")
    assert load_accuracies() == {("1", 4): 1, ("2", 4): 1, ("3", 4): 1, ("1", 7): 1 / 3}


def test_a_seed_that_lacks_a_clip_is_rejected(frame, correct):
    with pytest.raises(InputError, match="for seed 7, leaves out 1 test clip: clip00"):
        api.score([correct.assign(seed=4), correct[1:].assign(seed=7)], frame, name="mine")


def test_folds_that_depend_on_the_seed_are_rejected(frame, correct):
    with pytest.raises(InputError, match="depends on the seed"):
        api.score([correct.assign(seed=0), correct.assign(seed=1, fold=[1, 2] * 18)], frame, name="mine")


def test_a_score_replaces_only_the_same_fold_and_seed_and_says_so(frame, correct, caplog):
    api.score(correct, frame, name="mine")
    api.score(correct[:12], frame, name="mine", seed=1)
    assert "Replaced" not in caplog.text
    api.score(correct[12:24].assign(prediction="owl"), frame, name="mine")
    assert load_accuracies() == {("1", 0): 1, ("2", 0): 1 / 3, ("3", 0): 1, ("1", 1): 1}
    assert "Replaced the earlier predictions of mine for fold 2 (seed 0)." in caplog.text


def test_a_score_keeps_the_other_folds_of_predictions_in_format_1(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/format1/results", tmp_path / "results")
    table = write_dataset(tmp_path / "data")
    first_fold = pd.read_csv(table).query("fold == 1").rename(columns={"label": "prediction"})
    api.score(first_fold, table, name="Constant")
    (row,) = api.report("out").table.query("method == 'Constant'").itertuples()
    assert row.accuracy == pytest.approx((100 + 50 + 50) / 3)


def test_one_official_fold_without_data_is_noted_as_partial_and_not_audited(esc_predictions, bench):
    esc_predictions[-4:].drop(columns="fold").to_csv("fold5.csv", index=False)
    assert "1 of 5 folds" in bench("score", "fold5.csv", "--split", "official", "--name", "mine").out
    assert api.report("out").table["leaked_percent"].isna().all()


def test_official_folds_that_are_scored_separately_without_data_form_one_row(esc_predictions):
    for fold in (5, 1, 2, 4, 3):
        api.score(esc_predictions[esc_predictions["fold"] == fold], name="mine")
    api.score(esc_predictions[4:8].assign(prediction="dog"), name="mine")
    assert load_accuracies() == {("1", 0): 1, ("2", 0): 0.5, ("3", 0): 1, ("4", 0): 1, ("5", 0): 1}
    assert api.report("out").table[["accuracy", "leaked_percent"]].to_numpy().tolist() == [[90, 0]]


def test_urbansound_folds_are_identified_by_their_clips(shared):
    table = pd.read_csv(shared / "us8k/UrbanSound8K.csv").rename(columns={"classID": "prediction"})
    tables = [table[table["fold"] == fold][["slice_file_name", "prediction"]] for fold in (10, 3, 7)]
    api.score(tables[:2], name="mine", split="official")
    api.score(tables[2], name="mine", split="official")
    assert load_accuracies() == {("3", 0): 1, ("7", 0): 1, ("10", 0): 1}


@pytest.mark.parametrize("lists_training_clips", [False, True])
def test_only_the_test_subset_is_scored(frame, correct, lists_training_clips):
    subsets = np.where(frame["fold"] == 3, "test", "train")
    predictions = correct.drop(columns="fold").assign(split=subsets)
    predictions.loc[:23, "prediction"] = None
    if not lists_training_clips:
        predictions = predictions.dropna()
    api.score(predictions, frame.drop(columns="fold").assign(split=subsets), name="mine")
    assert load_accuracies() == {("test", 0): 1}


def test_train_and_test_define_the_split(frame, correct):
    clips = frame.drop(columns="fold")
    api.score(correct[24:].drop(columns="fold"), name="mine", train=clips[:24], test=clips[24:])
    assert load_accuracies() == {("test", 0): 1}


def test_output_of_split_is_a_split_for_score(frame, correct):
    folds = api.split(frame, folds=2)
    api.score(correct.drop(columns="fold")[folds["fold"] == 2], frame, name="mine", split=folds)
    assert load_accuracies() == {("2", 0): 1}


def test_a_misspelt_prediction_column_is_rejected(frame, correct):
    with pytest.raises(InputError, match="no non-empty column 'ensembel'"):
        api.score(correct.assign(ensemble="owl"), frame, name="mine", columns={"prediction": "ensembel"})


def test_segments_are_identified_by_their_times(frame):
    onsets = np.arange(36) % 2 * 5.0
    segments = frame.assign(path=frame["source"].map("night{}.wav".format), onset=onsets, offset=onsets + 2.5)
    folds = api.split(segments, folds=2)
    predictions = segments[["path", "onset", "offset"]].assign(prediction=segments["label"])
    api.score(predictions[::-1], segments, name="mine", split=folds)
    assert load_accuracies() == {("1", 0): 1, ("2", 0): 1}


def test_multi_label_data_is_rejected(frame, correct):
    with pytest.raises(InputError, match="multi-label"):
        api.score(correct, frame.assign(label="owl;bat"), name="mine", label_separator=";")


def make_probabilities(frame, header_format):
    """Return probabilities that are highest for the true class, except in the first 3 rows."""
    values = pd.get_dummies(frame["label"]) * 0.7 + 0.1
    values.iloc[:3] = [0.1, 0.8, 0.1]
    return frame[["path", "fold"]].join(values.rename(columns=header_format.format))


@pytest.mark.parametrize("header_format", ["{}", "prob_{}", "Logit {}"])
def test_the_most_probable_class_is_the_prediction(frame, header_format):
    api.score(make_probabilities(frame, header_format).assign(loss=9.5), frame, name="mine")
    assert load_accuracies() == {("1", 0): 9 / 12, ("2", 0): 1, ("3", 0): 1}


def test_probabilities_may_have_decimal_commas(frame):
    make_probabilities(frame, "{}").to_csv("p.csv", index=False, sep=";", decimal=",")
    api.score("p.csv", frame, name="mine")
    assert load_accuracies()["1", 0] == 9 / 12


@pytest.mark.parametrize(
    ("transform", "expected_message"),
    [
        (lambda table: table.drop(columns="bat"), "no probability column for bat"),
        (lambda table: table.assign(bat=None), "probability is not a number"),
        (lambda table: table.assign(bat=[np.nan, *table["bat"][1:]]), "probability is not a number"),
        (
            lambda table: table.assign(owl=table["owl"] / 3, bat=table["bat"] / 3, frog=table["frog"] / 3, rain=2 / 3),
            "36 predictions of unknown classes: rain",
        ),
    ],
)
def test_invalid_probabilities_are_rejected(frame, transform, expected_message):
    with pytest.raises(InputError, match=expected_message):
        api.score(transform(make_probabilities(frame, "{}")), frame, name="mine")


def test_the_label_column_defines_the_class_numbers_of_own_data(frame, correct):
    numbers = frame["label"].map({"owl": 0, "frog": 1, "bat": 2})
    api.score(correct.assign(label=numbers, prediction=[1.0, *numbers[1:]]), frame, name="mine")
    assert load_accuracies() == {("1", 0): 11 / 12, ("2", 0): 1, ("3", 0): 1}


def test_class_numbers_may_be_in_the_notation_of_savetxt(frame, correct):
    numbers = frame["label"].map({"owl": 0, "frog": 1, "bat": 12})
    api.score(correct.assign(label=numbers, prediction=numbers.map("{:.18e}".format)), frame, name="mine")
    assert set(load_accuracies().values()) == {1}


def test_probability_columns_may_be_numbered(frame):
    numbers = frame["label"].map({"owl": 0, "frog": 1, "bat": 2})
    probabilities = pd.get_dummies(numbers, prefix="p", dtype=float)
    api.score(frame[["path", "fold"]].assign(target=numbers).join(probabilities), frame, name="mine")
    assert set(load_accuracies().values()) == {1}


def test_class_numbers_of_own_data_are_never_guessed(frame, correct):
    with pytest.raises(InputError, match="add a column 'y_true'"):
        api.score(correct.assign(prediction=0), frame, name="mine")


@pytest.mark.parametrize("numbers", [{"owl": 0, "frog": 1, "bat": 1}, {"owl": 0, "frog": 1, "bat": None}])
def test_class_numbers_that_are_not_one_per_class_are_rejected(frame, correct, numbers):
    labels = frame["label"].map(numbers).fillna(pd.Series(np.arange(36) % 2 + 2))
    with pytest.raises(InputError, match="contradicts"):
        api.score(correct.assign(label=labels, prediction=labels), frame, name="mine")


def test_published_class_ids_that_the_label_column_contradicts_are_rejected():
    paths = [f"{900000 + index}-{(3, 8)[index % 2]}-0-0.wav" for index in range(8)]
    predictions = pd.DataFrame({"clip": paths, "fold": [1] * 4 + [2] * 4, "label": [8, 3] * 4, "pred": [8, 3] * 4})
    with pytest.raises(InputError, match="has the label 8, but is of the class dog_bark"):
        api.score(predictions, name="mine")


def test_positional_probability_columns_are_not_taken_for_numeric_class_names():
    clips = pd.DataFrame({"path": ["a.wav", "b.wav", "c.wav", "d.wav"], "label": [1, 2, 1, 2], "fold": [1, 1, 2, 2]})
    probabilities = clips[["path", "fold"]].assign(prob_0=0.1, prob_1=0.9)
    with pytest.raises(InputError, match="columns for 0, 1, but the classes are 1, 2"):
        api.score(probabilities, clips.assign(source=clips["path"]), name="mine")


def test_a_label_column_beside_probabilities_is_not_reported_as_unused(table, capfd):
    clips = pd.read_csv(table)[["path", "label", "fold"]]
    api.score(clips.join(pd.get_dummies(clips["label"], dtype=float)).assign(note="x"), table, name="mine")
    assert "are not used: note." in capfd.readouterr().err


def test_a_splitter_is_rejected_in_favor_of_a_fold_column(table, predictions):
    with pytest.raises(InputError, match=r"type StratifiedKFold is not accepted.*column 'fold'"):
        api.score(predictions, table, name="mine", split=StratifiedKFold(3))
