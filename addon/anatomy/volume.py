"""Points that evenly fill the union of any triangles' insides, however open, split or overlapping they are.

Rays run both ways along the three directions of a lattice, counting the surfaces they leave and enter. That
samples the generalised winding number in six directions; a point is inside if most of them say so.
"""

import numpy as np

from ...solver.mechanics.posing import Array, rotation_about

# An odd tilt keeps flat faces from lining up with the lattice, so their errors cancel.
TILT = rotation_about((0.52, 0.61, 0.73), 0.21)

TRIAL_CELLS, MOST_CELLS = 200_000, 6_000_000  # to find how much of the box is filled; and a bound on the memory
VOTES = 4  # of six: a tube with both ends open still counts
THINNEST_BOX = 0.01  # of its longest side, so that a flat sheet still gets a lattice
SYMMETRIC = 1e-4  # skewness: with less, noise would decide which way an axis points
NEIGHBOURS = np.r_[np.eye(3, dtype=int), -np.eye(3, dtype=int)]
TIE_BREAK = [0.83, 0.47, 0.31]  # such an axis points this way, to which no rig is aligned


def fill(corners: Array, wanted: int) -> tuple[Array, float, Array]:
    """About `wanted` points inside these triangles (triangles, 3, 3), the volume of each, and those just outside."""
    flat = corners.reshape(-1, 3)
    middle = flat.mean(0)
    frame = TILT @ _principal_axes(corners)
    aligned = (corners - middle) @ frame.T
    low, extent = aligned.min((0, 1)), np.ptp(aligned, axis=(0, 1))
    box = float(np.prod(np.maximum(extent, THINNEST_BOX * extent.max())))
    if not box > 0:
        return np.zeros((0, 3)), 0.0, np.zeros((0, 3))
    step = (box / TRIAL_CELLS) ** (1 / 3)
    share = max(len(_inside_cells((aligned - low) / step)), 1) / TRIAL_CELLS
    step = (box / min(wanted / share, MOST_CELLS)) ** (1 / 3)
    cells = _inside_cells((aligned - low) / step)
    inside, outside = ((each * step + low) @ frame + middle for each in (cells, _beside(cells)))
    return inside, step**3, outside


def _beside(cells: Array) -> Array:
    """The empty cells next to these."""
    filled = np.zeros(cells.max(0, initial=0) + 3, bool)
    filled[tuple(cells.T + 1)] = True
    beside = np.unique(np.ravel_multi_index((cells[:, None] + 1 + NEIGHBOURS).reshape(-1, 3).T, filled.shape))
    return np.transpose(np.unravel_index(beside[~filled.ravel()[beside]], filled.shape)) - 1


def _principal_axes(corners: Array) -> Array:
    """The directions of a tight box, so that a long creature wastes few cells."""
    points = corners[:: max(1, len(corners) // 20_000)].reshape(-1, 3)
    axes = np.linalg.eigh(np.cov(points.T))[1].T
    # Holes are judged along the lattice, so it must turn with the rig: each axis points the way of the points' skew.
    trails = (((points - points.mean(0)) @ axes.T) ** 3).mean(0)
    axes *= np.where(trails < 0, -1, 1)[:, None]
    even = abs(trails) < SYMMETRIC * points.std(0).max() ** 3
    axes[even] *= np.sign(axes[even] @ TIE_BREAK + 1e-30)[:, None]
    axes[abs(trails).argmin()] *= np.sign(np.linalg.det(axes))
    return axes


def _inside_cells(corners: Array) -> Array:
    """The whole-number points that are inside triangles given in lattice units."""
    shape = corners.max((0, 1)).astype(int) + 2
    votes = np.zeros(shape, np.int8)
    for axis in range(3):
        order = [(axis + 1) % 3, (axis + 2) % 3, axis]
        crossings = np.zeros(shape[order], np.int8)
        for first in range(0, len(corners), 100_000):
            cells, signs = _crossings(corners[first : first + 100_000][:, :, order])
            np.add.at(crossings, tuple(np.minimum(cells, shape[order] - 1).T), signs)
        behind = np.cumsum(crossings, axis=2, dtype=np.int8)
        votes += np.transpose((behind != 0).astype(np.int8) + (behind != behind[:, :, -1:]), np.argsort(order))
    return np.argwhere(votes >= VOTES)


def _crossings(corners: Array) -> tuple[Array, Array]:
    """Where the rays along the last axis meet each triangle: the first cell past it, and which way it faces."""
    a, b, c = corners[:, 0], corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    twice_area = b[:, 0] * c[:, 1] - b[:, 1] * c[:, 0]
    low = np.ceil(corners[:, :, :2].min(1)).astype(int)
    size = np.floor(corners[:, :, :2].max(1)).astype(int) - low + 1
    counts = size.prod(1) * (twice_area != 0)
    cells, signs = [np.zeros((0, 3), int)], [np.zeros(0, np.int8)]
    batches = np.cumsum(counts) // 1_000_000  # large triangles would otherwise take any amount of memory
    for batch in np.unique(batches):
        chosen = np.flatnonzero(batches == batch)
        each = np.repeat(chosen, counts[chosen])
        within = np.arange(len(each)) - np.repeat(np.cumsum(counts[chosen]) - counts[chosen], counts[chosen])
        ray = low[each] + np.stack(np.divmod(within, size[each, 1]), axis=1)
        x, y = (ray - a[each, :2]).T
        u = (x * c[each, 1] - y * c[each, 0]) / twice_area[each]
        v = (y * b[each, 0] - x * b[each, 1]) / twice_area[each]
        hit = (u >= 0) & (v >= 0) & (u + v <= 1)
        each = each[hit]
        depth = a[each, 2] + u[hit] * b[each, 2] + v[hit] * c[each, 2]
        cells.append(np.c_[ray[hit], np.ceil(depth).astype(int).clip(0)])
        signs.append(np.sign(twice_area[each]).astype(np.int8))
    return np.concatenate(cells), np.concatenate(signs)
