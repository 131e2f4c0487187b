"""The command `bench`. Each subcommand maps its arguments to one `benchmark.api` call, and prints the result."""

import os
import sys
import traceback

import typer

from benchmark.cli.app import app
from benchmark.errors import InputError
from benchmark.log import logger

ERROR_STATUS = 2
CRASH_STATUS = 4
BROKEN_PIPE_STATUS = 141
"""What a shell reports for a process that SIGPIPE ended."""


def main() -> None:
    """Run the command line.

    Invalid input and disk errors exit with `ERROR_STATUS`, and any other exception with `CRASH_STATUS`. Statuses 0, 1
    and 3 are left to the commands' own results, so that a script can tell a finding from a failure.
    """
    # A pipe on Windows, or an ASCII locale, cannot encode every character.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        _run_app()
    except BrokenPipeError:
        sys.exit(BROKEN_PIPE_STATUS)
    except InputError as error:
        logger.error(f"Error: {error}")
        sys.exit(ERROR_STATUS)
    except OSError as error:
        logger.error(f"Error: {_format_os_error(error)}")
        sys.exit(ERROR_STATUS)
    except Exception:
        traceback.print_exc()
        sys.exit(CRASH_STATUS)


def _run_app() -> None:
    """Run `app`, and raise again the two exceptions that Typer converts to status 1."""
    try:
        app(prog_name="bench")
    except SystemExit as system_exit:
        cause = system_exit.__context__
        if isinstance(cause, typer.Abort):
            cause = cause.__cause__
        if isinstance(cause, BrokenPipeError | EOFError):
            raise cause from None
        raise
    finally:
        _flush_output()


def _flush_output() -> None:
    """Flush standard output now, since an error at interpreter exit could not be reported."""
    try:
        sys.stdout.flush()
    except OSError as error:
        # The flush at interpreter exit would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise OSError(error.errno, error.strerror, "standard output") from None


def _format_os_error(error: OSError) -> str:
    if error.filename is None:
        return str(error)
    return f"{error.filename2 or error.filename}: {error.strerror}."
