"""Solids: the objects of a set that a creature collides with. SI units, in creature space; NumPy only."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .arguments import numbers, require_type
from .errors import ThewError
from .files.limits import MOST_PROPS, MOST_SOLID_KEYS, MOST_SOLID_TRIANGLES, MOST_SOLIDS, require_at_most
from .files.schema import from_data, parse_json
from .mechanics import rotations
from .mechanics.box_tree import BoxTree
from .mechanics.interpolation import monotone_cubic
from .mechanics.posing import UP, Array, unit
from .units import DEFAULT_FRICTION

FARTHEST = 1e7  # m, and s
SLIVER = 1e-7  # of its longest side: a triangle that is narrower has no normal to speak of
_ARRAYS = ("vertices", "triangles", "times", "positions", "rotations")


@dataclass(frozen=True, eq=False)
class Solid:
    """A mesh of triangles, each of which is met from either side. It may be open, hollow or in pieces.

    It moves smoothly through its poses without overshooting them, and holds the first and the last. One with a `mass`
    is a loose prop: at its last time it is let go, with the speed that it has then.
    """

    name: str
    vertices: Array  # (vertices, 3), in its own frame
    triangles: Array  # (triangles, 3)
    friction: float = DEFAULT_FRICTION
    times: Array = field(default_factory=lambda: np.zeros(1))  # (poses,): seconds, rising
    positions: Array = field(default_factory=lambda: np.zeros((1, 3)))  # (poses, 3): of its frame's origin
    rotations: Array = field(default_factory=lambda: np.array([[1.0, 0, 0, 0]]))  # (poses, 4): w first
    mass: float = 0.0  # kg, spread over its surface

    def __post_init__(self) -> None:
        require_type("a solid's name", self.name, str, "text")
        where, poses = f'the solid "{self.name[:80]}"', np.size(numbers("a solid's times", self.times))
        shapes = {"vertices": (-1, 3), "triangles": (-1, 3), "times": (poses,), "positions": (poses, 3)}
        for name, shape in (shapes | {"rotations": (poses, 4), "friction": (), "mass": ()}).items():
            values = numbers(f"the {name} of {where}", getattr(self, name)).copy()
            if values.ndim != len(shape) or any(
                n not in (-1, size) for n, size in zip(shape, values.shape, strict=True)
            ):
                wanted = " x ".join(map(str, shape)).replace("-1", "any") or "one"
                raise ThewError(f"the {name} of {where} must be {wanted} numbers, not of the shape {values.shape}")
            if not (abs(values) <= FARTHEST).all() or (not shape and values < 0):
                raise ThewError(f"the {name} of {where} must be finite{' and not negative' * (not shape)}")
            if name == "triangles":
                if not ((values % 1 == 0) & (values >= 0) & (values < len(self.vertices))).all():
                    raise ThewError(f"the triangles of {where} must be indices of its vertices")
                values = values.astype(np.int32)
            values.flags.writeable = False  # a simulation keeps tables made from it
            object.__setattr__(self, name, values if shape else float(values))
        require_at_most(MOST_SOLID_TRIANGLES, len(self.triangles), f"triangles in {where}")
        require_at_most(MOST_SOLID_KEYS, poses, f"poses of {where}")
        if not poses or (np.diff(self.times) <= 0).any() or not self.rotations.any(1).all():
            raise ThewError(f"{where} needs at least one pose, times that rise, and rotations that are not zero")
        if not len(self.faces):
            raise ThewError(f"{where} has no faces")

    @cached_property
    def key(self) -> bytes:
        """Of all that it is."""
        digest = hashlib.blake2b(ascii((self.name, self.friction, self.mass)).encode(), digest_size=16)
        for name in _ARRAYS:
            digest.update(getattr(self, name).tobytes() + name.encode())
        return digest.digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Solid) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def faces(self) -> Array:
        """(faces, 3, 3): the corners of those triangles that have an area."""
        corners = self.vertices[self.triangles]
        sides = corners - np.roll(corners, 1, axis=1)
        doubled_areas = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
        return np.asarray(corners[doubled_areas > SLIVER * (sides**2).sum(2).max(1)])

    @cached_property
    def tree(self) -> BoxTree:
        return BoxTree.of(self.faces)

    def pose_at(self, times: ArrayLike) -> tuple[Array, Array]:
        """Its positions and rotations. Of a prop, only its keys are known here: a take has where it went."""
        wanted = np.clip(np.asarray(times, float), self.times[0], self.times[-1])
        keys = np.hstack([self.positions, rotations.continuous(unit(self.rotations))])
        poses = monotone_cubic(self.times, keys, wanted.ravel()) if len(keys) > 1 else keys.repeat(wanted.size, 0)
        poses = poses.reshape(*wanted.shape, 7)
        return poses[..., :3], unit(poses[..., 3:])

    def vertices_at(self, time: float) -> Array:
        position, rotation = self.pose_at(time)
        return np.asarray(position + rotations.rotate(rotation, self.vertices))


def checked_set(solids: Sequence[Solid]) -> tuple[Solid, ...]:
    require_at_most(MOST_SOLIDS, len(solids), "solids")
    require_at_most(MOST_SOLID_TRIANGLES, sum(len(each.triangles) for each in solids), "triangles in the solids")
    props = [each.name for each in solids if each.mass]
    require_at_most(MOST_PROPS, len(props), "loose props")
    if twice := [name for name in props if props.count(name) > 1]:
        raise ThewError(f'two loose props have the name "{twice[0][:80]}"')
    return tuple(solids)


def cast_rays(solids: Sequence[Solid], origins: ArrayLike, directions: ArrayLike, time: ArrayLike = 0.0) -> Array:
    """How many times its direction each ray goes before it meets a solid; infinite if it meets none.

    `origins` and `directions` are (..., 3), and `time` is one for all or one for each.
    """
    starts, ways, times = np.broadcast_arrays(np.asarray(origins, float), directions, np.asarray(time)[..., None])
    shape, times = starts.shape[:-1], times[..., 0].ravel()
    starts, ways, nearest = starts.reshape(-1, 3), ways.reshape(-1, 3), np.full(len(times), np.inf)
    for solid in solids:
        position, rotation = solid.pose_at(times)
        back = rotations.inverse(rotation)
        start, way = rotations.rotate(back, starts - position), rotations.rotate(back, ways)
        rays, faces = solid.tree.along_rays(start, way)
        np.minimum.at(nearest, rays, _distances_to(solid.faces[faces] - start[rays, None], way[rays]))
    return nearest.reshape(shape)


def top_below(solids: Sequence[Solid], points: ArrayLike, time: ArrayLike = 0.0) -> Array:
    """The height of the first surface under each point (..., 3); minus infinity where there is none.

    A bridge overhead does not count, so ask from knee or hip height. The ground is no solid.
    """
    return np.asarray(np.asarray(points, float)[..., 2] - cast_rays(solids, points, -UP, time))


def _distances_to(corners: Array, ways: Array) -> Array:
    """From the origin. A ray along an edge hits both of its faces, and so cannot slip between them."""
    spans = np.cross(np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1))
    shares = np.einsum("rci,ri->rc", spans, ways)
    total = shares.sum(1)
    facing = abs(total) > 1e-9 * np.linalg.norm(spans.sum(1), axis=1) * np.linalg.norm(ways, axis=1)
    total = np.where(facing, total, 1)
    distances = np.einsum("ri,ri->r", spans[:, 0], corners[:, 0]) / total
    hit = facing & (shares / total[:, None] >= -1e-9).all(1) & (distances >= -1e-9)
    return np.where(hit, distances.clip(0), np.inf)


@dataclass(frozen=True)
class _About:
    name: str
    friction: float
    mass: float


def solid_arrays(solids: Sequence[Solid], prefix: str = "") -> dict[str, Array]:
    about = json.dumps([vars(_About(each.name, each.friction, each.mass)) for each in solids])
    arrays = {f"{prefix}solids.{i}.{name}": getattr(each, name) for i, each in enumerate(solids) for name in _ARRAYS}
    return arrays | {f"{prefix}solids.about": np.frombuffer(about.encode(), np.uint8)} if solids else {}


def solids_from(arrays: Mapping[str, Array], prefix: str = "") -> tuple[Solid, ...]:
    """Checks every size, so the arrays may come from anywhere."""
    if f"{prefix}solids.about" not in arrays:
        return ()
    text = arrays[f"{prefix}solids.about"].tobytes().decode(errors="replace")
    listed = from_data(tuple[_About, ...], parse_json(text), "solids")
    require_at_most(MOST_SOLIDS, len(listed), "solids")
    stored = ({name: arrays.get(f"{prefix}solids.{i}.{name}", ()) for name in _ARRAYS} for i in range(len(listed)))
    fields: list[dict[str, Any]] = [vars(about) | own for about, own in zip(listed, stored, strict=True)]
    return checked_set([Solid(**each) for each in fields])
