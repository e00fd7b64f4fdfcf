"""Finds where a solid can be climbed, or says why it cannot. In the solver's units."""

from typing import NamedTuple

import numpy as np

from ....solver.errors import ThewError
from ....solver.mechanics.posing import UP, Array
from ....solver.solids import Solid, cast_rays
from ...planners.climbs.ascent import climber_of
from ...planners.climbs.holds import room_on_top
from ...planners.climbs.shortcomings import shortcoming
from ...tasks.skills.common import percent_more
from .routes import HIGHEST_STEP, SKY
from .script import CLIMB
from .staging import Position, Site, Staging

UNEVEN = 0.05  # by which the face or the top may depart from a plane
LOWEST_HOLD = 0.25
SIDESTEPS = (0.0, 0.4, -0.4, 0.8, -0.8, 1.2, -1.2)  # along the wall, from where it would meet it
ROUNDING = 0.005  # of a height, so that a plan can be used again


class _Face(NamedTuple):
    foot: complex  # on the floor
    way: complex  # into it


def site_for(staging: Staging, start: Position, strict: bool) -> Site:
    """Square to the wall, as near as it can be to the straight way to its origin."""
    beat = staging.beats[start.beat]
    if not (name := beat.over or beat.to):
        raise ThewError("say which solid, with `to`")
    if not (solid := staging.solid(name)):
        raise ThewError(f'"{name}" is not among the solids, so there is nothing to hold on to')
    if solid.mass or len(solid.times) > 1:
        raise ThewError(f'"{name}" moves, and it climbs only what stands still')
    face, faults = _face(staging, solid, start), []
    for aside in SIDESTEPS:
        try:
            site = _site(staging, solid, start, _Face(face.foot + 1j * face.way * aside, face.way))
            break
        except ThewError as fault:
            faults.append(fault)
    else:
        raise faults[0]
    if strict:
        _require_clear_way(staging, start, site.place)
        what, lack = shortcoming(staging.abilities.context.creature, site.height)
        if lack > 1:
            raise ThewError(f"to climb {staging.metres(site.height)} it needs about {percent_more(lack)} more {what}")
        if what:
            raise ThewError(
                f"on a wall of {staging.metres(site.height)}, {what}; try another height, or widen its joints"
            )
    return site


def _rays(staging: Staging, solids: list[Solid], places: Array, heights: Array | float, way: Array) -> Array:
    length = staging.abilities.units.length
    origins = np.stack(np.broadcast_arrays(places.real, places.imag, heights), -1)
    return cast_rays(solids, origins * length, way) / length


def _level(way: complex) -> Array:
    return np.array([way.real, way.imag, 0])


def _face(staging: Staging, solid: Solid, start: Position) -> _Face:
    way = np.exp(1j * np.angle(complex(*staging.place_of(solid.name, start.time)[:2]) - start.place))
    places = start.place + 1j * way * np.array([0, -0.02, 0.02])
    for height in start.level + LOWEST_HOLD * np.arange(1, 40):  # it may stand on higher ground
        if np.isfinite(distances := _rays(staging, [solid], places, height, _level(way))).all():
            hits = places + way * distances
            # At a corner, one of the two sides is taken.
            normal = max(
                (np.exp(1j * np.angle(each)) / 1j for each in (hits[0] - hits[1], hits[2] - hits[0])),
                key=lambda each: (each / way).real,
            )
            return _Face(hits[0], normal)
    raise ThewError(f'the way to the origin of "{solid.name}" meets no face of it; put its origin in its middle')


def _site(staging: Staging, solid: Solid, start: Position, face: _Face) -> Site:
    creature, name, metres = staging.abilities.context.creature, solid.name, staging.metres
    climber, still = climber_of(creature), staging.still_solids
    depth, half_width = room_on_top(climber)
    place, across = (
        face.foot - face.way * climber.distance,
        1j * face.way * np.linspace(-half_width, half_width, 3)[:, None],
    )
    floor = _floors(staging, start, place)[-1]
    on_top = face.foot + across + face.way * np.linspace(2 * UNEVEN, depth, 8)
    tops = staging.tops(solid, on_top.ravel(), SKY, start.time).reshape(on_top.shape)
    top, (lowest, highest) = tops[1, 0], staging.abilities.moves[CLIMB].heights
    if np.isfinite(top) and not lowest - ROUNDING <= top - floor <= highest + ROUNDING:
        advice = "lower it" if top - floor > highest else "raise it, or have it walk or jump up"
        raise ThewError(
            f'"{name}" is {metres(top - floor)} high, and it climbs {metres(lowest)} to {metres(highest)}; {advice}'
        )
    if not (np.isfinite(top) and (abs(tops - top) < UNEVEN).all()):
        raise ThewError(
            f'to stand up on "{name}" it needs a level top, {metres(depth)} deep and {metres(2 * half_width)} wide'
        )
    heights = np.linspace(floor + LOWEST_HOLD, top - 2 * UNEVEN, 12)
    distances = _rays(staging, still, place + across, heights, _level(face.way))
    if not (abs(distances - climber.distance) < UNEVEN).all():
        raise ThewError(f'to climb "{name}" it needs an upright face, clear and flat to within {metres(UNEVEN)}')
    tall = creature.height / creature.length_scale
    over_floor, over_top = (
        _rays(staging, still, at, z + 2 * UNEVEN, UP) for at, z in ((place + across, floor), (on_top, top))
    )
    if over_floor.min() < top - floor + tall or over_top.min() < tall:
        raise ThewError(f'something is in its way over "{name}"; it needs {metres(tall)} of room over the top')
    return Site(place, float(floor), float(np.angle(face.way)), float(round((top - floor) / ROUNDING) * ROUNDING))


def _way_to(start: Position, place: complex) -> Array:
    return np.linspace(start.place, place, 2 + int(min(abs(place - start.place), SKY) / (LOWEST_HOLD / 2)))


def _floors(staging: Staging, start: Position, place: complex) -> list[float]:
    """All along the straight way there, as it would step up and down."""
    floors, still = [start.level], staging.still_solids
    for point in _way_to(start, place):
        below = floors[-1] + HIGHEST_STEP + UNEVEN
        floors.append(max(0.0, *(staging.tops(each, np.array([point]), below, start.time)[0] for each in still)))
    return floors[1:]


def _require_clear_way(staging: Staging, start: Position, place: complex) -> None:
    points, floors = _way_to(start, place), np.array(_floors(staging, start, place))
    way, step = _level(np.exp(1j * np.angle(place - start.place))), abs(points[1] - points[0])
    for solid in staging.still_solids:
        if (_rays(staging, [solid], points[:-1], floors[:-1] + HIGHEST_STEP + UNEVEN, way) <= step).any():
            raise ThewError(f'"{solid.name}" is in its way to the wall; lead it round with a beat before this one')
