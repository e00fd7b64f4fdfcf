"""A shot: all that a director tells a creature, frame by frame. With a policy it fixes a take, to the bit.

SI units, in creature space. NumPy only, since Blender writes shots and the engine plays them.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import get_args

import numpy as np

from ...solver.body.creature import Body, Creature, Muscle, Role
from ...solver.errors import ThewError
from ...solver.fluid import Fluid, medium_from
from ...solver.ground import HeightField
from ...solver.mechanics.posing import Array
from ...solver.solids import Solid, solid_arrays, solids_from
from ...solver.world import FARTHEST, field_from
from .beats.script import Script, script_from

VERSION = 1
LONGEST_SECONDS = 600.0
AS_TRAINED, AHEAD, FOLLOW, CHASE = range(4)  # ways to travel
# "" is the one that suits the speed. Takes store a gait by its place here.
GAITS = ("", "walk", "run", "trot", "pace", "bound", "gallop", "wave", "tripod", "canter", "sprint", "hop")
FLOOR_POINTS, FLOOR_SPACING = 25, 0.4  # of the patch of ground that goes with each frame; in leg lengths


def home_body(creature: Creature, muscle: Muscle) -> Body:
    """Of those that it touches, the one farthest from the root."""
    return creature.bodies[max(creature.body_index[point.body] for point in muscle.path)]


def muscle_groups(creature: Creature) -> tuple[str, ...]:
    """Each muscle's. One that the artist named stays as it is; legs and arms are told apart."""
    limbs = {body: leg.name for leg in creature.legs for body in leg.bodies}
    for body in creature.bodies:
        if body.role == "arm":
            limbs.setdefault(body.name, limbs.get(body.parent or "", body.name))
    groups = []
    for muscle in creature.muscles:
        body = home_body(creature, muscle)
        own = muscle.group not in ("", *get_args(Role))
        groups.append(muscle.group if own else limbs.get(body.name, (muscle.group or body.role).title()))
    return tuple(groups)


def plain_cues(frames: int, groups: int) -> Array:
    """One row for each frame, with nothing asked for."""
    whole = [(name, "<i8") for name in ("seed", "travel", "gait", "path", "ground", "limp")]
    real = [(name, "<f8") for name in ("speed", "heading", "gap", "favouring", "hills", "gravity", "friction")]
    real += [("jump_height", "<f8"), ("jump_distance", "<f8")]  # a height of zero is the usual one
    sizes = {"target": 2, "shove": 3, "strength": groups, "activation": groups}
    cues = np.zeros(frames, [*whole, *real, *((name, "<f8", (size,)) for name, size in sizes.items())])
    cues["speed"] = np.nan  # the gait's usual one
    cues["gravity"] = cues["friction"] = cues["strength"] = 1  # factors; `shove` is in body weights
    return cues


def key_of(values: Array) -> int:
    """Cues name a path or a ground by its content; zero is none."""
    return int.from_bytes(hashlib.blake2b(values.tobytes(), digest_size=7).digest(), "little") + 1


