"""Finds a rig's mirror plane, and its twins: the left and right bones that are each other's image."""

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import UP, nearest, subsampled

# A size is the geometric mean of the rig's height and its longest side.
FLATTEST = 1e-3  # of the longest side, added to the size, so that a flat sheet has one

# Candidates for the plane
UPRIGHT_HINT = 0.7  # cosine with the vertical: a steeper axis of the armature is no likely left or right
SAME_LEVEL, PAIR_GAP = 0.003, 0.03  # sizes: two joints this level and this far apart may be a left and a right
SHORTEST_NORMAL, SAME_NORMAL = 0.5, 0.99999  # length, and cosine: one that was near vertical, or was tried, is skipped

# A candidate's score: up to 1 for the skin, and up to 2 for the joints
ON_PLANE = 0.01  # sizes: a joint this near the plane is on it, and one this near another's image matches it
JOINT_MISS, SKIN_MISS = 0.03, 0.05  # sizes: a miss this large counts for 1 / e; skin is lumpier than joints
SAME_DEPTH, OTHER_DEPTH = 2, 0.7  # a pair's weight: twins are equally deep in the hierarchy, unlike a spine's ends
DEPTH_FADE = 2.0  # bones: hips and shoulders stay symmetric in a rest pose that leaves the hands and feet anywhere
CHAIN, SNAKE = 0.7, 2.5  # depths for each bone, and length over height: a snake has no pairs to score with
LEAST_SCORE, BETTER = 0.8, 0.04  # below it nothing is symmetric; a less likely plane must win by this margin

# Twins
TWIN_MISS = 0.12  # sizes between a part and its twin's image: rest poses are often lopsided
LEAST_OFFSET = 0.004  # sizes: a part nearer the plane has no twin
DEPTH_COST = 0.05  # sizes, for another depth in the hierarchy: it tells apart bones that are in one place
MIDLINE = 0.025  # sizes: a joint this near the plane is on the midline even if its skin is lopsided


def reflected(points: Array, normal: Array, offset: float) -> Array:
    return points - 2 * (points @ normal - offset)[..., None] * normal


def refined_offset(heads: Array, normal: Array, offset: float, size: float) -> tuple[float, Array, Array]:
    """Moves the plane to midway between the joints that mirror best. Also each joint's nearest image, and its miss."""
    for _ in range(3):
        twins, misses = nearest(reflected(heads, normal, offset), heads)
        close = misses <= max(np.median(misses), ON_PLANE * size)
        offset = float(np.median((heads + heads[twins])[close] @ normal) / 2)
    return offset, twins, misses


def mirror_plane(heads: Array, depths: Array, skin: Array, hints: Array) -> tuple[Array, float]:
    """The upright plane `points @ normal == offset` that best mirrors the joints and the skin.

    `hints` (hints, 3) are likely normals, the likeliest first; the first is taken if nothing is symmetric.
    """
    size = np.sqrt(np.ptp(skin[:, 2]) * np.ptp(skin, axis=0).max()) + FLATTEST * np.ptp(skin, axis=0).max()
    probes, skin = subsampled(skin, 300), subsampled(skin, 2000)
    hints = np.r_[hints[abs(hints[:, 2]) < UPRIGHT_HINT], np.eye(3)[:2]]
    spread = np.linalg.eigh(np.cov(skin[:, :2].T))[1].T
    normals = [*(hints * [1, 1, 0]), *_pair_directions(subsampled(heads, 300), size), *np.c_[spread, [0, 0]]]
    tried: list[Array] = []
    best = (0.0, unit(normals[0]), float(skin.mean(0) @ unit(normals[0])))
    for normal in (unit(each) for each in normals if np.linalg.norm(each) > SHORTEST_NORMAL):
        if any(abs(normal @ other) > SAME_NORMAL for other in tried):
            continue
        tried.append(normal)
        offset, twins, misses = refined_offset(heads, normal, float((skin @ normal).mean()), size)
        aside = abs(heads @ normal - offset) > ON_PLANE * size
        pair_weights = np.where(depths == depths[twins], SAME_DEPTH, OTHER_DEPTH)
        fits = np.exp(-misses / (JOINT_MISS * size)) * np.where(aside, pair_weights, 1)
        joints = np.average(fits, weights=1 / (DEPTH_FADE + depths - depths.min()) ** 2)
        is_chain = len(np.unique(depths)) > CHAIN * len(depths)
        if is_chain and not aside.any() and np.ptp(heads @ np.cross(normal, UP)) > SNAKE * np.ptp(skin[:, 2]):
            joints += 1
        surface = np.exp(-nearest(reflected(probes, normal, offset), skin)[1] / (SKIN_MISS * size)).mean()
        if joints + surface > max(best[0] + BETTER, LEAST_SCORE):
            best = (joints + surface, normal, offset)
    return best[1], best[2]


def twins_of(heads: Array, centres: Array, depths: Array, size: float) -> Array:
    """For each part, the index of its mirror image in y = 0: itself on the midline, and -1 if it has none."""
    places = np.c_[heads, centres]
    apart = np.linalg.norm((places * [1, -1, 1, 1, -1, 1])[:, None] - places, axis=2)
    twins = np.full(len(places), -1)
    aside = np.maximum(abs(heads[:, 1]), abs(centres[:, 1]))
    nearer, opposite = np.minimum.outer(aside, aside), np.outer(centres[:, 1], centres[:, 1]) < 0
    allowed = np.minimum(TWIN_MISS * size, nearer) * (opposite & (nearer > LEAST_OFFSET * size))
    rows, columns = np.nonzero(np.triu(apart < allowed, 1))
    apart += DEPTH_COST * size * (depths[:, None] != depths)
    for one, other in sorted(zip(rows, columns, strict=True), key=lambda pair: apart[pair]):
        if twins[one] < 0 and twins[other] < 0:
            twins[one], twins[other] = other, one
    central = (twins < 0) & (abs(heads[:, 1]) < MIDLINE * size)
    return np.where(central, np.arange(len(places)), twins)


def _pair_directions(heads: Array, size: float) -> list[Array]:
    """The commonest directions between joints at the same height."""
    apart = (heads[:, None] - heads)[np.triu_indices(len(heads), 1)]
    apart = apart[(abs(apart[:, 2]) < SAME_LEVEL * size) & (np.linalg.norm(apart, axis=1) > PAIR_GAP * size)]
    angles = np.degrees(np.arctan2(apart[:, 1], apart[:, 0])) % 180
    bins, counts = np.unique(angles.round(), return_counts=True)
    common = [np.radians(np.median(angles[angles.round() == each])) for each in bins[np.argsort(-counts)[:4]]]
    return [np.array([np.cos(angle), np.sin(angle), 0.0]) for angle in common]
