"""The performances from which a game's clips are cut. NumPy only, since the engine makes them and Blender cuts them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...solver.files.atomic import read_text, write_text
from ...solver.files.schema import format_json, from_data, parse_json, to_data
from ...solver.take import Take, load_take, save_take

Kind = Literal["idle", "gait", "crab", "turn", "hit", "death", "jump", "leap", "move"]
_LIST_NAME = "drills.json"


@dataclass(frozen=True)
class Drill:
    kind: Kind
    name: str
    begins: float = 0.0  # seconds into its take at which the order came
    ends: float | None = None  # and the order to stop, if it had one


@dataclass
class Drills:
    done: list[tuple[Drill, Take]] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # why, by the name of the clip


@dataclass(frozen=True)
class _Listed:
    done: tuple[Drill, ...]
    left_out: dict[str, str]


def save_drills(drills: Drills, folder: Path) -> None:
    """For another process, and not to be kept."""
    for index, (_, take) in enumerate(drills.done):
        save_take(take, folder / f"{index}.npz")
    listed = _Listed(tuple(drill for drill, _ in drills.done), drills.left_out)
    write_text(folder / _LIST_NAME, format_json(to_data(listed)))


def load_drills(folder: Path) -> Drills:
    listed = from_data(_Listed, parse_json(read_text(folder / _LIST_NAME)))
    return Drills([(each, load_take(folder / f"{i}.npz")) for i, each in enumerate(listed.done)], listed.left_out)
