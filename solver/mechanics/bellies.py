"""The shape of a muscle, in the viewport and in baked meshes: a tube that is thick where the muscle is strong.

`moves` are those of `transforms.body_moves`.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..body.creature import Creature, Muscle
from .posing import Array, perpendicular, unit
from .transforms import as_columns, carried

STRESS = 2.2e6  # N on a square metre of belly, for each metre of leg: so a mouse and a giant look alike
FITTED_AREA = 3.0  # times as much for a muscle with a `girth`, which keeps it under the skin: nearer to real flesh
TENDON = 0.22  # of the belly's radius
BULGE = 0.6  # how much thicker the belly is when fully active
TENDON_DETAIL = 0.3  # a tendon is plain, and gets this share of the rings that a belly of its length would
BEND_SHARE = 0.3  # a stretch that goes round a joint gets rings as if it were this much of the muscle longer


class Course(NamedTuple):
    """A muscle's centre line. Each ring lies between a point on one body and a point on another."""

    bodies: Array  # (rings, 2)
    points: Array  # (rings, 2, 3), in the stance
    shares: Array  # (rings,): how far from the first to the second
    pivots: Array  # (rings, 3): the joint to swing round on the way
    swings: Array  # (rings,), boolean; otherwise the way is straight
    along: Array  # (rings,): 0 at the origin, 1 at the insertion
    sideways: Array  # (3,): square to the plane that it bends in
    length: Array


class Bellies:
    def __init__(self, creature: Creature, earlier: "Bellies | None" = None, rings: int = 13, sides: int = 6) -> None:
        """An `earlier` one of the same creature saves working out the muscles that an edit left alone."""
        self._skeleton = [(body.name, body.parent, body.pivot) for body in creature.bodies]
        known = earlier._known if earlier and earlier._skeleton == self._skeleton else {}
        self._known: dict[object, Course] = {
            key: known.get(key) or _course(creature, muscle, rings)
            for muscle in creature.muscles
            for key in [(muscle.path, muscle.wraps, muscle.belly)]
        }
        courses = [self._known[muscle.path, muscle.wraps, muscle.belly] for muscle in creature.muscles]
        self.course = course = Course(*(np.array(column) for column in zip(*courses, strict=True)))
        self._bodies = np.stack([course.bodies[..., 0], course.bodies[..., 1], course.bodies.max(2)])
        self._points = as_columns([course.points[:, :, 0], course.points[:, :, 1], course.pivots])
        self._shares = np.array([1 - course.shares, course.shares], np.float32)
        areas = np.array([muscle.max_force for muscle in creature.muscles]) / (STRESS * creature.length_scale)
        areas *= [FITTED_AREA if muscle.girth else 1 for muscle in creature.muscles]
        rooms = [muscle.girth or np.inf for muscle in creature.muscles]
        starts, ends = np.reshape([muscle.belly for muscle in creature.muscles], (-1, 2)).T
        self.lengths = course.length * (ends - starts)  # without the tendons
        self.radii = np.minimum.reduce([np.sqrt(areas / np.pi), 0.25 * self.lengths, rooms])
        along = np.clip((course.along - starts[:, None]) / (ends - starts)[:, None], 0, 1)
        fullness = np.maximum(np.sin(np.pi * along), 0)
        self.flesh = np.minimum(1.7 * fullness, 1) ** 2  # (muscles, rings): 0 for tendon, 1 for belly
        self._girths = self.radii[:, None] * belly_profile(along)
        self._girths[:, [0, -1]] = 0  # closes the ends
        self._swelling = BULGE * fullness**4
        turns = np.linspace(0, 2 * np.pi, sides, endpoint=False)
        self._circle, self.sides = np.stack([np.cos(turns), np.sin(turns)], 1).astype(np.float32), sides

    def centre_lines(self, moves: Array) -> Array:
        """(3, muscles, rings)"""
        posed = carried(moves, self._bodies, self._points)
        pivots, first, second = posed[:, 2], posed[:, 0] - posed[:, 2], posed[:, 1] - posed[:, 2]
        # Blending on a sphere keeps a ring's distance from the joint, which is what the solver does to its moment arm.
        cosine = (_unit(first) * _unit(second)).sum(0)
        angle = np.arccos(cosine.clip(-0.999, 1)) * self.course.swings + np.float32(1e-4)
        blend = np.sin(self._shares * angle) / np.sin(angle)
        return pivots + blend[0] * first + blend[1] * second

    def surface(self, moves: Array, activation: float = 0.0) -> tuple[Array, Array]:
        """Vertices and normals, each (sides, muscles, rings, 3)."""
        centres = self.centre_lines(moves)
        steps = centres[..., 1:] - centres[..., :-1]
        bulge = thickening(self.course.length, line_lengths(centres))
        tangents = np.zeros_like(centres)
        tangents[..., 1:] = steps
        tangents[..., :-1] += steps
        sideways = (moves[self._bodies[0, :, 0], :3, :3] @ self.course.sideways[..., None]).swapaxes(0, 1)
        across = _unit(_cross(tangents, sideways.astype(np.float32)))
        spokes = np.array([across, _cross(_unit(tangents), across)])
        scaled = spokes * (self._girths * bulge[:, None] * (1 + activation * self._swelling)).astype(np.float32)
        vertices, normals = (self._circle @ each.transpose(0, 2, 3, 1).reshape(2, -1) for each in (scaled, spokes))
        vertices += centres.transpose(1, 2, 0).ravel()
        return vertices.reshape(-1, *centres.shape[1:], 3), normals.reshape(-1, *centres.shape[1:], 3)

    def triangles(self, count: int) -> Array:
        """For the `surface` of this many muscles."""
        numbers = np.arange(self.sides * count * self.flesh.shape[1], dtype=np.int32)
        return tube_triangles(numbers.reshape(self.sides, count, -1).transpose(1, 2, 0))


