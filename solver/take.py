"""take.npz: one performance of a creature. docs/take-format.md describes it."""

import json
import math
from dataclasses import dataclass, field

import numpy as np

from .array_file import open_arrays
from .creature import Creature
from .creature_file import creature_from_text, creature_to_text
from .errors import ThewError
from .files import PathLike, replacing
from .limits import MOST_TAKE_FRAMES, TAKE_MEGABYTES, require_at_most
from .posing import Array
from .schema import from_data, parse_json, strip_header

FORMAT = "thew-take"
VERSION = 1
_MOTION = ("time", "positions", "rotations", "activations", "contacts")
_REPLAY_PREFIX = "replay."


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
    replay: dict[str, Array] = field(default_factory=dict)  # what `recording.replay` needs; a bake does not


def save_take(take: Take, path: PathLike) -> None:
    _check(take)
    header = json.dumps({"format": FORMAT, "version": VERSION, "task": take.task})
    texts = {"header": header, "creature": creature_to_text(take.creature)}
    arrays = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
    arrays |= {name: getattr(take, name) for name in _MOTION}
    arrays |= {_REPLAY_PREFIX + name: values for name, values in take.replay.items()}
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def load_take(path: PathLike) -> Take:
    with open_arrays(path, "Thew take", TAKE_MEGABYTES) as file:
        header = strip_header(parse_json(file.text("header")), FORMAT, VERSION)
        require_at_most(MOST_TAKE_FRAMES, math.prod(file.shape("time")), "frames")
        stored = [name for name in file.names if name.startswith(_REPLAY_PREFIX)]
        take = Take(
            creature=creature_from_text(file.text("creature")),
            task=from_data(str, header.get("task", ""), "task"),
            replay={name.removeprefix(_REPLAY_PREFIX): file.array(name) for name in stored},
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
