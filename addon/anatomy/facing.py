"""Guesses which way a rig faces. The mirror plane gives the line, and several cues then vote on the end."""

import re

import numpy as np

from ...solver.body.creature import Vector
from ...solver.mechanics.posing import Array, unit
from .geometry import UP, as_vector, nearest, subsampled, transformed
from .measure import Measure
from .rig_data import RigData
from .symmetry import mirror_plane

FRONT_NAMES, BACK_NAMES = re.compile("head|neck|jaw|eye|skull|face", re.I), re.compile("tail", re.I)

# Each cue's weight for an upright, a lying, a slender and a sprawling body; then the value that earns all of it.
CUES = {
    "toes point ahead": ((3, 1.5, 0, 1.5), 0.02),  # heights; a fish has no toes
    "toe bones lie ahead": ((1, 0, 0, 0), 0.03),  # heights
    "the face is detailed": ((0.5, 1.5, 1.5, 1.5), 1),  # the log of a ratio of vertices
    "the hierarchy starts at the hips": ((0, 0.5, 0, 0.5), 0.2),  # lengths; a snake's often starts at the head
    "the head is held high": ((0, 1, 1, 0), 0.25),  # heights; a spider holds its head low
    "the tail tapers": ((0, 0.7, 2.5, -0.7), 0.1),  # lengths; a spider's bulk is the abdomen behind it
    "bone names": ((0, 1, 1, 1), 0.15),  # lengths
    "Blender's custom is -Y": ((0.3, 0.3, 0.3, 0.3), 1),  # a cosine; it only breaks a tie
}

# The body's shape
LYING = 0.8  # length over height: beyond it, the body lies along the ground and has a front end and a back end
SLENDER = 2.5  # length over both height and width: beyond it, a body on its belly is a fish or a snake
FLAT, WITHOUT_FINS = 6.0, 0.95  # length over height, as of a ray; and the share of the skin that gives the width
BELLY_ZONE, LOW_BELLY = 0.2, 0.25  # lengths from the middle, and heights: lower than this, it has no legs under it
SPRAWL_LEVEL, SPRAWL = 0.05, 0.7  # heights, and lengths: skin this low and this wide apart is a spider's feet
INNER_SKIN = 0.5  # of the skin, nearest the mirror plane: it leaves out the limbs
END_ZONE = 0.12  # lengths from either end: the head, or the tail
FACE_ZONE = 0.3  # lengths from either end, in which vertices are counted
FEW_VERTICES = 5  # added to each count, so that a handful decides nothing
SOLE_LEVEL, TOE_BONE_LEVEL = 0.03, 0.08  # heights: skin below the first is a sole, and a bone below the second a foot
SHIN_BOTTOM, SHIN_TOP = 0.09, 0.15  # heights: above the foot, and below the knee


def rig_plane(rig: RigData, bones: Array, skin: Array) -> tuple[Array, float]:
    """The mirror plane in the world, of these bones and these points of the armature's space."""
    world = rig.world_from_armature
    heads, skin = transformed(world, rig.heads[bones]), transformed(world, skin)
    return mirror_plane(heads, rig.depths[bones], skin, unit(world[:3, :3].T))


def guess_facing(rig: RigData, measure: Measure) -> Vector:
    """In the armature's space."""
    normal, offset = rig_plane(rig, np.unique(measure.surface.bones), measure.surface.points)
    ahead = np.cross(normal, UP)
    space = np.eye(4)
    space[:3, :3], space[1, 3] = [ahead, normal, UP], -offset
    mapped = dict(rig.humanoid)
    if {"leftUpperLeg", "rightUpperLeg"} <= mapped.keys():
        left, right = transformed(rig.world_from_armature, rig.heads[[mapped["leftUpperLeg"], mapped["rightUpperLeg"]]])
        lead = (left - right) @ normal
    else:
        lead = facing_vote(rig, measure, space @ rig.world_from_armature)
    ahead *= 1 if lead >= 0 else -1
    return as_vector(unit(np.linalg.solve(rig.world_from_armature[:3, :3], ahead)))


