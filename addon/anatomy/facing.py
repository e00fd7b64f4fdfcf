"""Which way a rig faces. The mirror plane gives the line; several signs then vote on the end."""

import re

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, unit
from .geometry import UP, as_vector, nearest, thinned, transformed
from .measure import Measure
from .rig_data import RigData
from .symmetry import mirror_plane

FRONT_NAMES, BACK_NAMES = re.compile("head|neck|jaw|eye|skull|face", re.I), re.compile("tail", re.I)


def rig_plane(rig: RigData, bones: Array, skin: Array) -> tuple[Array, float]:
    """The mirror plane in the world, of these bones and these points of the armature's space."""
    world = rig.world_from_armature
    hints = np.r_[unit(world[:3, :3].T), np.eye(3)[:2]]
    hints = hints[abs(hints[:, 2]) < 0.7]
    return mirror_plane(transformed(world, rig.heads[bones]), rig.depths[bones], transformed(world, skin), hints)


def guess_facing(rig: RigData, measure: Measure) -> Vector:
    """In the armature's space."""
    normal, offset = rig_plane(rig, np.unique(measure.surface.bones), measure.surface.points)
    ahead = np.cross(normal, UP)
    space = np.eye(4)
    space[:3, :3], space[1, 3] = [ahead, normal, UP], -offset
    votes = facing_votes(rig, measure, space @ rig.world_from_armature)
    ahead *= 1 if sum(votes.values()) >= 0 else -1
    return as_vector(unit(np.linalg.solve(rig.world_from_armature[:3, :3], ahead)))


def facing_votes(rig: RigData, measure: Measure, space: Array) -> dict[str, float]:
    """Each sign's vote, positive for +X of `space`, in which the mirror plane is y = 0."""
    skin, corners, heads = (transformed(space, p) for p in (measure.surface.points, measure.corners.points, rig.heads))
    floor, height, long = corners[:, 2].min(), np.ptp(corners[:, 2]) + 1e-30, np.ptp(skin[:, 0]) + 1e-30
    lying = float(np.clip(long / height - 0.6, 0, 1) > 0.2)
    middle = skin[abs(skin[:, 1]) <= np.quantile(abs(skin[:, 1]), 0.5)]
    front, back = (middle[sign * middle[:, 0] >= (sign * middle[:, 0]).max() - 0.12 * long] for sign in (1, -1))
    bulk = transformed(space, measure.inside.points) if len(measure.inside.points) else skin
    top = heads[measure.weighted & (rig.depths == rig.depths[measure.weighted].min())].mean(0)
    named = [
        sign * (heads[bone, 0] - skin[:, 0].mean()) / long
        for bone in np.flatnonzero(measure.weighted)
        for sign, pattern in ((1, FRONT_NAMES), (-1, BACK_NAMES))
        if pattern.search(rig.bone_names[bone])
    ]

    # A fish or a snake has no toes, and tapers to its tail.
    belly = middle[abs(middle[:, 0] - middle[:, 0].mean()) < 0.2 * long, 2]
    slender = (
        lying and long > 2.5 * max(np.ptp(skin[:, 1]), height) and belly.min(initial=np.inf) < floor + 0.25 * height
    )

    # A spider holds its head low, and its bulk is the abdomen behind it.
    sprawls = bool(lying) and np.ptp(skin[skin[:, 2] <= skin[:, 2].min() + 0.05 * height, 1]) > 0.7 * long
    low = [bone for bone, parent in enumerate(rig.parents) if parent >= 0 and measure.weighted[[bone, parent]].all()]
    steps = [heads[b, 0] - heads[rig.parents[b], 0] for b in low if heads[rig.parents[b], 2] < floor + 0.08 * height]

    def vote(weight: float, value: float, full: float) -> float:
        return weight * float(np.clip(value / full, -1, 1))

    return {
        "toes point ahead": vote(
            0 if slender else 1.5 if lying else 3, _toe_offset(skin, floor, height, bool(lying)) / height, 0.02
        ),
        "toe bones lie ahead": vote(
            1.0 * (not lying), max(steps, default=0) / height + min(steps, default=0) / height, 0.03
        ),
        "the face is detailed": vote(1.5 if lying else 0.5, _detail(corners[:, 0], skin[:, 0]), 1),
        "the hierarchy starts at the hips": vote(
            0.5 * (lying and not slender), (skin[:, 0].mean() - top[0]) / long, 0.2
        ),
        "the head is held high": vote(lying * (not sprawls), (front[:, 2].mean() - back[:, 2].mean()) / height, 0.25),
        "the tail trails": vote(
            2.5 if slender else -0.7 if sprawls else 0.7 * lying,
            (bulk[:, 0].mean() - (skin[:, 0].max() + skin[:, 0].min()) / 2) / long,
            0.1,
        ),
        "names": vote(lying, float(np.mean(named)) if named else 0.0, 0.15),
        "Blender's custom is -Y": vote(0.3, -unit(space[:3, 1])[0], 1),
    }


def _detail(vertices: Array, surface: Array) -> float:
    """Vertices crowd in a face: how far the front end outdoes the back in both their number and their density."""
    low, high = vertices.min(), vertices.max()

    def front_over_back(along: Array) -> float:
        return float(
            np.log(((along > high - 0.3 * (high - low)).sum() + 5) / ((along < low + 0.3 * (high - low)).sum() + 5))
        )

    number = front_over_back(vertices)
    return float(np.median([0, number, number - front_over_back(surface)]))


def _toe_offset(skin: Array, floor: float, height: float, lying: bool) -> float:
    """How far, on average, the soles lie ahead of the shins above them."""
    level = (skin[:, 2] - floor) / height
    soles, shins = thinned(skin[level < 0.03], 300), skin[(level > 0.09) & (level < 0.15)]
    if not len(soles) or not len(shins):
        return 0.0
    if not lying:
        return float(soles[:, 0].mean() - shins[:, 0].mean())
    offsets = soles - shins[nearest(soles * [1, 1, 0], shins * [1, 1, 0])[0]]
    return float(offsets[:, 0].mean())
