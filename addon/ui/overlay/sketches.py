"""Line drawings that ride on the bodies: colliders, the limits of joints, and the balance over the feet."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from mathutils.geometry import convex_hull_2d

from ....solver.body.creature import Collider, Creature
from ....solver.body.links import collider_ends
from ....solver.mechanics.posing import Array, unit
from ....solver.mechanics.transforms import as_columns, carried
from ...anatomy.geometry import orthogonal
from . import colours
from .colours import Colour

_FULL_TURN = np.linspace(0, 2 * math.pi, 13)[:, None]
_PAD = 0.5 * np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])  # in radii: the patch that a round end stands on
TOUCHING = 0.04  # in leg lengths above the lowest point


class Sketch(NamedTuple):
    """Separate line segments: two rows for each."""

    points: Array  # (ends, 3)
    bodies: Array  # (ends,)
    colours: Array  # (ends, 4)


def _ends(points: Array) -> Array:
    return points.repeat(2, 0)[1:-1]


def stroke(points: Array, body: int, colour: Colour) -> Sketch:
    ends = _ends(points)
    return Sketch(ends, np.full(len(ends), body), np.tile(np.array(colour, np.float32), (len(ends), 1)))


def joined(sketches: Iterable[Sketch]) -> Sketch:
    nothing = stroke(np.empty((0, 3)), 0, colours.COLLIDER)
    return Sketch(*(np.concatenate(column) for column in zip(nothing, *sketches, strict=True)))


def collider_sketch(creature: Creature, body: int, active: bool, coarse: bool = False) -> Sketch:
    own = creature.bodies[body]
    holds = own.grip > 0 or any(own.name in leg.foot for leg in creature.legs)
    colour = colours.ACTIVE if active else colours.FOOT if holds else colours.COLLIDER
    return joined(stroke(line, body, colour) for collider in own.colliders for line in _capsule_lines(collider, coarse))


def _capsule_lines(collider: Collider, coarse: bool) -> list[Array]:
    whole = np.linspace(0, 2 * math.pi, 9)[:, None] if coarse else _FULL_TURN
    half = np.linspace(0, math.pi, 5 if coarse else 6)[:, None]
    start, end = np.array(collider.start), np.array(collider.end)
    along = unit(end - start) if collider.start != collider.end else np.array([0.0, 0.0, 1.0])
    first = orthogonal(along) * collider.radius
    second = np.cross(along, first)
    ring = np.cos(whole) * first + np.sin(whole) * second
    caps = [np.cos(half) * side + np.sin(half) * collider.radius * along for side in (first, second)]
    rings = [start + ring] if collider.start == collider.end else [start + ring, end + ring]
    return [*rings, *(np.vstack([end + cap, start - cap, end + cap[:1]]) for cap in caps)]


class Dial(NamedTuple):
    """The circle that one axis of a joint is drawn on, in the stance."""

    centre: Array
    axis: Array
    zero: Array  # from the centre to the rim, where the limb lies in the stance

    @property
    def tip(self) -> Array:
        return self.centre + 0.8 * np.linalg.norm(self.zero) * self.axis

    def rim(self, angles: Array | float) -> Array:
        turn = np.asarray(angles)[..., None]
        return self.centre + np.cos(turn) * self.zero + np.sin(turn) * np.cross(self.axis, self.zero)


def dials(creature: Creature, body: int, active: bool) -> list[Dial]:
    own = creature.bodies[body]
    limb = np.subtract(own.centre, own.pivot)
    radius = creature.length_scale * (0.3 if active else 0.1)
    found = []
    for number, axis in enumerate(own.joint.axes if own.joint else ()):
        direction = unit(axis.direction)
        flat: Array = unit(limb) - (unit(limb) @ direction) * direction
        zero = unit(flat) if flat @ flat > 0.05 else orthogonal(direction)  # a twist has the limb for its axis
        found.append(Dial(np.array(own.pivot), direction, zero * radius * (1 - 0.2 * number)))
    return found


def limit_sketch(creature: Creature, body: int, active: bool, coarse: bool = False) -> Sketch:
    """A fan for each axis on the parent, and a needle that turns with the body."""
    joint, parent, strokes = creature.bodies[body].joint, creature.parents[body], []
    for dial, axis, tint in zip(dials(creature, body, active), joint.axes if joint else (), colours.AXES, strict=False):
        colour = (*tint[:3], 1.0 if active else 0.6)
        arc = dial.rim(np.linspace(*axis.range, 25 if active else 5 if coarse else 9))
        strokes.append(stroke(np.vstack([dial.centre, arc, dial.centre]), parent, colour))
        if active:
            strokes.append(stroke(np.array([dial.centre, dial.centre + 1.12 * dial.zero]), body, colours.NEEDLE))
            if tint is colours.AXES[0]:
                strokes.append(stroke(np.array([2 * dial.centre - dial.tip, dial.tip]), parent, colour))
    return joined(strokes)


def limit_fans(creature: Creature, body: int) -> Sketch:
    """The active joint's fans, filled in: three rows for each triangle."""
    joint, fans = creature.bodies[body].joint, []
    for dial, axis, tint in zip(dials(creature, body, True), joint.axes if joint else (), colours.AXES, strict=False):
        arc = dial.rim(np.linspace(*axis.range, 25))
        corners = np.stack([np.broadcast_to(dial.centre, (24, 3)), arc[:-1], arc[1:]], 1).reshape(-1, 3)
        fans.append(Sketch(corners, np.full(72, creature.parents[body]), np.tile((*tint[:3], 0.16), (72, 1))))
    return joined(fans)


