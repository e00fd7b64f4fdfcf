"""A balanced tree of boxes over many small things, built and searched a level at a time."""

from dataclasses import dataclass

import numpy as np

from .posing import Array

LEAF_SIZE = 2


@dataclass(frozen=True)
class BoxTree:
    """Node 1 is the root, and node i has the children 2i and 2i + 1. Node 0 is unused."""

    order: Array  # (things,): in the order of the leaves
    starts: Array  # (leaves + 1,): where each leaf's things begin in `order`
    lows: Array  # (nodes, 3)
    highs: Array

    @property
    def leaves(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def of(cls, corners: Array) -> "BoxTree":
        """`corners` is (things, corners, 3). Each node is halved across the longest spread of its things."""
        low, high, count = corners.min(1), corners.max(1), len(corners)
        order, leaves, starts, middles = np.arange(count), 1, np.array([0, count]), low + high
        while count > LEAF_SIZE * leaves:
            own, nodes = middles[order], np.repeat(np.arange(leaves), np.diff(starts))
            least = np.minimum.reduceat(own, starts[:-1])
            spread = np.maximum.reduceat(own, starts[:-1]) - least
            along = (own - least[nodes])[np.arange(count), spread.argmax(1)[nodes]]
            order = order[np.argsort(nodes + along / (2 * spread.max(1)[nodes] + 1e-300), kind="stable")]
            leaves *= 2
            starts = np.arange(leaves + 1) * count // leaves
        lows, highs = np.zeros((2, 2 * leaves, 3))
        lows[leaves:] = np.minimum.reduceat(low[order], starts[:-1])
        highs[leaves:] = np.maximum.reduceat(high[order], starts[:-1])
        while leaves := leaves // 2:
            lows[leaves : 2 * leaves] = lows[2 * leaves : 4 * leaves].reshape(-1, 2, 3).min(1)
            highs[leaves : 2 * leaves] = highs[2 * leaves : 4 * leaves].reshape(-1, 2, 3).max(1)
        return cls(order, starts, lows, highs)

    def along_rays(self, origins: Array, directions: Array) -> tuple[Array, Array]:
        """Pairs of a ray and a thing that it may hit."""
        rays, nodes = np.arange(len(origins)), np.ones(len(origins), int)
        slack = 1e-9 * (self.highs[1] - self.lows[1]).max()
        per_step = 1 / np.where(abs(directions) < 1e-30, 1e-30, directions)
        while True:
            ends = (np.array([self.lows[nodes] - slack, self.highs[nodes] + slack]) - origins[rays]) * per_step[rays]
            met = ends.min(0).max(1).clip(0) <= ends.max(0).min(1)
            rays, nodes = rays[met], nodes[met]
            if not len(nodes) or nodes[0] >= self.leaves:
                break
            rays, nodes = rays.repeat(2), (2 * nodes[:, None] + (0, 1)).ravel()
        places = self.starts[nodes - self.leaves, None] + np.arange(LEAF_SIZE)
        held = places < self.starts[nodes - self.leaves + 1, None]
        return np.broadcast_to(rays[:, None], held.shape)[held], self.order[places[held]]
