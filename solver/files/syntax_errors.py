"""A parser's complaint about JSON or TOML, in words that say what to type instead."""

import re

from ..errors import ThewError

_SHOWN = 40  # characters either side of the fault
_SLIPS = (
    ("[\u201c\u201d\u201e\u2018\u2019]", 'use straight quotes (")'),
    ("[\u00a0\u2007\u202f\u200b\ufeff]", "it holds a no-break or invisible space; type the line again"),
    ("[\u2212\u2013]\\d", "use a plain minus sign (-)"),
    (r"[=:]\s*\[?-?\d+,\d", "write numbers with a decimal point and no thousands separator"),
    (r"[=:,\[]\s*-?\.\d|\d\.(?![\w.])", "a decimal point needs a digit on both sides, as in 0.5"),
    (r"[=:]\s*-?0\d", "a number cannot start with a zero"),
    (r"\b(?!true|false)(?i:true|false)\b|[=:]\s*(?i:yes|no|on|off)\b", "write true or false, in lower case"),
    (r"\\", "write a backslash twice, or use / in a path"),
)
_OWN_SLIPS = {
    "JSON": (
        (r"(^|\s)(//|/\*|#)", "JSON has no comments"),
        (r"^\s*[\]}]|,\s*[\]}]", "no comma may follow the last item of a list or an object"),
        (r"'", 'use double quotes (")'),
    ),
    "TOML": (
        (r"^\s*\w+\s*:", "write name = value"),
        (r"(^|\s)(//|;)", "a comment starts with #"),
        (r"[=\[,]\s*(?!true|false|inf|nan)[^\W\d]", 'put text in quotes, as in task = "walk"'),
    ),
}


def syntax_error(language: str, complaint: str, text: str, line: int, column: int) -> ThewError:
    """`line` and `column` count from one."""
    whole = text.split("\n", line)[line - 1]
    near = whole[max(column - _SHOWN, 0) : column + _SHOWN]
    advice = next((f"; {fix}" for slip, fix in (*_SLIPS, *_OWN_SLIPS[language]) if re.search(slip, near)), "")
    shown = f" ({near.strip()})" if near.strip() else ""
    return ThewError(f"not valid {language}: {complaint} at line {line}, column {column}{shown}{advice}")
