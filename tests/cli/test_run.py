"""The arguments of `bench run`."""

from pathlib import Path

import pytest

from benchmark.storage.store import ResultsStore


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["--method", "esresnt"], "Did you mean 'esresnet'"),
        (["--method", "lmcnet", "--set", "epoch=1"], "Did you mean 'epochs'"),
        (["--method", "forest", "--set", "epochs=1"], "Unknown setting"),
        (["--method", "lmcnet", "--set", "epochs=0"], "at least 1"),
        (["--method", "lmcnet", "--set", "epochs=few"], "not a valid value for epochs"),
        (["--method", "lmcnet", "--profile", "quik"], "Did you mean 'quick'"),
        (["--method", "lmcnet", "--split", "oficial"], "Did you mean 'official'"),
        (["--method", "lmcnet", "--fold", "7"], "no fold 7"),
        (["--method", "lmcnet", "--device", "gpu"], "no device 'gpu'"),
        (["--method", "lmcnet", "--dryrun"], "dry"),
        (["--method", "forest", "--method", "bilinear-dd", "--keep-weights"], "cannot save forest, bilinear-dd"),
        (["--method", "bilinear-mm", "--weights", "vggm=wrong.pth"], "whose SHA-256 begins 786f2434"),
    ],
)
def test_invalid_argument_is_rejected_before_training(table, expect_input_error, arguments, expected_message):
    Path("wrong.pth").write_text("not the VGG-M weights")
    assert expected_message in expect_input_error("run", "--data", table, *arguments)
    assert ResultsStore(Path("results")).load_runs() == []
