"""Progress on standard error: bars in a terminal, a periodic log line elsewhere. Both follow the logger's level."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from benchmark.log import console, logger
from benchmark.text import escape_control_characters

LOG_INTERVAL_SECONDS = 30
MIN_DISPLAYED_CHANGE = 0.002
ProgressCallback = Callable[[float], None]
"""Takes the completed fraction of the work, from 0 to 1."""

_display = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeElapsedColumn(),
    console=console,
    transient=True,
    refresh_per_second=2,
    redirect_stdout=False,
)


class ProgressBar:
    """A `ProgressCallback` whose `label` may change between calls."""

    def __init__(self, label: str) -> None:
        self.label = label
        self.last_log_time = time.monotonic()
        self.task_id = _display.add_task(escape_control_characters(label), total=1)
        self._displayed_label = label
        self._displayed_fraction = 0.0

    def __call__(self, fraction: float) -> None:
        if self.label != self._displayed_label or abs(fraction - self._displayed_fraction) >= MIN_DISPLAYED_CHANGE:
            self._displayed_label, self._displayed_fraction = self.label, fraction
            _display.update(self.task_id, completed=fraction, description=escape_control_characters(self.label))
        if not console.is_terminal and time.monotonic() - self.last_log_time > LOG_INTERVAL_SECONDS:
            self.last_log_time = time.monotonic()
            logger.info(f"{self.label}: {fraction:.0%}")


@contextmanager
def show_progress(label: str) -> Iterator[ProgressBar]:
    """Yield a progress bar with `label`, and remove it on exit. Calls may nest."""
    bar = ProgressBar(label)
    is_visible = console.is_terminal and logger.isEnabledFor(logging.INFO)
    if is_visible:
        _display.start()
    try:
        yield bar
    finally:
        _display.remove_task(bar.task_id)
        if is_visible and not _display.tasks:
            _display.stop()
