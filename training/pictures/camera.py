"""Where a picture of a take is seen from."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...solver.mechanics.posing import Array
from .motion import TakeView

OVERSAMPLING = 2  # pictures are drawn this many times too large, to smooth their edges


@dataclass(frozen=True)
class Camera:
    """A parallel projection with `target` in the middle of the image."""

    target: Array
    azimuth: float  # of the camera, seen from the target; radians from +X
    elevation: float
    scale: float = 1.0  # pixels a metre
    size: tuple[int, int] = (0, 0)

    @cached_property
    def axes(self) -> Array:
        """Rows: right, up, and towards the camera."""
        right = np.array([-math.sin(self.azimuth), math.cos(self.azimuth), 0])
        level = np.array([math.cos(self.azimuth), math.sin(self.azimuth), 0])
        towards = math.cos(self.elevation) * level + (0, 0, math.sin(self.elevation))
        return np.array([right, np.cross(towards, right), towards])

    def project(self, points: Array) -> Array:
        """Column, row and nearness, all in pixels."""
        seen = (points - self.target) @ self.axes.T * self.scale
        return seen * (1, -1, 1) + (self.size[0] / 2, self.size[1] / 2, 0)


def extent(motion: TakeView, frames: Array, cameras: list[Camera]) -> tuple[Array, Array]:
    """The corners of the box, right and up from each camera's target, that holds all that is to be seen."""
    corners = []
    for frame, camera in zip(frames, cameras, strict=True):
        corners.append((motion.track[frame] - camera.target) @ camera.axes[:2].T)
        for capsules in (motion.capsules(frame), motion.ghost(frame)):
            if capsules is not None:
                seen, reach = (capsules - camera.target) @ camera.axes[:2].T, motion.radii[:, None, None]
                corners += [(seen - reach).min((0, 1)), (seen + reach).max((0, 1))]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def framed(camera: Camera, low: Array, high: Array, scale: float, size: tuple[int, int]) -> Camera:
    return replace(camera, target=camera.target + (low + high) / 2 @ camera.axes[:2], scale=scale, size=size)
