"""Animation channels as plain arrays, one value a frame, before they become an action."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import hermite
from ...solver.mechanics.posing import Array
from .skeleton import AT_REST, Basis

Channel = tuple[str, int]  # a data path from the armature object, and an array index
STILL = 5e-5  # heights: a channel that moves the skin less than this is constant
_ROTATION_PROPERTIES = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
TRANSFORM_PROPERTIES = ("location", "rotation_euler", *_ROTATION_PROPERTIES.values(), "scale")


@dataclass(frozen=True)
class Curve:
    path: str
    index: int
    values: Array  # (frames,), or (1,) for a constant
    bone: str = ""
    lever: float = 0.0  # how many heights the skin moves for each unit of the value; zero if it is no transform
    rest: float | None = None  # its value in the rest pose, for a transform
    keys: Array | None = None  # the frames that get a key; by default all
    slopes: Array | None = None  # at those frames, in units a frame
    wraps: bool = False  # an angle that Blender holds within half a turn, so that it may have to jump
    arrivals: Array | None = None  # the slopes on the way into the keys, if some differ from those on the way out
    extremes: Array | None = None  # for key poses: whether each key is an extreme, or else a breakdown
    on_twos: bool = False  # every second frame holds the value of the one before

    @property
    def channel(self) -> Channel:
        return self.path, self.index

    @property
    def moves(self) -> bool:
        return len(self.values) > 1

    @property
    def key_frames(self) -> Array:
        return np.arange(len(self.values)) if self.keys is None else self.keys

    def with_values(self, values: Array) -> "Curve":
        """The same channel, with a key for each of these."""
        return Curve(self.path, self.index, values, self.bone, self.lever, self.rest, wraps=self.wraps)

    def at_rest(self, value: float) -> bool:
        return self.rest is not None and abs(value - self.rest) * self.lever < STILL


def constant(path: str, value: float, bone: str = "", index: int = 0) -> Curve:
    return Curve(path, index, np.array([float(value)]), bone)


def transform_curves(owner: str, bone: str, basis: Basis, mode: str, unit_length: float, reach: float) -> list[Curve]:
    """All of one transform's channels. `unit_length` and `reach`, to the farthest skin it moves, are in heights."""
    turning = 2 * reach if mode in _ROTATION_PROPERTIES else reach
    turns, unturned = rotations.in_mode(basis.rotation, mode), _unturned(mode)
    curves = []
    for name, values, rest, lever in (
        ("location", basis.location, AT_REST.location, unit_length),
        (rotation_property(mode), turns, unturned, turning),
        ("scale", basis.scale, AT_REST.scale, reach),
    ):
        path = f"{owner}.{name}" if owner else name
        columns = np.ascontiguousarray(values.T)
        means = columns.sum(1) / len(values)
        levels = np.where(abs(means - rest[0]) * lever < STILL, rest[0], means)[:, None]
        for index, still in enumerate((columns.max(1) - columns.min(1)) * lever < STILL):
            curves.append(Curve(path, index, (levels if still else columns)[index], bone, lever, float(rest[0, index])))
    return curves


@cache
def _unturned(mode: str) -> Array:
    return rotations.in_mode(AT_REST.rotation, mode)


def rotation_property(mode: str) -> str:
    return _ROTATION_PROPERTIES.get(mode, "rotation_euler")


def slopes_of(values: Array, loop: bool) -> Array:
    """Units a frame. In a loop the last frame repeats the first, further on, and the two get the same slope."""
    if len(values) < 2:
        return np.zeros(1)
    slopes = np.gradient(values)
    if loop:
        slopes[[0, -1]] = slopes[[0, -1]].mean()
    return slopes


def played(curve: Curve) -> Array:
    """Its value on every frame, as its keys give it."""
    if curve.keys is None or curve.slopes is None:
        return curve.values
    before, span, t = spans_of(curve)
    values, arrivals = curve.values[curve.keys], curve.slopes if curve.arrivals is None else curve.arrivals
    return hermite(values[before], curve.slopes[before], values[before + 1], arrivals[before + 1], span, t)


def on_twos(curve: Curve, frames: int) -> Curve:
    """A curve for every second of so many frames, as one for them all."""
    if not curve.moves:
        return curve
    slopes, arrivals = (None if each is None else each / 2 for each in (curve.slopes, curve.arrivals))
    values, keys = curve.values.repeat(2)[:frames], 2 * curve.key_frames
    return replace(curve, values=values, keys=keys, slopes=slopes, arrivals=arrivals, on_twos=True)


def spans_of(curve: Curve) -> tuple[Array, Array, Array]:
    """For each frame: the key before it, the length of its span, and how far along that it is."""
    keys, frames = curve.key_frames, np.arange(len(curve.values))
    before = np.clip(np.searchsorted(keys, frames) - 1, 0, len(keys) - 2)
    span = np.diff(keys)[before]
    return before, span, (frames - keys[before]) / span
