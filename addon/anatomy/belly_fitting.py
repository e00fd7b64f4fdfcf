"""Finds where a belly fits under the skin: as thick as it wants to be, and as far out on its own side as it can lie."""

from dataclasses import dataclass

import numpy as np

from ...solver.mechanics.bellies import belly_profile
from ...solver.mechanics.posing import Array, unit
from .geometry import REFLECT, length, nearest
from .layout import Layout

STATIONS = np.linspace(0, 1, 7)  # along the belly, at which the room for it is measured
OUTWARDS, ASIDE = np.linspace(-0.4, 1.4, 10), np.linspace(-0.6, 0.6, 5)  # radii of its body: the lines that are tried
TAPER = 0.65  # of its offset from the bone, left at the end by the joint, where it gathers into its tendon
SHORTENINGS = ((0, 6), (1, 6), (0, 5), (1, 5), (2, 6), (0, 4), (2, 5), (1, 4))  # the stations that it may run between
FILL = 0.72  # of the room: it thickens as it shortens, and the skin moves over it
SWING = 0.5  # rad: how far a joint turns from the stance in a stride
PULL_OUTWARDS, PULL_TO_MIDDLE = 1.0, 0.3  # what a radius of offset counts for, against the logarithm of its volume
GRAIN = 0.3  # of the spacing of the points: by so much is the skin nearer than the nearest of them
STOUTEST = 0.2  # of its length, for its radius: any more is a ball
THINNEST = 0.002  # heights: where there is no flesh at all


@dataclass(frozen=True)
class FittedBelly:
    near: Array  # its end by the joint
    far: Array
    radius: float


def fit_belly(
    layout: Layout, host: int, ends: tuple[Array, Array], side: Array, radius: float, girth: float, central: bool
) -> FittedBelly:
    """`ends` are on the bone, the one by the joint first. `radius` is about the host's, and `girth` a share of it."""
    across = np.cross(unit(ends[1] - ends[0]), side)
    offsets = radius * (OUTWARDS[:, None, None] * side + (np.zeros(1) if central else ASIDE)[:, None] * across)
    offsets = offsets.reshape(-1, 1, 3)
    lines = ends[0] + STATIONS[:, None] * (ends[1] - ends[0]) + offsets * (TAPER + (1 - TAPER) * STATIONS[:, None])
    depths = _depths(layout, host, lines.reshape(-1, 3), radius).reshape(len(lines), -1)
    least = THINNEST * layout.height
    wanted = max(girth * depths.max(), least)
    liking = (PULL_OUTWARDS * offsets[:, 0] @ side - PULL_TO_MIDDLE * abs(offsets[:, 0] @ across)) / radius
    radii, scores = [], []
    for first, last in SHORTENINGS:
        rooms = depths[:, first : last + 1] / belly_profile(np.linspace(0, 1, last + 1 - first))
        stoutest = STOUTEST * length(ends[1] - ends[0]) * (STATIONS[last] - STATIONS[first])
        radii.append(np.minimum(FILL * rooms.min(1), min(wanted, stoutest)))
        scores.append(np.log(np.maximum(radii[-1], least / 100) ** 2 * (last - first)) + liking)
    span, line = np.unravel_index(np.round(scores, 6).argmax(), np.shape(scores))
    near, far = lines[line, list(SHORTENINGS[span])] if radii[span][line] else ends
    return FittedBelly(near, far, max(float(radii[span][line]), least))


def _depths(layout: Layout, host: int, points: Array, radius: float) -> Array:
    """How far each point is under the skin, on both sides if the host has a mirror image; zero outside."""
    middle = points.mean(0)
    reach = np.linalg.norm(points - middle, axis=1).max() + radius

    def near(cloud: Array) -> Array:
        return np.asarray(((cloud - middle) ** 2).sum(1) < reach**2)

    inside, rind = layout.inside_and_rind[0], layout.inside_and_rind[1].points
    sides = [rind, rind * REFLECT] if layout.mirror_image(host) is not None else [rind]
    rind, rows = np.concatenate([side[near(side)] for side in sides]), np.flatnonzero(near(inside.points))
    if not len(rows) or not len(rind):
        return np.full(len(points), radius * bool(len(rows)))
    depths, (found, gaps) = nearest(points, rind)[1], nearest(points, inside.points[rows])
    # Flesh that belongs to another body swings away from the belly, about the joint on the way to it.
    owners, carried = layout.body_of[inside.bones[rows[found]]], layout.subtree(host)
    joints = np.array([layout.pivots[each if each in carried else host] for each in owners])
    swings = SWING * np.linalg.norm(points - joints, axis=1) * (owners != host)
    return np.asarray(np.maximum(depths - swings - GRAIN * layout.point_volume ** (1 / 3), 0) * (gaps < depths))
