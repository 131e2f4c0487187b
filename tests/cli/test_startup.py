"""The `bench` command in a new interpreter."""

import os
import subprocess

import pytest
from samples import BENCH, edit_table

PRINT_HEAVY_IMPORTS = (
    "import atexit, sys; atexit.register(lambda: print({'torch', 'pandas', 'numpy'} & sys.modules.keys())); "
)


@pytest.mark.parametrize(
    ("argument", "expected_text"), [("--help", "Usage"), ("list", "esresnet-attention-scratch-mono")]
)
def test_command_imports_no_heavy_library(argument, expected_text):
    command = [*BENCH[:-1], PRINT_HEAVY_IMPORTS + BENCH[-1], argument]
    stdout = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert expected_text in stdout
    assert stdout.endswith("set()\n")


def test_ascii_output_escapes_other_characters(table):
    edit_table(table, lambda frame: frame.replace("hiss", "鳥"))
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    command = [*BENCH, "audit", table, "--split", "random"]
    result = subprocess.run(command, env=environment, capture_output=True, check=False)
    assert rb"\u9ce5" in result.stdout
    assert b"Traceback" not in result.stderr
