"""A run's diagnosis, as its folder keeps it. Blender's process may import this; `diagnosis` makes the findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files import PathLike, read_text, write_text
from ...solver.schema import format_json, from_data, parse_json, strip_header, to_data

FORMAT = "thew-diagnosis"
VERSION = 1
DIAGNOSIS_NAME = "diagnosis.json"
ALL_CLEAR = "No known fault was found."


@dataclass(frozen=True)
class Finding:
    name: str  # one word, for scripts
    title: str  # short enough for a line of a panel
    seen: str  # what was measured, in a sentence
    advice: str

    def __str__(self) -> str:
        return f"{self.title}. {self.seen} {self.advice}"


@dataclass(frozen=True)
class _Stored:
    findings: tuple[Finding, ...]


def save_diagnosis(findings: Sequence[Finding], folder: PathLike) -> None:
    data = {"format": FORMAT, "version": VERSION} | to_data(_Stored(tuple(findings)))
    write_text(Path(folder) / DIAGNOSIS_NAME, format_json(data) + "\n")


def read_diagnosis(folder: PathLike) -> tuple[Finding, ...] | None:
    """The gravest first. None if the run has not had its final test."""
    path = Path(folder) / DIAGNOSIS_NAME
    if not path.exists():
        return None
    text = read_text(path, most_megabytes=1)
    try:
        return from_data(_Stored, strip_header(parse_json(text), FORMAT, VERSION)).findings
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