class Balance:
    """The centre of mass, and the outline of what touches the ground."""

    def __init__(self, creature: Creature) -> None:
        self._shares, self._size = creature.masses / creature.mass, creature.length_scale
        self._owners, ends, self._radii = collider_ends(creature)
        self._centres, self._ends = as_columns(creature.centres), as_columns(ends)
        x, y, z = np.eye(3) * 0.035 * self._size
        self._circles = [_ends(np.cos(_FULL_TURN) * a + np.sin(_FULL_TURN) * b) for a, b in ((x, y), (y, z), (z, x))]

    def body_centres(self, frames: Array) -> Array:
        return carried(frames, np.arange(len(frames)), self._centres).T

    def assess(self, frames: Array) -> tuple[Array, Array, bool]:
        """The centre of mass, the outline of the support as a closed line, and whether the one is over the other."""
        centre = self._shares @ self.body_centres(frames)
        if not len(self._radii):
            return centre, centre[None] * (1, 1, 0), False
        ends = carried(frames, self._owners, self._ends)
        heights = ends[2] - self._radii
        touching = heights < heights.min() + TOUCHING * self._size
        patches = (ends[:2, touching].T[:, None] + self._radii[touching, None, None] * _PAD).reshape(-1, 2)
        hull = convex_hull_2d(patches.tolist())
        outline = np.full((len(hull) + 1, 3), heights.min())
        outline[:, :2] = patches[hull + hull[:1]]
        edges, inwards = outline[1:] - outline[:-1], centre - outline[:-1]
        sides = edges[:, 0] * inwards[:, 1] - edges[:, 1] * inwards[:, 0]
        return centre, outline, bool(sides.min() >= 0 or sides.max() <= 0)

    def lines(self, frames: Array) -> tuple[Array, Array]:
        """Ends and colours, already posed."""
        centre, outline, over = self.assess(frames)
        below = np.array([centre[0], centre[1], outline[0, 2]])
        marks = [centre + circle for circle in self._circles]
        ends = np.concatenate([*marks, [centre, below], below + self._circles[0], _ends(outline)])
        return ends, np.full((len(ends), 4), colours.STEADY if over else colours.TIPPING)