def facing_vote(rig: RigData, measure: Measure, space: Array) -> float:
    """The weighted sum of the cues: positive for +X of `space`, in which the mirror plane is y = 0."""
    skin, corners, heads = (transformed(space, p) for p in (measure.surface.points, measure.corners.points, rig.heads))
    floor, height, long = corners[:, 2].min(), np.ptp(corners[:, 2]) + 1e-30, np.ptp(skin[:, 0]) + 1e-30
    lying = bool(long > LYING * height)
    middle = skin[abs(skin[:, 1]) <= np.quantile(abs(skin[:, 1]), INNER_SKIN)]
    front, back = (middle[sign * middle[:, 0] >= (sign * middle[:, 0]).max() - END_ZONE * long] for sign in (1, -1))
    bulk = transformed(space, measure.inside.points) if len(measure.inside.points) else skin
    top = heads[measure.weighted & (rig.depths == rig.depths[measure.weighted].min())].mean(0)
    named = [
        sign * (heads[bone, 0] - skin[:, 0].mean()) / long
        for bone in np.flatnonzero(measure.weighted)
        for sign, pattern in ((1, FRONT_NAMES), (-1, BACK_NAMES))
        if pattern.search(rig.bone_names[bone])
    ]
    links = [[bone, up] for bone, up in enumerate(rig.parents) if up >= 0 and measure.weighted[[bone, up]].all()]
    toes = [heads[bone, 0] - heads[up, 0] for bone, up in links if heads[up, 2] < floor + TOE_BONE_LEVEL * height]
    values = {
        "toes point ahead": _toe_offset(skin, floor, height, lying) / height,
        "toe bones lie ahead": (max(toes, default=0) + min(toes, default=0)) / height,
        "the face is detailed": _detail(corners[:, 0], skin[:, 0]),
        "the hierarchy starts at the hips": (skin[:, 0].mean() - top[0]) / long,
        "the head is held high": (front[:, 2].mean() - back[:, 2].mean()) / height,
        "the tail tapers": (bulk[:, 0].mean() - (skin[:, 0].max() + skin[:, 0].min()) / 2) / long,
        "bone names": np.mean(named or [0]),
        "Blender's custom is -Y": -unit(space[:3, 1])[0],
    }
    belly = middle[abs(middle[:, 0] - middle[:, 0].mean()) < BELLY_ZONE * long, 2].min(initial=np.inf)
    sprawls = np.ptp(skin[skin[:, 2] <= skin[:, 2].min() + SPRAWL_LEVEL * height, 1]) > SPRAWL * long
    is_narrow = long > SLENDER * max(2 * np.quantile(abs(skin[:, 1]), WITHOUT_FINS), height)
    slender = (is_narrow or (long > FLAT * height and not sprawls)) and belly < floor + LOW_BELLY * height
    shape = 0 if not lying else 2 if slender else 3 if sprawls else 1
    return float(sum(weights[shape] * np.clip(values[cue] / full, -1, 1) for cue, (weights, full) in CUES.items()))


def _detail(vertices: Array, surface: Array) -> float:
    """Vertices crowd in a face. Positive if the front end has more of them than the back, and more densely too."""
    low, high = vertices.min(), vertices.max()
    zone = FACE_ZONE * (high - low)

    def front_over_back(along: Array) -> float:
        return float(np.log(((along > high - zone).sum() + FEW_VERTICES) / ((along < low + zone).sum() + FEW_VERTICES)))

    number = front_over_back(vertices)
    return float(np.median([0, number, number - front_over_back(surface)]))


def _toe_offset(skin: Array, floor: float, height: float, lying: bool) -> float:
    """How far, on average, the soles lie ahead of the shins above them."""
    level = (skin[:, 2] - floor) / height
    soles, shins = subsampled(skin[level < SOLE_LEVEL], 300), skin[(level > SHIN_BOTTOM) & (level < SHIN_TOP)]
    if not len(soles) or not len(shins):
        return 0.0
    if not lying:
        return float(soles[:, 0].mean() - shins[:, 0].mean())
    offsets = soles - shins[nearest(soles * [1, 1, 0], shins * [1, 1, 0])[0]]
    return float(offsets[:, 0].mean())
