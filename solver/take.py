"""take.npz: one performance of a creature. docs/take-format.md describes it."""

import json
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from .body.creature import Clip, Creature
from .body.creature_file import creature_from_text, creature_to_text
from .errors import ThewError
from .files.array_file import open_arrays
from .files.atomic import PathLike, replacing
from .files.limits import MOST_TAKE_FRAMES, TAKE_MEGABYTES, require_at_most
from .files.schema import from_data, parse_json, strip_header
from .followed import PREFIX, Followed, followed_from
from .ground import Plane
from .mechanics.posing import Array, Pose
from .world import World, world_from

FORMAT = "thew-take"
VERSION = 2
SUBSTEPS_PER_FRAME = 2  # 100 frames a second or more for anything up to a person's size
_MOTION = ("time", "positions", "rotations", "activations", "contacts")
_REPLAY_PREFIX = "replay."
_ONE_OFF_TASKS = ("jump", "backflip", "getup")  # for takes from before the header said so itself


@dataclass(frozen=True)
class Take:
    """Poses are in creature space, as `posing.Pose` has them, and sampled well above film rates."""

    creature: Creature
    time: Array  # (frames,): seconds, rising from zero
    positions: Array  # (frames, bodies, 3): the pivots, m
    rotations: Array  # (frames, bodies, 4): quaternions, w first; the identity in the stance
    activations: Array  # (frames, muscles): 0 to 1
    contacts: Array  # (frames, bodies): N with which the ground pushes on each body
    task: str = ""
    replay: dict[str, Array] = field(default_factory=dict)  # what `recording.replay` needs, and the world
    clip: str = ""  # the name of the creature's clip that it imitates, from time zero
    one_off: bool | None = None  # a move with an end, such as a jump, unlike a gait; None if the writer did not say
    fall: tuple[float, str] | None = None  # when, in seconds, and how the creature fell
    followed: Followed | None = None  # if it performs the artist's keys
    props: dict[str, Array] = field(default_factory=dict)  # by name, (frames, 7): a loose solid's position and rotation

    @property
    def is_one_off(self) -> bool:
        if self.one_off is not None:
            return self.one_off
        return not self.imitated.cycle if self.imitated else self.task in _ONE_OFF_TASKS

    @property
    def imitated(self) -> Clip | None:
        return next((each for each in self.creature.clips if each.name == self.clip), None)

    @cached_property
    def poses(self) -> Pose:
        return Pose.of(self.positions, self.rotations)

    @cached_property
    def worlds(self) -> dict[int, World]:
        """By the frame at which each begins, in order. A take with no replay is on the level floor."""
        if "substeps" not in self.replay:
            return {0: World(Plane())}
        substeps, changes = self.replay["substeps"], self.replay.get("ground_changes", np.zeros(0, int))
        if not all(each.ndim == 1 and each.dtype.kind == "i" for each in (substeps, changes)):
            raise ThewError("the take's steps must be lists of whole numbers")
        firsts = np.r_[0, np.cumsum(-(-substeps.clip(0, 2**31) // SUBSTEPS_PER_FRAME))]
        if (substeps < 1).any() or firsts[-1] != len(self.time) - 1:
            raise ThewError("the take's steps do not add up to its frames")
        if (np.diff(np.r_[-1, changes, len(substeps)]) <= 0).any():
            raise ThewError("the take's ground changes at steps that it does not have")
        later = {int(firsts[step]): world_from(self.replay, f"step{step}.") for step in changes}
        return {0: world_from(self.replay)} | later

    def world_at(self, frame: int) -> World:
        return self.worlds[max(first for first in self.worlds if first <= frame)]


def save_take(take: Take, path: PathLike) -> None:
    _check(take)
    about = {"task": take.task, "clip": take.clip, "one_off": take.one_off, "fall": take.fall}
    props = {"props": list(take.props)} if take.props else {}
    header = json.dumps({"format": FORMAT, "version": VERSION, **about, **props})
    texts = {"header": header, "creature": creature_to_text(take.creature)}
    arrays = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
    arrays |= {name: getattr(take, name) for name in _MOTION}
    arrays |= {_REPLAY_PREFIX + name: values for name, values in take.replay.items()}
    arrays |= take.followed.arrays() if take.followed else {}
    arrays |= {f"props.{index}": poses for index, poses in enumerate(take.props.values())}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def load_take(path: PathLike) -> Take:
    with open_arrays(path, "Thew take", TAKE_MEGABYTES) as file:
        header = strip_header(parse_json(file.text("header")), FORMAT, VERSION)
        require_at_most(MOST_TAKE_FRAMES, math.prod(file.shape("time")), "frames")
        stored = [name for name in file.names if name.startswith(_REPLAY_PREFIX)]
        props = from_data(tuple[str, ...], header.get("props", []), "props")
        take = Take(
            creature=creature_from_text(file.text("creature")),
            task=from_data(str, header.get("task", ""), "task"),
            clip=from_data(str, header.get("clip", ""), "clip"),
            one_off=from_data(bool | None, header.get("one_off"), "one_off"),
            fall=from_data(tuple[float, str] | None, header.get("fall"), "fall"),
            replay={name.removeprefix(_REPLAY_PREFIX): file.array(name) for name in stored},
            followed=followed_from({name: file.array(name) for name in file.names if name.startswith(PREFIX)}),
            props={name: file.array(f"props.{index}") for index, name in enumerate(props)},
            **{name: file.array(name) for name in _MOTION},
        )
        _check(take)
    return take


def _check(take: Take) -> None:
    frames, bodies, muscles = take.time.size, len(take.creature.bodies), len(take.creature.muscles)
    require_at_most(MOST_TAKE_FRAMES, frames, "frames")
    shapes = (frames,), (frames, bodies, 3), (frames, bodies, 4), (frames, muscles), (frames, bodies)
    for name, shape in zip(_MOTION, shapes, strict=True):
        values = getattr(take, name)
        if values.shape != shape:
            raise ThewError(f'the take\'s "{name}" has the shape {values.shape}, but its creature needs {shape}')
        if values.dtype.kind != "f" or not np.isfinite(values).all():
            raise ThewError(f'the take\'s "{name}" must hold finite numbers')
    if frames < 2 or (np.diff(take.time) <= 0).any():
        raise ThewError("a take needs at least two frames, in rising order of time")
    if abs(np.linalg.norm(take.rotations, axis=-1) - 1).max() > 0.01:
        raise ThewError('the take\'s "rotations" must be unit quaternions')
    for name, poses in take.props.items():
        sound = poses.shape == (frames, 7) and poses.dtype.kind == "f" and np.isfinite(poses).all()
        if not sound or abs(np.linalg.norm(poses[:, 3:], axis=1) - 1).max() > 0.01:
            raise ThewError(f"the take's prop {name[:80]!r} needs a position and a unit quaternion in each frame")
    if take.clip and not take.imitated:
        raise ThewError(f"the take imitates {take.clip[:80]!r}, but its creature has no such clip")
    if take.followed:
        take.followed.check(frames, len(take.creature.binding.bones) if take.creature.binding else 0)
    take.world_at(0)  # reading the worlds checks them
