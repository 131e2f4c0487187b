"""An option that takes one value, or one per key, refuses a second."""

import pytest


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run --method forest --set epochs=1 --set epochs=2", "--set takes one value for epochs"),
        ("audit x --column label=a --column label=b", "--column takes one value for label"),
        ("audit x --allow 1 --allow=2", "--allow takes one value"),
        ("report --out a --out b", "--out takes one value"),
        ("data verify x --source clip --source folder", "--source takes one value"),
    ],
)
def test_a_repeated_single_value_is_rejected(expect_input_error, command, cause):
    assert cause in expect_input_error(*command.split())
