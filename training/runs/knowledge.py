"""What a repertoire knows so far, from the headers of its policies. Blender imports this."""

from contextlib import suppress
from pathlib import Path

from ...solver.errors import ThewError
from .file_names import MOVES_NAME, POLICY_NAME
from .header import read_header

MOST_FAILURES = 0.25  # of a test's tries


def knowledge(run: Path) -> dict[str, bool]:
    """Each gait and move that has been tested, and whether it passed."""
    found: dict[str, bool] = {}
    for path in (run / POLICY_NAME, *sorted(run.glob(f"{MOVES_NAME}/*/{POLICY_NAME}"))):
        with suppress(ThewError, OSError, AttributeError, KeyError, TypeError):
            found |= {name: share <= MOST_FAILURES for name, share in read_header(path)["failures"].items()}
    return found


def knowledge_in_words(known: dict[str, bool]) -> str:
    passed, failed = ([name for name, each in known.items() if each == wanted] for wanted in (True, False))
    return " ".join(
        f"{label}: {', '.join(names)}." for label, names in (("It knows", passed), ("Not yet", failed)) if names
    )
