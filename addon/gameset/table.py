"""The table that goes with a game set: how fast each clip goes, and when each foot is down."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...solver.files.atomic import PathLike
from ...solver.files.json_file import read_json, write_json
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import runs
from ..bake.motion import Motion

FORMAT = "thew-gameset"
VERSION = 1


@dataclass(frozen=True)
class Row:
    """Lengths are in the file's units. Even a clip in place has the speed that it should be moved at."""

    name: str
    loop: bool
    seconds: float
    speed: float  # from its first frame to its last, in a straight line
    ahead: float  # the same, along the way that it faces at first
    left: float
    turn: float  # degrees to the left
    footfalls: dict[str, tuple[tuple[float, float], ...]]  # for each leg: down and up, in shares of the clip
    error: float  # of the bake, as a share of the height


@dataclass(frozen=True)
class Table:
    file: str
    rate: float
    root_motion: str
    lead_leg: str  # in the middle of its stance on the first frame of every gait
    clips: tuple[Row, ...]
    left_out: dict[str, str]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        width = max(len(row.name) for row in self.clips)
        rows = (
            f"{row.name:{width}} {row.seconds:7.2f} {row.speed:6.2f} {row.turn:5.0f} {row.error:6.2%}"
            + " loop" * row.loop
            for row in self.clips
        )
        return [f"{'Clip':{width}} Seconds  Speed  Turn  Error", *rows, *self.omissions(), *self.notes]

    def omissions(self) -> list[str]:
        reasons = {
            why: [name for name in self.left_out if self.left_out[name] == why] for why in self.left_out.values()
        }
        return [f"Left out {', '.join(names)}: {why}" for why, names in reasons.items()]


def row_of(name: str, motion: Motion, loop: bool, scale: float, turns: bool, error: float) -> Row:
    """`scale` is the file's units in a metre of the creature's."""
    last, seconds = len(motion) - 1, (len(motion) - 1) / motion.rate
    velocity = complex(*(motion.root[-1] - motion.root[0])[:2]) * scale / seconds
    headings = np.degrees(np.unwrap(np.angle(rotations.headings(motion.turns[:, 0]))))
    footfalls = {}
    for leg, planted in zip(motion.creature.legs, motion.planted.T, strict=True):
        # In a loop, a foot that is down across the seam comes up at a smaller share than it went down at.
        stances = runs(planted[:-1], cycle=True) if loop and not planted.all() else runs(planted)
        footfalls[leg.name] = tuple((round(run[0] / last, 3), round(run[-1] / last, 3)) for run in stances)
    figures = seconds, abs(velocity), velocity.real, velocity.imag, (headings[-1] - headings[0]) * turns
    seconds, speed, ahead, left, turn = (round(float(each), 3) + 0.0 for each in figures)
    return Row(name, loop, seconds, speed, ahead, left, turn, footfalls, round(error, 5))


def table_path(output: PathLike) -> Path:
    return Path(f"{output}.json")


def save_table(table: Table, path: PathLike) -> None:
    write_json(path, table, FORMAT, VERSION)


def load_table(path: PathLike) -> Table:
    return read_json(path, Table, FORMAT, VERSION)
