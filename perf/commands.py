"""Time each command, and its Python call, on one data set: python -m perf.commands DATA [COPIES]

The cache starts empty. With COPIES, the data is first replicated into a synthetic set, each copy at a different speed.
The Python call runs after the command, with its modules loaded, so it is timed only for work that a second call
repeats. The reported peak memory is never below that of this script.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import soundfile

from benchmark import api
from benchmark.data.options import DatasetOptions
from benchmark.data.reader import read_dataset

BENCH = [sys.executable, "-c", "from benchmark.cli import main; main()"]


def write_replicated_dataset(clips, copy_count, output_directory):
    """Write `copy_count` copies of `clips` and their table to `output_directory`. Each copy is 3 % faster."""
    tables = []
    for copy_index in range(copy_count):
        output_paths = [output_directory / f"copy{copy_index}_{name}" for name in clips["name"]]
        for input_path, output_path in zip(clips["path"], output_paths, strict=True):
            samples, rate_hz = soundfile.read(input_path, dtype="int16")
            soundfile.write(output_path, samples, round(rate_hz * (1 + 0.03 * copy_index)))
        tables.append(clips[["label", "fold"]].assign(path=output_paths, source=f"{copy_index}_" + clips["recording"]))
    pd.concat(tables).to_csv(output_directory / "clips.csv", index=False)


def measure_seconds(function):
    """Call `function` and return its wall time."""
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def measure_command(label, arguments, api_call=None):
    """Print a table row: `label`, the wall time and peak memory of `bench arguments`, and the time of `api_call`."""
    start_time = time.perf_counter()
    process = subprocess.Popen([*BENCH, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, wait_status, usage = os.wait4(process.pid, 0)
    command_seconds = time.perf_counter() - start_time
    # These commands exit with 1 if they find a leak or an unofficial copy, and an inconclusive audit with 3.
    expected_exit_codes = (0, 1, 3) if arguments[0] in ("audit", "data") else (0,)
    assert os.waitstatus_to_exitcode(wait_status) in expected_exit_codes, arguments
    api_cell = f"{measure_seconds(api_call):.1f}" if api_call else ""
    print(f"| {label} | {command_seconds:.1f} | {usage.ru_maxrss / 1e6:.1f} | {api_cell} |", flush=True)


def measure_commands(data):
    """Print the table of timings for `data`, writing all outputs to the working directory."""
    clips = read_dataset(data, DatasetOptions()).clips
    clips[["name", "label", "fold"]].set_axis(["clip", "prediction", "fold"], axis=1).to_csv("p.csv", index=False)
    print(f"| {len(clips):,} clips | Command, s | Peak GB | Python, s |")
    measure_command("`--help`", ["--help"])
    measure_command("`data verify`, first", ["data", "verify", data])
    measure_command("`audit`, first", ["audit", data])
    measure_command("`audit`, again", ["audit", data], lambda: api.audit(data))
    measure_command("`split`", ["split", data, "--out", "folds.csv"], lambda: api.split(data))
    print(f"| `api.find_groups` | | | {measure_seconds(lambda: api.find_groups(data)):.1f} |")
    run_arguments = ["run", "--method", "memoriser", "--data", data]
    measure_command("`run` of `memoriser`, first", run_arguments)
    measure_command("`run`, again", run_arguments, lambda: api.run("memoriser", data))
    measure_command(
        "`score`", ["score", "p.csv", "--data", data, "--name", "p"], lambda: api.score("p.csv", data, name="p")
    )
    measure_command("`compare`", ["compare", "p", "memoriser"], lambda: api.compare("p", "memoriser"))
    measure_command("`table`", ["table", "--out", "table.tex"], lambda: api.table("table.tex"))
    measure_command("`report`", ["report", "--out", "out"], lambda: api.report("out"))
    measure_command("`check`", ["check", "--baseline", "base.json", "--update"], lambda: api.check("base.json"))
    measure_command("`list`", ["list"], api.load_catalog)

    smoke_arguments = ["run", "--method=tfnet", "--data", data, "--profile=smoke", "--split=official", "--fold=1"]
    measure_command("`run` of `tfnet` under `smoke`, first", [*smoke_arguments, "--keep-weights"])
    measure_command("the same with 20 more seeds", [*smoke_arguments, *(f"--seed={seed}" for seed in range(1, 21))])
    weights_path = str(next(Path("results").rglob("*.safetensors")))
    audio_paths = [str(path) for path in clips["path"][:500]]
    measure_command(
        "`predict`, 500 clips at most",
        ["predict", weights_path, *audio_paths],
        lambda: api.predict(weights_path, audio_paths),
    )


def main(data, copy_count="1"):
    if data != "demo":
        data = str(Path(data).absolute())
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ["BENCH_CACHE"] = f"{directory}/cache"
        if int(copy_count) > 1:
            audio_directory = Path(directory, "audio")
            audio_directory.mkdir()
            write_replicated_dataset(read_dataset(data, DatasetOptions()).clips, int(copy_count), audio_directory)
            data = str(audio_directory)
        measure_commands(data)


if __name__ == "__main__":
    main(*sys.argv[1:])
