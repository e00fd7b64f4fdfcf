"""The policies that a rig can play: its runs, wherever they were made, and those that come with Thew."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ...solver.body.creature import Creature
from ...solver.body.creature_file import FORMAT, VERSION
from ...solver.errors import ThewError
from ...solver.files.schema import from_data, parse_json, strip_header
from ...training.evaluation.findings import Finding, read_diagnosis
from ...training.runs.file_names import CHECKPOINT_NAME, POLICY_NAME, SETTINGS_NAME
from ...training.runs.header import read_header

SHIPPED = Path(__file__).with_name("policies")
MOST_FOLDERS = 2000  # that one search looks into


@dataclass(frozen=True)
class Entry:
    path: Path
    kind: str  # "best" or "checkpoint" of a run, "file" or "shipped"
    task: str
    samples: int
    bones: frozenset[str]
    changed: float  # when
    findings: tuple[Finding, ...] | None = None  # the diagnosis of a run's best policy, if it has one

    @property
    def run(self) -> Path | None:
        return self.path.parent if self.kind in ("best", "checkpoint") else None

    def suits(self, bones: Collection[str]) -> bool:
        """Whether the rig has most of the policy's bones. Not all are needed, so that an edited rig finds its runs."""
        return len(self.bones.intersection(bones)) > (0.99 if self.kind == "shipped" else 0.7) * len(self.bones)

    @property
    def label(self) -> str:
        names = {"shipped": f"{self.task} (ready-made)", "checkpoint": f"{self.path.parent.name}, checkpoint"}
        return names.get(self.kind, self.path.parent.name if self.run else self.path.stem)


def search(places: list[Path], bones: Collection[str]) -> Iterator[Entry | None]:
    """Entries for a rig with these bones, in each place and two levels under it. None is a chance to pause."""
    waiting, seen = [(place, 2) for place in (SHIPPED, *places)], set[Path]()
    while waiting and len(seen) < MOST_FOLDERS:
        place, depth = waiting.pop(0)
        if place in seen:
            continue
        seen.add(place)
        with suppress(OSError):
            for path in sorted(place.iterdir()) if place.is_dir() else [place]:
                if path.name.startswith("."):
                    continue
                if path.suffix == ".safetensors":
                    with suppress(ThewError):
                        if (entry := entry_at(path)).suits(bones):
                            yield _diagnosed(entry)
                elif depth and path.is_dir():
                    waiting.append((path, depth - 1))
                yield None


def _diagnosed(entry: Entry) -> Entry:
    with suppress(ThewError):
        return replace(entry, findings=read_diagnosis(entry.path.parent) if entry.kind == "best" else None)
    return entry


def entry_at(path: Path) -> Entry:
    try:
        return _entry(path, path.stat().st_mtime)
    except OSError as error:
        raise ThewError(f"cannot read {path}: {error.strerror or error}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise ThewError(f"{path} is not a Thew policy, or is damaged") from None


def creature_of(path: Path) -> Creature:
    """The creature that a policy was trained on. The engine validates it before playing."""
    entry_at(path)
    return _parsed(_header(path)["creature"])


@lru_cache(8)
def _parsed(text: str) -> Creature:
    return from_data(Creature, strip_header(parse_json(text), FORMAT, VERSION))


@lru_cache(1000)
def _entry(path: Path, changed: float) -> Entry:
    header, in_run = _header(path), path.with_name(SETTINGS_NAME).exists()
    binding = json.loads(header["creature"])["binding"] or {"bones": []}
    bones = frozenset(bone["name"] for bone in binding["bones"])
    kinds = {POLICY_NAME: "best", CHECKPOINT_NAME: "checkpoint"} if in_run else {}
    kind = "shipped" if path.parent == SHIPPED else kinds.get(path.name, "file")
    return Entry(path, kind, str(header["task"]["name"]), int(header["samples"]), bones, changed)


def _header(path: Path) -> dict[str, Any]:
    header = read_header(path)
    return header["policy"] if path.name == CHECKPOINT_NAME else header


def free_path(folder: Path, stem: str, suffix: str = "") -> Path:
    safe = "".join(each if each.isalnum() or each in "-_" else "_" for each in stem)
    return next(path for number in range(1, 10**6) if not (path := folder / f"{safe}-{number}{suffix}").exists())
