"""The `bench predict` command."""

from pathlib import Path
from typing import Annotated

import typer

from benchmark import api
from benchmark.text import escape_control_characters, format_percent


def predict_command(
    network: Annotated[Path, typer.Argument(metavar="RUN", help="A path that bench run --keep-weights printed.")],
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...", help="Audio files, or directories of them.")],
    top: Annotated[int, typer.Option(min=1, metavar="N", help="The number of classes to print.")] = 3,
    method: Annotated[str | None, typer.Option(metavar="FILE.py:Name", help="The location of your own method.")] = None,
    device: Annotated[str | None, typer.Option(metavar="D", help="Default: CUDA if available.")] = None,
) -> None:
    """Print the most probable classes of audio files, one tab-separated line per file."""
    predictions = api.predict(network, audio, method=method, device=device)
    for clip, probabilities in predictions.iterrows():
        cells = [str(clip)]
        for label, probability in probabilities.nlargest(top).items():
            cells.append(f"{label} {format_percent(100 * probability)} %")
        print("\t".join(escape_control_characters(cell).replace("\n", " ") for cell in cells))
