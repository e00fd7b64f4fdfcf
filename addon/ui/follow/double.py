"""The rig's own skin on the simulated bodies, for drawing. NumPy only."""

import numpy as np

from ....solver.mechanics.posing import Array, pose_bodies
from ....solver.mechanics.transforms import as_columns, body_moves, carried
from ...anatomy.measure import counted_skins
from ...follow.casting import Cast
from ..preview.ghosts import Figure

MOST_VERTICES = 60_000  # a denser skin would slow the playback, so its colliders are drawn
INFLUENCES = 3


class Double:
    def __init__(self, cast: Cast) -> None:
        self.cast, skins = cast, counted_skins(cast.rig, cast.measure.meshes)
        counts = np.cumsum([0, *(len(skin.vertices) for skin in skins)])
        self._figure = None if 0 < counts[-1] <= MOST_VERTICES else Figure(cast.creature)
        if self._figure:
            self.triangles = self._figure.triangles
            return
        self.triangles = np.concatenate([skin.triangles + first for skin, first in zip(skins, counts, strict=False)])
        self._columns = as_columns(np.concatenate([skin.vertices for skin in skins]))
        bones, weights = [], []
        for skin in skins:
            padded = np.pad(skin.weights, ((0, 0), (0, INFLUENCES)))
            strongest = np.argsort(-padded, axis=1, kind="stable")[:, :INFLUENCES]
            bones.append(np.take_along_axis(np.pad(skin.bones, ((0, 0), (0, INFLUENCES))), strongest, 1))
            weights.append(np.take_along_axis(padded, strongest, 1) + 1e-9)
        self._bound, shares = cast.bound_bones[np.concatenate(bones)].T, np.concatenate(weights).T
        self._shares = (shares / shares.sum(0)).astype(np.float32)
        self._from_rest = np.linalg.inv(cast.rig.rest[cast.bound_rows])

    def posed(self, root: Array, turns: Array) -> Array:
        """Its vertices, in creature space."""
        if self._figure:
            return self._figure.posed(root, turns)[0]
        creature, bodies = self.cast.creature, self.cast.map
        moves = (
            bodies.to_creature
            @ bodies.wanted(body_moves(creature, pose_bodies(creature, root, turns)))
            @ self._from_rest
        )
        parts = (
            carried(moves, bound, self._columns) * share for bound, share in zip(self._bound, self._shares, strict=True)
        )
        return np.asarray(sum(parts)).T
