"""Where the previewed creature's world lies in the scene."""

import numpy as np

from ....solver.mechanics.posing import Array


class Placement:
    """The armature object's matrix at the shot's first frame. Moving the object moves the preview, but whatever moves
    it from frame to frame, such as its own keys, a parent's or a constraint, is undone."""

    def __init__(self, first: int, matrix: Array) -> None:
        self.matrix = self._now = matrix
        self._first = self._frame = first

    def follow(self, frame: int, matrix: Array) -> bool:
        """Call it after each evaluation of the scene. Returns whether the object has moved."""
        moved = not np.array_equal(matrix, self._now)
        if frame == self._first:
            self.matrix = matrix
        elif frame == self._frame and moved:
            self.matrix = matrix @ np.linalg.pinv(self._now) @ self.matrix
        self._frame, self._now = frame, matrix
        return moved

    @property
    def correction(self) -> Array:
        """In the armature's space."""
        return np.asarray(np.linalg.pinv(self._now) @ self.matrix)
