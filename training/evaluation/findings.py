"""A run's diagnosis, as its folder keeps it. Blender's process may import this; `diagnosis` makes the findings."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...solver.files.atomic import PathLike
from ...solver.files.json_file import read_json, write_json

FORMAT = "thew-diagnosis"
VERSION = 1
FAR_FROM_CLIP = "far_from_clip"  # the one finding that a training which counts as learned still warns of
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
    write_json(Path(folder) / DIAGNOSIS_NAME, _Stored(tuple(findings)), FORMAT, VERSION)


def read_diagnosis(folder: PathLike) -> tuple[Finding, ...] | None:
    """The gravest first. None if the run has not had its final test."""
    path = Path(folder) / DIAGNOSIS_NAME
    return read_json(path, _Stored, FORMAT, VERSION, most_megabytes=1).findings if path.exists() else None
