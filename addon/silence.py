"""Keeping what Blender prints, from C as well as from Python, away from the user. Needs no bpy."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout, suppress


def debugging() -> bool:
    """THEW_DEBUG=1 shows tracebacks and everything that Blender prints."""
    return os.environ.get("THEW_DEBUG", "") not in {"", "0"}


@contextmanager
def quiet() -> Iterator[None]:
    """Drop all that is printed inside, by Python or by native code. Wrap calls into Blender in it."""
    with ExitStack() as stack:
        if not debugging():
            nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
            stack.enter_context(diverted(1, nowhere.fileno()))
            stack.enter_context(diverted(2, nowhere.fileno()))
            stack.enter_context(redirect_stdout(_Sink()))
            stack.enter_context(redirect_stderr(_Sink()))
        yield


def flush_all() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        if stream is not None:
            with suppress(OSError, ValueError):
                stream.flush()
    with suppress(OSError, TypeError, AttributeError):
        ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)  # C keeps buffers of its own


class _Sink(io.TextIOBase):
    """Stays open for good, because importers keep the stream that they first saw in their log handlers."""

    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def diverted(descriptor: int, target: int) -> Iterator[None]:
    flush_all()
    saved = os.dup(descriptor)
    os.dup2(target, descriptor)
    try:
        yield
    finally:
        flush_all()
        os.dup2(saved, descriptor)
        os.close(saved)
