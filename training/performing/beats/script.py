"""A shot's beats, and the things of the scene that they name. NumPy only, since Blender writes it."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ....solver.errors import ThewError
from ....solver.files.atomic import PathLike
from ....solver.files.limits import require_at_most
from ....solver.files.schema import from_data, to_data
from ....solver.files.toml_file import read_toml
from ....solver.mechanics.posing import Array
from ....solver.world import FARTHEST
from .own_keys import OwnKeys

MOST_BEATS = 200
MOST_SECONDS = 600.0
TIRED_SLOWING = 0.35
STAND, JUMP, FALL, GETUP, POSE, CLIMB, HOVER = "stand", "jump", "fall", "getup", "pose", "climb", "hover"
_PREFIX = "shot.script"


def plain(word: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", word)).casefold()


@dataclass(frozen=True)
class Beat:
    """Names are those of objects in the scene."""

    do: str
    along: str = ""
    to: str = ""
    over: str = ""
    look_at: str = ""
    seconds: float | None = None
    frame: int | None = None  # by which it is over
    speed: float | None = None  # m/s
    crouch: float = 0.0  # 0 upright, 1 sneaking
    tired: float = 0.0  # 0 fresh, 1 worn out

    @property
    def given(self) -> list[str]:
        """The keys that are set, besides `do`."""
        return [name for name, value in vars(self).items() if name != "do" and value != getattr(Beat, name)]

    @property
    def leaps(self) -> bool:
        """A jump that goes somewhere is made from a run."""
        return plain(self.do) == JUMP and bool(self.over or self.to)

    @property
    def is_pose(self) -> bool:
        return plain(self.do) == POSE

    @property
    def pace(self) -> float:
        """Of its gait's usual speed, which it goes at if it is given none."""
        return 1 - TIRED_SLOWING * self.tired

    def check(self) -> None:
        """What can be said without the creature or the scene."""
        for keys in (("along", "to", "over"), ("seconds", "frame")):
            if len(both := [name for name in keys if name in self.given]) > 1:
                raise ThewError(f"give `{both[0]}` or `{both[1]}`, not both")
        if self.is_pose and self.frame is None:
            raise ThewError("give the `frame` at which you have keyed the pose")
        if self.seconds is not None and not 0 < self.seconds <= MOST_SECONDS:
            raise ThewError(f"seconds must be above 0 and at most {MOST_SECONDS:g}, not {self.seconds:g}")
        if self.speed is not None and not self.speed > 0:
            raise ThewError(f"speed must be above 0, not {self.speed:g}")
        for name, value in (("crouch", self.crouch), ("tired", self.tired)):
            if not 0 <= value <= 1:
                raise ThewError(f"{name} must be from 0 to 1, not {value:g}")


@contextmanager
def blaming(index: int, beat: Beat) -> Iterator[None]:
    try:
        yield
    except ThewError as error:
        raise ThewError(f"beat {index + 1} ({beat.do.strip()[:60]}): {error}") from None


def check_beats(beats: tuple[Beat, ...]) -> None:
    if not beats:
        raise ThewError('a shot needs at least one beat, as in: [[beats]] do = "stand"')
    require_at_most(MOST_BEATS, len(beats), "beats")
    for index, beat in enumerate(beats):
        with blaming(index, beat):
            beat.check()


def needs_keys(beats: Sequence[Beat], keyed: Sequence[str], takes_over: bool) -> bool:
    return bool(takes_over or keyed or any(beat.is_pose for beat in beats))


@dataclass(frozen=True)
class ShotFile:
    beats: tuple[Beat, ...] = ()
    solids: tuple[str, ...] = ()
    keyed: tuple[str, ...] = ()  # the parts that perform the rig's own keys
    from_frame: int | None = None  # at which it takes over from them
    eyes: tuple[str, ...] | None = None  # their bones, if they are not to be found by their names


def read_shot_file(path: PathLike) -> ShotFile:
    data = read_toml(path)
    try:
        found = from_data(ShotFile, data)
        check_beats(found.beats)
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    return found


@dataclass(frozen=True, eq=False)
class Script:
    """In metres, in creature space."""

    beats: tuple[Beat, ...]
    first_frame: int  # of the scene, at which it begins
    places: dict[str, Array] = field(default_factory=dict)  # each (frames, 3), and still after the last
    curves: dict[str, Array] = field(default_factory=dict)  # each (points, 3)
    kept: int = 0  # frames of the last performance that are to stay as they are
    keys: OwnKeys | None = None  # if it has a pose to take, or one of the next two
    keyed: tuple[str, ...] = ()
    takes_over: bool = False
    eyes: tuple[str, ...] | None = None

    @cached_property
    def key(self) -> bytes:
        moves = self.keys and self.keys.moves
        return b"".join(each.tobytes() for each in self.arrays().values() if each is not moves) + (
            self.keys.digest if self.keys else b""
        )

    def arrays(self) -> dict[str, Array]:
        header = [to_data(self.beats), self.first_frame, list(self.places), list(self.curves), self.kept]
        header += [self.keys and self.keys.first_frame, self.keyed, self.takes_over, self.eyes]
        things = enumerate([*self.places.values(), *self.curves.values()])
        arrays = {f"{_PREFIX}.{number}": np.asarray(each, float) for number, each in things}
        arrays |= {f"{_PREFIX}.keys": self.keys.moves} if self.keys else {}
        return {_PREFIX: np.frombuffer(json.dumps(header).encode(), np.uint8)} | arrays


def script_from(arrays: Mapping[str, Array]) -> Script | None:
    """Raises what NumPy or JSON does if it is damaged, or else a ValueError."""
    if _PREFIX not in arrays:
        return None
    header: list[Any] = [*json.loads(arrays[_PREFIX].tobytes()), None]  # one from before the eyes is shorter
    data, first_frame, places, curves, kept, keys_from, keyed, takes_over, eyes = header[:9]
    things = (arrays[f"{_PREFIX}.{number}"] for number in range(len(places) + len(curves)))
    script = Script(
        tuple(from_data(Beat, each) for each in data),
        int(first_frame),
        {name: next(things).reshape(-1, 3) for name in places},
        {name: next(things).reshape(-1, 3) for name in curves},
        int(kept),
        None if keys_from is None else OwnKeys(int(keys_from), arrays[f"{_PREFIX}.keys"]),
        tuple(map(str, keyed)),
        bool(takes_over),
        None if eyes is None else tuple(map(str, eyes)),
    )
    check_beats(script.beats)
    if script.keys:
        moves = script.keys.moves
        if not (
            moves.dtype.kind == "f" and moves.size and moves.shape[2:] == (4, 4) and (abs(moves) <= FARTHEST).all()
        ):
            raise ValueError
    elif needs_keys(script.beats, script.keyed, script.takes_over):
        raise ValueError
    named = {name for beat in script.beats for name in (beat.to, beat.over, beat.look_at) if name}
    sound = all(
        len(each) and (abs(each) <= FARTHEST).all() for each in [*script.places.values(), *script.curves.values()]
    )
    if not (sound and named <= script.places.keys() and {beat.along for beat in script.beats} <= {"", *script.curves}):
        raise ValueError
    return script
