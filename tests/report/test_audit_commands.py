"""The commands that an audit prints, run in a shell as a user would."""

import shlex
import subprocess

import pandas as pd
import pytest
from samples import make_noise, write_audio


@pytest.fixture
def printed_commands(bench):
    """Audit data in which one clip with a special name is in two folds, and return the commands in the output."""
    names = ['it\'s $(a), "b".wav', "=copy.wav", "c.wav", "d.wav", "e.wav", "f.wav"]
    for seed, name in zip([0, 0, 1, 2, 3, 4], names, strict=True):
        write_audio(f"my data/{name}", make_noise(seed))
    columns = {"path": names, "label": list("aaabbb"), "fold": [1, 2] * 3, "take": range(6)}
    pd.DataFrame(columns).to_csv("my data/clips.csv", index=False)
    result = bench("audit", "my data/clips.csv", "--column", "source=take")
    assert result.status == 1
    return [line.strip() for line in result.out.splitlines() if line.startswith(("  test", "  printf", "  bench"))]


def test_printed_commands_waive_the_pair(printed_commands, bench):
    *shell_commands, audit_command, _ = printed_commands
    subprocess.run("\n".join(shell_commands), shell=True, check=True)
    assert bench(*shlex.split(audit_command)[1:]).status == 0


def test_printed_command_writes_a_clean_split(printed_commands, bench):
    arguments = shlex.split(printed_commands[-1])[2:]
    bench("split", *arguments)
    assert bench("audit", *arguments[:-2], "--split", arguments[-1]).status == 0