def floor_grid(creature: Creature, position: Array) -> tuple[Array, Array]:
    """The x and y of the patch of ground round a creature whose root is at `position`."""
    spacing = FLOOR_SPACING * creature.length_scale
    x, y = (np.round(position[:2, None] / spacing) + np.arange(FLOOR_POINTS) - FLOOR_POINTS // 2) * spacing
    grid = np.meshgrid(x, y, indexing="ij")
    return grid[0], grid[1]


@dataclass(frozen=True, eq=False)
class Shot:
    rate: float  # frames a second
    groups: tuple[str, ...]
    cues: Array
    paths: dict[int, Array] = field(default_factory=dict)  # each (points, 2), or with heights (points, 3)
    grounds: dict[int, HeightField] = field(default_factory=dict)
    start: Array | None = None  # (bodies, 4, 4): what carries each from the stance to the first pose
    solids: tuple[Solid, ...] = ()
    script: Script | None = None  # beats, which take the place of the cues' travel

    _: KW_ONLY
    fluid: Fluid | None = None
    heights: Array | None = None  # (frames,): to swim or fly at, over where it stands. NaN is its usual one

    @property
    def seconds(self) -> float:
        return (len(self.cues) - 1) / self.rate

    @property
    def every_height(self) -> Array:
        return np.full(len(self.cues), np.nan) if self.heights is None else self.heights

    def first_difference(self, other: "Shot") -> int | None:
        """The first frame that is directed otherwise, or None."""
        if (self.rate, self.groups, self.solids) != (other.rate, other.groups, other.solids):
            return 0
        if self.fluid != other.fluid:
            return 0
        if (self.script and self.script.key) != (other.script and other.script.key):
            return other.script.kept if self.script and other.script else 0
        shared = min(len(self.cues), len(other.cues))
        mine, theirs = (
            np.c_[
                np.frombuffer(each.cues[:shared].tobytes(), "<i8").reshape(shared, -1),
                each.every_height[:shared].view("<i8"),
            ]
            for each in (self, other)
        )
        if (differing := np.flatnonzero((mine != theirs).any(1))).size:
            return int(differing[0])
        return None if len(self.cues) == len(other.cues) else shared

    def continued_by(self, other: "Shot", frame: int) -> "Shot":
        """This shot before `frame`, and the other from there on."""
        if frame <= 0 or (self.rate, self.groups) != (other.rate, other.groups):
            return other
        cues, kept = other.cues.copy(), min(frame, len(self.cues), len(other.cues))
        cues[:kept] = self.cues[:kept]
        other = replace(other, heights=np.r_[self.every_height[:kept], other.every_height[kept:]])
        paths = {key: each for key, each in (self.paths | other.paths).items() if key in cues["path"]}
        grounds = {key: each for key, each in (self.grounds | other.grounds).items() if key in cues["ground"]}
        return replace(
            other, cues=cues, paths=paths, grounds=grounds, script=other.script and replace(other.script, kept=kept)
        )

    def arrays(self, known: "Shot | None" = None) -> dict[str, Array]:
        """Without the grounds and the solids of a shot that the reader has already."""
        header = json.dumps({"version": VERSION, "rate": self.rate, "groups": self.groups})
        arrays = {"shot.header": np.frombuffer(header.encode(), np.uint8), "shot.cues": self.cues}
        arrays |= {} if self.start is None else {"shot.start": self.start}
        arrays |= self.script.arrays() if self.script else {}
        arrays |= {f"shot.path.{key}": points for key, points in self.paths.items()}
        arrays |= {"shot.fluid": self.fluid.table} if self.fluid else {}
        arrays |= {} if np.isnan(self.every_height).all() else {"shot.levels": self.every_height}
        for key, ground in self.grounds.items():
            if not (known and key in known.grounds):
                arrays[f"shot.heights.{key}"] = ground.heights
                arrays[f"shot.grid.{key}"] = np.array([ground.spacing, *ground.origin])
        if known and self.solids and known.solids == self.solids:
            return arrays | {"shot.same_solids": np.array(True)}
        return arrays | solid_arrays(self.solids)  # under the names that a take's world has them by


def shot_from(arrays: Mapping[str, Array], known: Shot | None = None) -> Shot:
    """From a message, or from the `replay` of a take that was recorded in Blender."""
    if "shot.header" not in arrays:
        raise ThewError("it holds no directions; only a take recorded in Blender does")
    try:
        header, cues = json.loads(arrays["shot.header"].tobytes()), arrays["shot.cues"]
        if header["version"] > VERSION:
            raise ThewError("its directions were written by a newer Thew")
        grounds = {}
        for key in set(cues["ground"].tolist()) - {0}:
            if known and key in known.grounds:
                grounds[key] = known.grounds[key]
            else:
                grid = np.append(arrays[f"shot.grid.{key}"], 0)
                grounds[key] = field_from(arrays[f"shot.heights.{key}"], grid)
        paths = {key: arrays[f"shot.path.{key}"] for key in set(cues["path"].tolist()) - {0}}
        solids = known.solids if known and "shot.same_solids" in arrays else solids_from(arrays)
        start = arrays.get("shot.start")
        shot = Shot(
            float(header["rate"]), tuple(header["groups"]), cues, paths, grounds, start, solids, script_from(arrays)
        )
        shot = replace(shot, fluid=medium_from(arrays, "shot.")[0], heights=arrays.get("shot.levels"))
        if not _is_sound(shot):
            raise ValueError
    except (KeyError, ValueError, TypeError, IndexError, RecursionError, OverflowError):
        raise ThewError("its directions are damaged") from None
    if not 0 < shot.seconds <= LONGEST_SECONDS:
        raise ThewError(f"a shot lasts at least two frames and at most {LONGEST_SECONDS:g} seconds")
    return shot


def _is_sound(shot: Shot) -> bool:
    cues = shot.cues
    if cues.dtype != plain_cues(0, len(shot.groups)).dtype or cues.ndim != 1 or not shot.rate > 0:
        return False
    real = [cues[name] for name in cues.dtype.names or () if cues[name].dtype.kind == "f" and name != "speed"]
    real += [np.nan_to_num(cues["speed"]), *shot.paths.values(), *([] if shot.start is None else [shot.start])]
    real += [np.nan_to_num(shot.every_height)]
    return bool(
        all(each.dtype.kind == "f" and (abs(each) <= FARTHEST).all() for each in real)
        and all(len(each) and each.shape[1:] in ((2,), (3,)) for each in shot.paths.values())
        and shot.every_height.shape == cues.shape
        and shot.every_height.dtype == float
        and (shot.start is None or (shot.start.ndim == 3 and len(shot.start) and shot.start.shape[1:] == (4, 4)))
        and (cues["seed"] >= 0).all()
        and np.isin(cues["gait"], range(len(GAITS))).all()
    )
