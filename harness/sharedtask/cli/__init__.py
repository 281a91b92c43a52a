"""The command line: arguments and printing, nothing else."""

import errno
import io
import logging
import os
import signal
import sys
from types import FrameType

from sharedtask.errors import SharedTaskError, printable


def _lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _lines(record.getMessage())


def _interrupt(number: int, frame: FrameType | None) -> None:
    raise KeyboardInterrupt


def main() -> None:
    from sharedtask.cli.commands import app

    # Idle BLAS threads would spin, and take the cores that --jobs wants.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    progress = logging.StreamHandler()
    progress.setFormatter(_Plain())
    log = logging.getLogger("sharedtask")
    log.addHandler(progress)
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        app(prog_name="sharedtask")
    except SharedTaskError as error:
        print(_lines(str(error)), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = (
            f"{os.fsdecode(error.filename)}: "
            if isinstance(error.filename, str | bytes | os.PathLike)
            else ""
        )
        advice = " Free some space and run the command again; the store is whole." * (
            error.errno == errno.ENOSPC
        )
        print(_lines(f"{place}{error.strerror or error}.{advice}"), file=sys.stderr)
        sys.exit(2)
