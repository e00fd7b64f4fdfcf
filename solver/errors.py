"""The one exception that users are meant to read."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal


class ThewError(Exception):
    """A fault in the input or the surroundings. Its message names the cause and is shown as it is."""


def unknown(what: str, name: str, known: Iterable[str]) -> ThewError:
    """An error for a name that is not among `known`, with the nearest one as a suggestion."""
    by_folded = {_folded(each): each for each in known}
    name = name if len(name) <= 200 else f"{name[:200]}..."  # matching takes the square of its length
    nearest = difflib.get_close_matches(_folded(name), by_folded, n=1)
    if nearest:
        return ThewError(f'unknown {what} "{name}"; did you mean "{by_folded[nearest[0]]}"?')
    choices = f"; choose from {', '.join(by_folded.values())}" if 0 < len(by_folded) <= 20 else ""
    return ThewError(f'unknown {what} "{name}"{choices}')


def matching(what: str, name: str, known: Iterable[str]) -> str:
    """The one of `known` that is meant, in any letter case, and with a space, hyphen or underscore between words."""
    known = list(known)
    alike = [name] if name in known else [each for each in known if _folded(each) == _folded(name)]
    if len(alike) > 1:
        raise ThewError(f'the {what} "{name}" could be any of {listed(alike)}; spell it exactly')
    if not alike:
        raise unknown(what, name, known)
    return alike[0]


def _folded(name: str) -> str:
    return re.sub("[ _]", "-", unicodedata.normalize("NFKC", name).casefold().strip())


def listed(names: list[str], most: int = 6) -> str:
    """Quoted names for a message."""
    shown = ", ".join(f'"{name}"' for name in names[:most])
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")


def rounded(value: float, digits: int = 2) -> str:
    """A number for a message, to so many significant digits. Only an absurd one is written with an exponent."""
    text = f"{value:.{digits}g}"
    return f"{Decimal(text):,f}" if 1e-9 < abs(value) < 1e12 else text
