"""A rig's mirror plane and its left and right twins, from geometry alone."""

import numpy as np

from ...solver.mechanics.posing import Array, unit
from .geometry import nearest, thinned


def reflected(points: Array, normal: Array, offset: float) -> Array:
    return points - 2 * (points @ normal - offset)[..., None] * normal


def mirror_plane(heads: Array, depths: Array, skin: Array, hints: Array) -> tuple[Array, float]:
    """The upright plane `points @ normal == offset` that best mirrors the joints and the skin.

    `hints` (hints, 3) are likely normals, the likeliest first; the first is taken if nothing is symmetric.
    """
    size = np.sqrt(np.ptp(skin[:, 2]) * np.ptp(skin, axis=0).max()) + 1e-3 * np.ptp(skin, axis=0).max()
    probes, skin = thinned(skin, 300), thinned(skin, 2000)
    spread = np.linalg.eigh(np.cov(skin[:, :2].T))[1].T
    normals = [*(hints * [1, 1, 0]), *_pair_directions(thinned(heads, 300), size), *np.c_[spread, [0, 0]]]
    tried: list[Array] = []
    best = (0.0, unit(normals[0]), float(skin.mean(0) @ unit(normals[0])))
    for normal in (unit(each) for each in normals if np.linalg.norm(each) > 0.5):
        if any(abs(normal @ other) > 0.99999 for other in tried):
            continue
        tried.append(normal)
        offset = float((skin @ normal).mean())
        for _ in range(3):
            twins, misses = nearest(reflected(heads, normal, offset), heads)
            close = misses <= max(np.median(misses), 0.01 * size)
            offset = float(np.median((heads + heads[twins])[close] @ normal) / 2)
        # Real twins are equally deep in the hierarchy, unlike the two ends of a spine.
        aside = abs(heads @ normal - offset) > 0.01 * size
        fits = np.exp(-misses / (0.03 * size)) * np.where(aside, np.where(depths == depths[twins], 2, 0.7), 1)
        # Hips and shoulders stay symmetric in a rest pose that leaves the hands and feet anywhere.
        joints = np.average(fits, weights=1 / (2.0 + depths - depths.min()) ** 2)
        is_chain = len(np.unique(depths)) > 0.7 * len(depths)
        if is_chain and not aside.any() and np.ptp(heads @ np.cross(normal, [0, 0, 1])) > 2.5 * np.ptp(skin[:, 2]):
            joints += 1  # a snake
        surface = np.exp(-nearest(reflected(probes, normal, offset), skin)[1] / (0.05 * size)).mean()
        if joints + surface > max(best[0] + 0.04, 0.8):
            best = (joints + surface, normal, offset)
    return best[1], best[2]


def twins_of(heads: Array, centres: Array, depths: Array, size: float) -> Array:
    """For each part, the index of its mirror image in y = 0: itself on the midline, and -1 if it has none."""
    places = np.c_[heads, centres]
    apart = np.linalg.norm((places * [1, -1, 1, 1, -1, 1])[:, None] - places, axis=2)
    twins = np.full(len(places), -1)
    aside = np.maximum(abs(heads[:, 1]), abs(centres[:, 1]))
    # A joint in the plane is on the midline even if its skin is lopsided, unless a twin says otherwise.
    allowed = np.minimum(0.12 * size, np.minimum.outer(aside, aside)) * (np.outer(centres[:, 1], centres[:, 1]) < 0)
    allowed *= np.minimum.outer(aside, aside) > 0.004 * size
    rows, columns = np.nonzero(np.triu(apart < allowed, 1))
    apart += 0.05 * size * (depths[:, None] != depths)  # in the hierarchy: it tells apart bones in one place
    for one, other in sorted(zip(rows, columns, strict=True), key=lambda pair: apart[pair]):
        if twins[one] < 0 and twins[other] < 0:
            twins[one], twins[other] = other, one
    central = (twins < 0) & (abs(heads[:, 1]) < 0.025 * size)
    return np.where(central, np.arange(len(places)), twins)


def _pair_directions(heads: Array, size: float) -> list[Array]:
    """The commonest directions between joints at the same height."""
    apart = (heads[:, None] - heads)[np.triu_indices(len(heads), 1)]
    apart = apart[(abs(apart[:, 2]) < 0.003 * size) & (np.linalg.norm(apart, axis=1) > 0.03 * size)]
    angles = np.degrees(np.arctan2(apart[:, 1], apart[:, 0])) % 180
    bins, counts = np.unique(angles.round(), return_counts=True)
    common = [np.radians(np.median(angles[angles.round() == each])) for each in bins[np.argsort(-counts)[:4]]]
    return [np.array([np.cos(angle), np.sin(angle), 0.0]) for angle in common]
