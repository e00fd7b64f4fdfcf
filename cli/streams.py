"""What a command prints, and what it keeps libraries from printing."""

import io
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress

from ..addon.silence import debugging, diverted, flush_all, quiet

__all__ = ["debugging", "flush_all", "only_json", "quiet"]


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
