"""Muscles as tubes that follow a pose: thick where they are strong, and thicker as they shorten."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....solver.body.creature import Creature, Muscle
from ....solver.mechanics.posing import Array, unit
from ...anatomy.geometry import orthogonal
from .frames import as_columns, carried

RINGS = 13
SIDES = 6
STRESS = 2.2e6  # N on a square metre of belly, for each metre of leg: so a mouse and a giant look alike
TENDON = 0.22  # of the belly's radius
BEND_SHARE = 0.3  # a stretch that goes round a joint gets rings as if it were this much of the muscle longer

_TURNS = np.linspace(0, 2 * np.pi, SIDES, endpoint=False)
_CIRCLE = np.stack([np.cos(_TURNS), np.sin(_TURNS)], 1).astype(np.float32)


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
    def __init__(self, creature: Creature, earlier: "Bellies | None" = None) -> None:
        """An `earlier` one of the same creature saves working out the muscles that an edit left alone."""
        self._skeleton = [(body.name, body.parent, body.pivot) for body in creature.bodies]
        known = earlier._known if earlier and earlier._skeleton == self._skeleton else {}
        self._known: dict[object, Course] = {
            key: known.get(key) or _course(creature, muscle)
            for muscle in creature.muscles
            for key in [(muscle.path, muscle.wraps)]
        }
        courses = [self._known[muscle.path, muscle.wraps] for muscle in creature.muscles]
        self._all = course = Course(*(np.array(column) for column in zip(*courses, strict=True)))
        self._bodies = np.stack([course.bodies[..., 0], course.bodies[..., 1], course.bodies.max(2)])
        self._points = as_columns([course.points[:, :, 0], course.points[:, :, 1], course.pivots])
        self._shares = np.array([1 - course.shares, course.shares], np.float32)
        areas = np.array([muscle.max_force for muscle in creature.muscles]) / (STRESS * creature.length_scale)
        self.radii = np.minimum(np.sqrt(areas / np.pi), 0.25 * course.length)
        fullness = np.maximum(np.sin(np.pi * course.along), 0)
        self.flesh = np.minimum(1.7 * fullness, 1) ** 2  # (muscles, rings): 0 for tendon, 1 for belly
        self._girths = self.radii[:, None] * (TENDON + (1 - TENDON) * fullness**1.5)
        self._girths[:, [0, -1]] = 0  # closes the ends

    def centre_lines(self, frames: Array) -> Array:
        """(3, muscles, rings)"""
        posed = carried(frames, self._bodies, self._points)
        pivots, first, second = posed[:, 2], posed[:, 0] - posed[:, 2], posed[:, 1] - posed[:, 2]
        # Blending on a sphere keeps a ring's distance from the joint, which is what the solver does to its moment arm.
        cosine = (_unit(first) * _unit(second)).sum(0)
        angle = np.arccos(cosine.clip(-0.999, 1)) * self._all.swings + np.float32(1e-4)
        blend = np.sin(self._shares * angle) / np.sin(angle)
        return pivots + blend[0] * first + blend[1] * second

    def surface(self, frames: Array) -> tuple[Array, Array]:
        """Vertices and normals, each (sides, muscles, rings, 3)."""
        centres = self.centre_lines(frames)
        steps = centres[..., 1:] - centres[..., :-1]
        lengths = np.sqrt((steps * steps).sum(0)).sum(1)
        bulge = np.sqrt((self._all.length / (lengths + 1e-12)).clip(0.4, 2.5))  # keeps its volume
        tangents = np.zeros_like(centres)
        tangents[..., 1:] = steps
        tangents[..., :-1] += steps
        sideways = (frames[self._bodies[0, :, 0], :3, :3] @ self._all.sideways[..., None]).swapaxes(0, 1)
        across = _unit(_cross(tangents, sideways.astype(np.float32)))
        spokes = np.array([across, _cross(_unit(tangents), across)])
        scaled = spokes * (self._girths * bulge[:, None]).astype(np.float32)
        vertices, normals = (_CIRCLE @ each.transpose(0, 2, 3, 1).reshape(2, -1) for each in (scaled, spokes))
        vertices += centres.transpose(1, 2, 0).ravel()
        return vertices.reshape(SIDES, -1, RINGS, 3), normals.reshape(SIDES, -1, RINGS, 3)


def _unit(columns: Array) -> Array:
    return columns / np.sqrt((columns * columns).sum(0) + np.float32(1e-30))


def _cross(a: Array, b: Array) -> Array:
    return np.array([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])


def tube_triangles(count: int) -> Array:
    """Anticlockwise from outside."""
    here = np.arange(SIDES * count * RINGS, dtype=np.int32).reshape(SIDES, count, RINGS)
    beside = np.roll(here, -1, 0)
    corners = [here[..., :-1], beside[..., :-1], beside[..., 1:], here[..., :-1], beside[..., 1:], here[..., 1:]]
    return np.stack(corners, -1).swapaxes(0, 1).reshape(-1, 3)


def _course(creature: Creature, muscle: Muscle) -> Course:
    knots = [(creature.body_index[point.body], np.array(point.position)) for point in muscle.path]
    if muscle.wraps:
        knots = [knots[0], *(knot for ends in pairwise(knots) for knot in _joint_by_joint(creature, *ends))]
    owners, points = np.array([body for body, _ in knots]), np.array([point for _, point in knots])
    lengths = np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-12
    reach = np.r_[0, lengths.cumsum()]
    detail = np.r_[0, (lengths + BEND_SHARE * reach[-1] * muscle.wraps * (np.diff(owners) != 0)).cumsum()]
    places = np.interp(np.linspace(0, detail[-1], RINGS), detail, np.arange(len(points)))
    span = np.minimum(places.astype(int), len(points) - 2)
    shares = places - span
    along = (reach[span] + shares * lengths[span]) / reach[-1]
    bodies = np.stack([owners[span], owners[span + 1]], 1)
    ends = np.stack([points[span], points[span + 1]], 1)
    # Bodies are in depth-first order, so of two neighbours the later one owns the joint between them.
    pivots = np.array([creature.bodies[body].pivot for body in bodies.max(1)])
    swings = (bodies[:, 0] != bodies[:, 1]) & muscle.wraps
    on_path = ends[:, 0] + shares[:, None] * (ends[:, 1] - ends[:, 0])
    start, end, here = unit(ends[:, 0] - pivots), unit(ends[:, 1] - pivots), unit(on_path - pivots)
    swept, whole = (np.arccos(np.clip((start * other).sum(1), -1, 1)) for other in (here, end))
    shares = np.where(swings & (whole > 1e-3), np.minimum(swept / np.maximum(whole, 1e-3), 1), shares)
    ends = np.where(swings[:, None, None], on_path[:, None], ends)
    chord = points[-1] - points[0]
    sideways = np.cross(chord, on_path[RINGS // 2] - pivots[RINGS // 2])
    sideways = unit(sideways) if sideways @ sideways > 1e-8 * reach[-1] ** 4 else orthogonal(unit(chord))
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
