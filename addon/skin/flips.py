"""The faces that the least move could turn over: those that a joint's crease crushes, and slivers."""

from dataclasses import dataclass

import numpy as np

from ...solver.mechanics.posing import Array, pose_creature
from ...solver.mechanics.transforms import body_moves
from .musculature import Musculature

POSES = 24  # that are tried
RANGE_USED = 0.8  # of each joint's, in them
CRUSHED = 0.1  # of its area, as seen from the side that it should face
COARSE = 0.04  # heights: a larger face is hardly turned by a bulge, and holding it would still a whole limb
MOST_FACES = 30_000  # that are tried, since a crease on a dense mesh is many faces wide
THIN = 0.06  # of its length: a narrower face is a sliver
ROUNDS = 4  # for slivers that lie on one another


def folding(muscles: Musculature, points: Array, triangles: Array, bodies: Array, weights: Array) -> Array:
    """The triangles that plain skinning crushes or folds within the joints' ranges."""
    creature, own = muscles.creature, ((bodies == bodies[:, :1]) * weights).sum(1)
    blended = (own[triangles] < 0.98).any(1) | (np.ptp(bodies[triangles, 0], axis=1) > 0)
    tried = triangles[blended]
    tried = tried[np.linalg.norm(_normals(points[tried]), axis=1) < (COARSE * creature.height) ** 2]
    tried = tried[:: max(len(tried) // MOST_FACES, 1)]
    used, corners = np.unique(tried, return_inverse=True)
    shares = np.zeros((len(used), len(creature.bodies)), np.float32)
    np.add.at(shares, (np.arange(len(used))[:, None], bodies[used]), weights[used])
    corners, normals = corners.reshape(-1, 3), _normals(points[tried])
    # Each axis goes through its range, in an order of its own.
    spread = (np.outer(np.arange(POSES), np.sqrt(np.arange(len(creature.axes)) + 1.5)) * 0.754877) % 1
    crushed = np.zeros(len(tried), bool)
    for angles in RANGE_USED * (creature.ranges[0] + spread * np.ptp(creature.ranges, axis=0)):
        moves = body_moves(creature, pose_creature(creature, angles)) @ np.linalg.inv(muscles.rest)
        blends = (shares @ moves[:, :3].reshape(-1, 12).astype(np.float32)).reshape(-1, 3, 4)
        posed = np.einsum("pij,pj->pi", blends[..., :3], points[used]) + blends[..., 3]
        carried = np.einsum("tij,tj->ti", blends[corners[:, 0], :, :3], normals)
        crushed |= (_normals(posed[corners]) * carried).sum(1) < CRUSHED * (carried**2).sum(1)
    return np.asarray(tried[crushed])


@dataclass(frozen=True, eq=False)
class Slivers:
    """A sliver stays as it is if its blunt corner moves with the long edge that it lies beside."""

    corners: Array  # with all the vertices that seams have split from them
    ends: Array  # (corners, 2)
    shares: Array  # (corners, 1): how far along that edge

    @staticmethod
    def of(points: Array, triangles: Array, places: Array) -> "Slivers":
        """`places` has the same number for vertices that are in one place."""
        squares = ((points[triangles[:, [2, 0, 1]]] - points[triangles[:, [1, 2, 0]]]) ** 2).sum(2)
        thinness = np.linalg.norm(_normals(points[triangles]), axis=1) / np.maximum(squares.max(1), 1e-30)
        thin = np.flatnonzero(thinness < THIN)
        thin = thin[np.argsort(-thinness[thin])]
        blunt, start, end = np.take_along_axis(triangles[thin], (squares[thin].argmax(1)[:, None] + [0, 1, 2]) % 3, 1).T
        shares = ((points[blunt] - points[start]) * (points[end] - points[start])).sum(1)
        shares /= np.maximum(squares[thin].max(1), 1e-30)
        at_place = np.full(len(points), -1)
        at_place[places[blunt]] = np.arange(len(thin))  # the thinnest comes last, and stays
        corners = np.flatnonzero(at_place[places] >= 0)
        own = at_place[places[corners]]
        return Slivers(corners, np.c_[start, end][own], shares[own, None])

    def kept_flat(self, moves: Array) -> Array:
        """Changes `moves`. What they leave still, such as armour, stays still."""
        moving = moves[self.corners].any(1)
        corners, ends, shares = self.corners[moving], self.ends[moving], self.shares[moving]
        for _ in range(ROUNDS):
            moves[corners] = (1 - shares) * moves[ends[:, 0]] + shares * moves[ends[:, 1]]
        return moves


def _normals(corners: Array) -> Array:
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
