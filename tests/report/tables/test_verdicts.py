"""Each kind of verdict, as the claims and effects tables render it. The published figures are the papers'."""

import pytest

from benchmark.report.tables.verdicts import build_claims_table, build_effects_table

AUTO = {"changes": {"precision": "auto"}}
INFERRED = "; the source's split is only inferred"


def get_claim(frame, published):
    return frame[frame["Published"] == published].iloc[0]


def get_pretraining_effect(frame):
    return frame[(frame["Section"] == "ESC-50") & (frame["Difference"] == "esresnet − esresnet-scratch")].iloc[0]


@pytest.mark.parametrize(
    ("official", "random", "published", "expected"),
    [
        (76, 94, 74.04, "reproduced"),
        (71.8, 94, 74.04, "inconclusive"),
        (60, 74, 74.04, "ours is lower"),
        (60, 94, 74.04, "ours is lower"),
        (85, 94, 74.04, "ours is higher"),
        (74, 96, 94.00, "reproduced"),
        (74, 94, 95.20, f"reached only on the leaky split{INFERRED}"),
        (74, 99.5, 95.20, f"matches neither split{INFERRED}"),
        (74, 85, 95.20, f"ours is lower{INFERRED}"),
    ],
)
def test_verdict_on_an_accuracy(make_release_runs, render_frame, official, random, published, expected):
    runs = make_release_runs(official, "lmcnet"), make_release_runs(random, "lmcnet", "random")
    assert get_claim(render_frame(build_claims_table, *runs), published)["Verdict"] == expected


def test_leak_verdict_applies_to_an_unstated_split(make_release_runs, render_frame):
    runs = [
        make_release_runs(*score, release="ESC-10") for score in [(70, "bilinear-dd"), (86, "bilinear-dd", "random")]
    ]
    verdict = get_claim(render_frame(build_claims_table, *runs), 86.0)["Verdict"]
    assert verdict == "reached only on the leaky split; the source states no split; our weights differ"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"profile": "quick"}, "shortened training"),
        ({"profile": "smoke"}, "shortened training"),
        ({"differences": ("audio resampled",)}, "not the official data"),
        ({"split": "custom"}, "custom split, needs the official split"),
        ({"split": "random"}, "needs the official split"),
        ({"fold_count": 3}, "not 10 folds"),
        ({"fields": {"changes": {"epochs": 2}}}, "settings changed"),
    ],
)
def test_run_that_is_not_comparable_gives_its_reason_and_no_figure(make_release_runs, render_frame, options, expected):
    claim = get_claim(render_frame(build_claims_table, make_release_runs(74, "lmcnet", **options)), 74.04)
    assert claim["Verdict"] == f"not comparable: {expected}"
    assert claim.filter(like="Ours").isna().all()


def test_missing_folds_allow_no_verdict(make_release_runs, render_frame):
    frame = render_frame(build_claims_table, make_release_runs(74, "lmcnet")[:9])
    assert get_claim(frame, 74.04)["Verdict"] == "not comparable: folds missing"


def test_scored_predictions_are_not_our_reimplementation(make_release_runs, render_frame):
    frame = render_frame(build_claims_table, make_release_runs(74, "lmcnet", fields={"self_reported": True}))
    assert set(frame["Verdict"]) == {"not run"}


@pytest.mark.parametrize(("default", "auto", "expected"), [(60, 74, "ours is lower"), (74, 60, "reproduced")])
def test_default_settings_decide_whatever_the_scores(make_release_runs, render_frame, default, auto, expected):
    frame = render_frame(
        build_claims_table,
        make_release_runs(default, "lmcnet"),
        make_release_runs(auto, "lmcnet", fields=AUTO),
        make_release_runs(94, "lmcnet", "random", fields=AUTO),
    )
    assert get_claim(frame, 74.04)[["Ours, official", "Verdict"]].tolist() == [default, expected]


def test_verdict_from_another_precision_names_it(make_release_runs, render_frame):
    frame = render_frame(build_claims_table, make_release_runs(74, "lmcnet", fields=AUTO))
    assert get_claim(frame, 74.04)["Verdict"] == "reproduced; with precision=auto"


def test_best_epoch_is_shown_only_where_the_authors_select_on_the_test_fold(make_release_runs, render_frame):
    frame = render_frame(build_claims_table, make_release_runs(84, "esresnet"), make_release_runs(74, "lmcnet"))
    # Each sample curve peaks one point above its end.
    assert frame.dropna(subset="Ours, best epoch")[
        ["Method", "Ours, official", "Ours, best epoch"]
    ].values.tolist() == [["esresnet", 84, 85]]


@pytest.mark.parametrize(
    ("accuracy", "seed_count", "expected"),
    [
        (90, 3, "supported"),
        (70, 3, "contradicted"),
        (81.1, 3, "not distinguishable"),
        (90, 2, "inconclusive: fewer than 3 seeds"),
        (70, 1, "inconclusive: fewer than 3 seeds"),
    ],
)
def test_verdict_on_an_effect(make_release_runs, render_frame, accuracy, seed_count, expected):
    runs = [make_release_runs(81, "esresnet-scratch", release="ESC-50", seed=seed) for seed in range(3)]
    runs += [make_release_runs(accuracy, "esresnet", release="ESC-50", seed=seed) for seed in range(seed_count)]
    effect = get_pretraining_effect(render_frame(build_effects_table, *runs))
    assert effect[["Published", "Ours", "Verdict"]].tolist() == [9.65, pytest.approx(accuracy - 81), expected]


def test_default_settings_decide_an_effect(make_release_runs, render_frame):
    scores = [
        (85, "esresnet", None),
        (81, "esresnet-scratch", None),
        (95, "esresnet", AUTO),
        (70, "esresnet-scratch", AUTO),
    ]
    runs = [make_release_runs(score, name, release="ESC-50", fields=fields) for score, name, fields in scores]
    assert get_pretraining_effect(render_frame(build_effects_table, *runs))["Ours"] == 4


def test_effect_from_shortened_training_is_not_comparable(make_release_runs, render_frame):
    runs = [make_release_runs(80, name, release="ESC-50", profile="quick") for name in ("esresnet", "esresnet-scratch")]
    frame = render_frame(build_effects_table, *runs)
    assert get_pretraining_effect(frame)["Verdict"] == "not comparable: shortened training"
    assert "Ours" not in frame