def belly_profile(along: Array) -> Array:
    """Its radius at these shares of its length, over the greatest."""
    return np.asarray(TENDON + (1 - TENDON) * np.maximum(np.sin(np.pi * along), 0) ** 1.5)


def line_lengths(centres: Array) -> Array:
    """(muscles,), of `centre_lines`."""
    steps = centres[..., 1:] - centres[..., :-1]
    return np.asarray(np.sqrt((steps * steps).sum(0)).sum(1))


def thickening(before: Array, now: Array) -> Array:
    """How many times as wide a belly is when it goes from one length to another, and keeps its volume."""
    return np.asarray(np.sqrt((before / (now + 1e-12)).clip(0.4, 2.5)))


def _unit(columns: Array) -> Array:
    return columns / np.sqrt((columns * columns).sum(0) + np.float32(1e-30))


def _cross(a: Array, b: Array) -> Array:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def tube_triangles(grid: Array) -> Array:
    """From vertex numbers as (tubes, rings, sides). Anticlockwise from outside."""
    beside = np.roll(grid, -1, 2)
    corners = grid[:, :-1], beside[:, :-1], beside[:, 1:], grid[:, :-1], beside[:, 1:], grid[:, 1:]
    return np.stack(corners, -1).reshape(-1, 3)


def _course(creature: Creature, muscle: Muscle, rings: int) -> Course:
    knots = [(creature.body_index[point.body], np.array(point.position)) for point in muscle.path]
    if muscle.wraps:
        knots = [knots[0], *(knot for ends in pairwise(knots) for knot in _joint_by_joint(creature, *ends))]
    owners, points = np.array([body for body, _ in knots]), np.array([point for _, point in knots])
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-12
    reach = np.r_[0, lengths.cumsum()]
    fleshy = np.diff(reach.clip(*np.multiply(muscle.belly, reach[-1])))
    bends = BEND_SHARE * fleshy.sum() * muscle.wraps * (np.diff(owners) != 0)
    detail = np.r_[0, (fleshy + TENDON_DETAIL * (lengths - fleshy) + bends).cumsum()]
    places = np.interp(np.linspace(0, detail[-1], rings), detail, np.arange(len(points)))
    span = np.minimum(places.astype(int), len(points) - 2)
    shares = places - span
    along = (reach[span] + shares * lengths[span]) / reach[-1]
    bodies = np.stack([owners[span], owners[span + 1]], 1)
    ends = np.stack([points[span], points[span + 1]], 1)
    # Bodies are in depth-first order, so of two neighbours the later one owns the joint between them.
    pivots = creature.pivots[bodies.max(1)]
    swings = (bodies[:, 0] != bodies[:, 1]) & muscle.wraps
    on_path = ends[:, 0] + shares[:, None] * (ends[:, 1] - ends[:, 0])
    start, end, here = unit(ends[:, 0] - pivots), unit(ends[:, 1] - pivots), unit(on_path - pivots)
    swept, whole = (np.arccos(np.clip((start * other).sum(1), -1, 1)) for other in (here, end))
    shares = np.where(swings & (whole > 1e-3), np.minimum(swept / np.maximum(whole, 1e-3), 1), shares)
    ends = np.where(swings[:, None, None], on_path[:, None], ends)
    chord = points[-1] - points[0]
    sideways = np.cross(chord, on_path[rings // 2] - pivots[rings // 2])
    sideways = unit(sideways) if sideways @ sideways > 1e-8 * reach[-1] ** 4 else perpendicular(chord)
    return Course(bodies, ends, shares, pivots, swings, along, sideways, reach[-1])


def _joint_by_joint(creature: Creature, start: tuple[int, Array], end: tuple[int, Array]) -> list[tuple[int, Array]]:
    """The knots after `start`, with one more on each body in between, so that no span crosses two joints."""
    up, down = [start[0]], [end[0]]
    while up[-1] != down[-1]:
        deeper = up if up[-1] > down[-1] else down
        deeper.append(creature.parents[deeper[-1]])
    chain = up + down[-2::-1]
    if len(chain) <= 2:
        return [end]
    span = end[1] - start[1]
    joints = np.array([creature.bodies[max(pair)].pivot for pair in pairwise(chain)])
    passes = np.maximum.accumulate(np.clip((joints - start[1]) @ span / max(span @ span, 1e-24), 0, 1))
    between = (passes[:-1] + passes[1:]) / 2
    return [*((body, start[1] + share * span) for body, share in zip(chain[1:-1], between, strict=True)), end]
