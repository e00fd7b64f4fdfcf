"""What a command prints, and what it keeps libraries from printing."""

import errno
import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stdout, suppress
from typing import Any, TextIO

from ..addon.silence import debugging, diverted, flush_all, quiet

__all__ = ["as_text", "debugging", "flush_all", "only_json", "plain_output", "quiet", "warn"]

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def as_text(text: str) -> str:
    """With the characters that steer a terminal spelled out, in the way that JSON spells them."""
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def warn(message: str) -> None:
    """For what was asked and is not done, or not done as asked. The exit status stays as it is."""
    print("warning:", as_text(message), file=sys.stderr, flush=True)


@contextmanager
def _noticing_a_closed_pipe() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EINVAL:  # which is what Windows calls it
            raise BrokenPipeError from error
        raise


class _Plain(io.TextIOBase):
    """Stays open for good, because libraries keep the stream that they first saw."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        encoding = self._stream.encoding or "utf-8"
        with _noticing_a_closed_pipe():
            self._stream.write(as_text(text).encode(encoding, "backslashreplace").decode(encoding))
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            with _noticing_a_closed_pipe():
                self._stream.flush()

    def fileno(self) -> int:
        return self._stream.fileno()


def plain_output() -> AbstractContextManager[Any]:
    """Inside, no name from a file can steer the terminal or fail to print in its encoding."""
    return redirect_stdout(_Plain(sys.stdout))


@contextmanager
def only_json() -> Iterator[None]:
    """Of all that is printed inside, by Python or native code, only the JSON reaches standard output."""
    printed = io.StringIO()
    try:
        with diverted(1, 2), redirect_stdout(printed):
            yield
    finally:
        text = printed.getvalue()
        start, end = _find_json(text)
        sys.stderr.write(text[:start] + text[end:].removeprefix("\n"))
        if end:
            print(text[start:end])


def _find_json(text: str) -> tuple[int, int]:
    for opening in re.finditer(r"^[{\[]", text, re.MULTILINE):
        with suppress(ValueError):
            return opening.start(), json.JSONDecoder().raw_decode(text, opening.start())[1]
    return 0, 0
