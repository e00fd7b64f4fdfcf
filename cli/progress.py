"""Progress on standard error: a line that rewrites itself on a terminal, and elsewhere a line now and then."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

SECONDS_BETWEEN_LINES = 10.0  # where there is no terminal to draw on
SECONDS_BETWEEN_REDRAWS = 0.1


@contextmanager
def progress_line(doing: str = "") -> Iterator[Callable[..., None]]:
    """Yields a function of the share done and, if that changes, of what is being done."""
    terminal, shown, width = sys.stderr.isatty(), time.monotonic(), 0

    def show(share: float, what: str = doing) -> None:
        nonlocal shown, width
        if time.monotonic() - shown >= (SECONDS_BETWEEN_REDRAWS * bool(width) if terminal else SECONDS_BETWEEN_LINES):
            line = f"{share:4.0%} {what}".ljust(width)  # spaces, as not every Windows console can erase a line
            print(line, end="\r" if terminal else "\n", file=sys.stderr, flush=True)
            shown, width = time.monotonic(), len(line) * terminal

    try:
        yield show
    finally:
        if width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)
