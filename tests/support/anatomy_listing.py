"""The real rigs of a folder and those in it, from the table in each README.md: File, Creature, Legs, Size (m)."""

import os
from pathlib import Path
from typing import NamedTuple


class Listed(NamedTuple):
    path: Path
    kind: str
    legs: int
    height: float


def listed_rigs(folder=None):
    """`folder` defaults to THEW_RIGS; with neither, there are none."""
    folder = folder or os.environ.get("THEW_RIGS")
    if not folder:
        return []
    return [rig for table in sorted(Path(folder).rglob("README.md")) for rig in _listed_in(table.parent)]


def _listed_in(folder):
    lines = (folder / "README.md").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:5]] for line in lines if line.count("|") > 4]
    return [Listed(folder / name, kind, int(legs), float(size)) for name, kind, legs, size in rows if legs.isdigit()]
