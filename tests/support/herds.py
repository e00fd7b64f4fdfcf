"""Herds to perform, and measures of them that share no code with the herd's own. For tests and benchmarks."""

from itertools import combinations

import numpy as np

from thew.addon.bake.motion import planted_feet
from thew.training.performing.avoidance import Footprint
from thew.training.performing.herd import Herd, HerdOrders, varied_sizes


def herd_of(creature, rows, columns, seconds, layout="packed", gait="", seed=0):
    """On a bend of 126 degrees. "packed" stands in ranks, "loose" is scattered, and "milling" also faces every way."""
    chance, count, leg = np.random.default_rng(seed), rows * columns, creature.length_scale
    footprint, (row, column) = Footprint.of(creature), np.indices((rows, columns)).reshape(2, -1)
    if layout == "packed":
        origins, facings = leg * (1.25 * footprint.length * row + 3.2j * footprint.radius * column), np.zeros(count)
    else:
        origins = (
            leg * footprint.length * (1.5 * (row + 1j * column) + chance.uniform(-0.15, 0.15, (count, 2)) @ [1, 1j])
        )
        facings = chance.uniform(-1, 1, count) * (np.pi if layout == "milling" else 0.4)
    route = origins.mean() + 11 * leg * (1 + bool(gait)) * 1j * (1 - np.exp(1j * np.linspace(0, 2.2, 60)))
    return Herd(origins, facings, varied_sizes(count, 0.12, seed), route, HerdOrders(seconds, gait, None, seed))


def least_gap(herd, takes, rate=24):
    """Between the colliders of any two, in heights, each taken as five spheres."""
    creature, times = takes[0].creature, np.arange(0, herd.orders.seconds, 1 / rate)
    own = [(index, each) for index, body in enumerate(creature.bodies) for each in body.colliders]
    bodies, radii = np.repeat([index for index, _ in own], 5), np.repeat([each.radius for _, each in own], 5)
    points = np.concatenate([np.linspace(each.start, each.end, 5) for _, each in own])
    placed = []
    for take, origin, facing, size in zip(takes, herd.origins, herd.facings, herd.sizes, strict=True):
        at = size * take.poses.place(creature, bodies, points)[np.searchsorted(take.time, times)]
        flat = origin + np.exp(1j * facing) * (at[..., 0] + 1j * at[..., 1])
        placed.append((np.stack([flat.real, flat.imag, at[..., 2]], -1).astype(np.float32), size * radii))
    least = creature.height
    for (one, one_radii), (other, other_radii) in combinations(placed, 2):
        boxes = np.maximum(one.min(1) - other.max(1), other.min(1) - one.max(1)).max(1) - 2.3 * radii.max()
        for frame in boxes.argsort():
            if boxes[frame] < least:
                apart = np.linalg.norm(one[frame, :, None] - other[frame], axis=-1)
                least = min(least, (apart - one_radii[:, None] - other_radii).min())
    return float(least / creature.height)


def most_in_time(takes, within=0.05):
    """The largest share of one's footfalls that come within this share of a stride of the same foot's of another."""
    falls = [take.time[1:][np.diff(planted_feet(take)[:, 0].astype(int)) > 0] for take in takes]
    return max(
        (abs(one[:, None] - other).min(1) < within * np.median(np.diff(one))).sum() / max(len(one), len(other))
        for one, other in combinations([each for each in falls if len(each) > 2], 2)
    )
