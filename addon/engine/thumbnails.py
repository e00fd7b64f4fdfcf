"""A small picture of a take: three of its poses from the side, over its path from above. NumPy only."""

import numpy as np

from ...solver.body.links import Colliders
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, Pose
from ...solver.take import Take

SIZE = 128  # pixels
_MOMENTS = (0.15, 0.55, 1.0)  # shares of the take
_POSE_COLOURS = np.array([(0.42, 0.47, 0.55), (0.62, 0.68, 0.76), (1.0, 0.72, 0.35)])
_BACKGROUND, _PATH_COLOUR = (0.13, 0.14, 0.16, 1.0), (0.35, 0.65, 0.45)
_POSES_AREA, _PATH_AREA = ((0.05, 0.3), (0.95, 0.96)), ((0.08, 0.05), (0.92, 0.24))
_PATH_POINTS = 32


def thumbnail(take: Take) -> Array:
    """(SIZE, SIZE, 4), from the bottom row up."""
    picture = np.tile(np.array(_BACKGROUND, np.float32), (SIZE, SIZE, 1))
    path = take.positions[np.linspace(0, len(take.time) - 1, _PATH_POINTS).astype(int), 0, :2]
    path = _fitted(path, _PATH_AREA, least=take.creature.height)[0]
    _paint(picture, path[:-1], path[1:], np.full(len(path) - 1, 1.2), _PATH_COLOUR)
    colliders = Colliders.of(take.creature)
    if not len(colliders.radii):
        return picture
    ends = np.array([_from_the_side(take, colliders, round(share * (len(take.time) - 1))) for share in _MOMENTS])
    ends[..., 0] += np.arange(len(ends))[:, None, None] * max(0.4 * np.ptp(ends[..., 0]), 0.3 * np.ptp(ends[..., 1]))
    ends, scale = _fitted(ends, _POSES_AREA, margin=float(colliders.radii.max()))
    for (starts, stops), colour in zip(ends, _POSE_COLOURS, strict=True):
        _paint(picture, starts, stops, np.maximum(scale * colliders.radii, 0.8), colour)
    return picture


def _from_the_side(take: Take, colliders: Colliders, frame: int) -> Array:
    """(2, colliders, 2): their ends, ahead of the root and above the lowest."""
    pose = Pose.of(take.positions[frame], take.rotations[frame])
    ends = np.array([pose.place(take.creature, colliders.bodies, each) for each in (colliders.starts, colliders.ends)])
    facing = np.angle(rotations.headings(take.rotations[frame, 0]))
    ahead = (ends - take.positions[frame, 0]) @ [np.cos(facing), np.sin(facing), 0]
    return np.stack([ahead, ends[..., 2] - (ends[..., 2] - colliders.radii).min()], -1)


def _fitted(
    points: Array, area: tuple[tuple[float, float], ...], margin: float = 0.0, least: float = 1e-9
) -> tuple[Array, float]:
    """In pixels, in the middle of the area, and the scale."""
    (low, high), flat = SIZE * np.array(area), points.reshape(-1, 2)
    scale = float(((high - low) / np.maximum(np.ptp(flat, axis=0) + 2 * margin, [least, 1e-9])).min())
    return (points - (flat.min(0) + flat.max(0)) / 2) * scale + (low + high) / 2, scale


def _paint(picture: Array, starts: Array, stops: Array, radii: Array, colour: Array | tuple[float, ...]) -> None:
    """Capsules, with soft edges."""
    pixels = (np.arange(SIZE) + 1j * np.arange(SIZE)[:, None] + 0.5 + 0.5j).astype(np.complex64)
    cover = np.zeros((SIZE, SIZE), np.float32)
    for start, stop, radius in zip(starts @ [1, 1j], stops @ [1, 1j], radii, strict=True):
        along = ((pixels - start) / (stop - start or 1e-6)).real.clip(0, 1)
        np.maximum(cover, (radius + 0.5 - abs(pixels - start - along * (stop - start))).clip(0, 1), out=cover)
    picture[..., :3] += cover[..., None] * (np.array(colour) - picture[..., :3])
