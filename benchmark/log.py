"""The package's logger, `benchmark`. It writes plain messages to standard error, from the level INFO up by default."""

import logging

from rich.console import Console

from benchmark.text import escape_control_characters

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
"""Shared with the progress bars, so that a message appears above them."""


class ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(escape_control_characters(self.format(record)))


logger = logging.getLogger("benchmark")
logger.addHandler(ConsoleHandler())
logger.propagate = False
if logger.level == logging.NOTSET:
    logger.setLevel(logging.INFO)
