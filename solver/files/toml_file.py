"""TOML that people type: task files and study files."""

import re
import tomllib
from typing import Any

from ..errors import ThewError
from .atomic import PathLike, read_text
from .limits import TOML_MEGABYTES
from .syntax_errors import syntax_error

_MOST_DOTS_IN_A_LINE = 200  # tomllib's time and memory grow with the square of a dotted key's length
_BARE_NUMBER = re.compile(r"""^([\w. \t-]+=[ \t]*)([-+\u2212]?[.,]?\d[^\n#"'=\\\[\]{}]{0,60})(?=#|$)""", re.MULTILINE)


def read_toml(path: PathLike) -> dict[str, Any]:
    """In any Unicode encoding and with any line ends. Keys come back in lower case; values as they were typed."""
    text = read_text(path, TOML_MEGABYTES)
    try:
        return _with_folded_keys(_parse(text))
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    except (RecursionError, ValueError):
        raise ThewError(f"{path}: not valid TOML: it is nested too deeply or holds an endless number") from None


def _parse(text: str) -> dict[str, Any]:
    lines = text.split("\n")
    if any(line.count(".") > _MOST_DOTS_IN_A_LINE for line in lines):
        raise ThewError(f"a line has more than {_MOST_DOTS_IN_A_LINE} dots; spread it over several")
    try:
        return tomllib.loads(_BARE_NUMBER.sub(_quoted_unless_toml, text))
    except tomllib.TOMLDecodeError as error:
        complaint, _, place = str(error).rpartition(" (at ")
        line, column = map(int, re.findall(r"\d+", place) or (len(lines), len(lines[-1]) + 1))
        complaint = "a name is given twice" if re.search("overwrite|twice", complaint) else complaint
        raise syntax_error("TOML", complaint, text, line, column) from None


def _quoted_unless_toml(line: re.Match[str]) -> str:
    """TOML has no 4M or 0,6. As text they reach `from_data`, which knows what kind of number belongs there."""
    try:
        tomllib.loads(f"number = {line[2]}")
    except tomllib.TOMLDecodeError:
        return f'{line[1]}"{line[2].strip()}"'
    return line[0]


def _with_folded_keys(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_folded_keys(each) for each in value]
    if not isinstance(value, dict):
        return value
    folded: dict[str, Any] = {}
    for key, each in value.items():
        if key.casefold() in folded:
            raise ThewError(f'the key "{key.casefold()}" is given twice')
        folded[key.casefold()] = _with_folded_keys(each)
    return folded
