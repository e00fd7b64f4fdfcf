"""The ground of a take, with its boxes, and the shadow, footprints and loads on it."""

import math

import numpy as np
from PIL import ImageDraw

from ...solver.ground import BOX_FACES, Plane
from ...solver.mechanics.posing import Array, unit
from .camera import OVERSAMPLING, Camera
from .motion import LOADED, TakeView

SKY, FLOOR, RULING, SHADOW = (250, 250, 248), (234, 235, 232), (205, 208, 206), (190, 194, 196)
FOOTPRINT, PUSH = (96, 104, 112), (20, 160, 70)
_SUN = unit((-0.5, -0.5, 0.7))
_MOST_TILES = 30  # of uneven ground, each way from the middle


def ruling_step(motion: TakeView) -> float:
    """A round number of metres, about a quarter of the creature's height."""
    wanted = motion.take.creature.height / 4
    decade = 10 ** math.floor(math.log10(wanted))
    return min((step * decade for step in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / wanted)))


def draw_floor(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    """A level camera sees the ground cut through under the creature, and any other sees its surface."""
    if camera.elevation:
        level = isinstance(motion.ground(frame), Plane)
        (_draw_plane if level else _draw_tiles)(pen, camera, motion, frame)
        _draw_shadow(pen, camera, motion, frame)
        _draw_footprints(pen, camera, motion, frame)
    else:
        _draw_section(pen, camera, motion, frame)
    for box in sorted(motion.take.world_at(frame).boxes, key=lambda box: float(camera.axes[2] @ box.centre)):
        _draw_faces(pen, camera, box.corners[BOX_FACES], FOOTPRINT)


def draw_pushes(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    """A bar under each body on the ground, as long as its share of the weight."""
    capsules, up, height = motion.capsules(frame), motion.up(frame), motion.take.creature.height
    for body in np.flatnonzero(motion.loads[frame] > LOADED):
        own = motion.capsule_bodies == body
        soles = (capsules[own] - motion.radii[own, None, None] * up).reshape(-1, 3)
        gaps = (soles - motion.beneath(frame, soles)) @ up
        start = soles[gaps < gaps.min() + 0.004 * height].mean(0)
        length = (0.25 + 0.75 * min(motion.loads[frame, body], 1)) * 0.1 * camera.size[1] / camera.scale
        pen.line(_flat(camera, np.array([start, start - length * up])), PUSH, 6 * OVERSAMPLING)


def _flat(camera: Camera, points: Array) -> list[float]:
    return list(camera.project(points)[..., :2].ravel().tolist())


def _draw_section(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    """In blocks that stay put in the world, against which a sliding foot shows."""
    step, up, right = ruling_step(motion), motion.up(frame), camera.axes[0]
    along, middle = unit(right - (0, 0, right @ up / up[2])), motion.track[frame]
    reach, place = math.hypot(*camera.size) / camera.scale, middle @ along
    inwards = -2 * reach * np.cross(camera.axes[2], along)
    first, last = math.floor((place - reach) / step), math.ceil((place + reach) / step)
    for block in range(max(first, round(place / step) - 200), min(last, round(place / step) + 200)):
        edge = motion.beneath(frame, middle + np.outer(np.linspace(block, block + 1, 9) * step - place, along))
        pen.polygon(_flat(camera, np.r_[edge, edge[[-1, 0]] + inwards]), (FLOOR, RULING)[block % 2])
        pen.line(_flat(camera, edge), FOOTPRINT, OVERSAMPLING)


def _surface_grid(camera: Camera, motion: TakeView, frame: int, step: float, most: int) -> Array:
    """(n, n, 3): points of the ground that stay put in the world, and fill the image if `most` allows."""
    up = motion.up(frame)
    across = unit(np.cross(up, (1, 0, 0)))
    axes = np.array([np.cross(across, up), across])
    middle = motion.beneath(frame, camera.target)
    reach = math.hypot(*camera.size) / camera.scale / 2 + np.linalg.norm(camera.target - middle)
    count = min(math.ceil(reach / max(abs(up @ camera.axes[2]), 0.1) / step), most)
    cells = np.moveaxis(np.indices((2 * count + 1,) * 2), 0, -1) - count + np.round(axes @ middle / step)
    return motion.beneath(frame, cells * step @ axes)


def _draw_plane(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    pen.rectangle((0, 0, *camera.size), FLOOR)
    grid = _surface_grid(camera, motion, frame, ruling_step(motion), 100)
    for line in (*grid[:, [0, -1]], *grid[[0, -1]].swapaxes(0, 1)):
        pen.line(_flat(camera, line), RULING, OVERSAMPLING)


def _draw_tiles(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    grid = _surface_grid(camera, motion, frame, ruling_step(motion) / 2, _MOST_TILES)
    _draw_faces(pen, camera, np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], 2), RULING)


def _draw_faces(pen: ImageDraw.ImageDraw, camera: Camera, quads: Array, outline: tuple[int, int, int]) -> None:
    quads = quads.reshape(-1, 4, 3)
    normals, seen = unit(np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])), camera.project(quads)
    shades = np.outer(np.clip(0.72 + 0.4 * normals @ _SUN, 0.6, 1.06), FLOOR).astype(int)
    shown = (seen[..., :2].max(1) > 0).all(1) & (seen[..., :2].min(1) < camera.size).all(1)
    shown = np.flatnonzero(shown & (normals @ camera.axes[2] > 0))
    for face in shown[np.argsort(seen[shown, :, 2].mean(1))]:
        pen.polygon(seen[face, :, :2].ravel().tolist(), tuple(shades[face].tolist()), outline)


def _draw_shadow(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    flat, up = motion.beneath(frame, motion.capsules(frame)), motion.up(frame)
    along = unit(unit(flat[:, 1] - flat[:, 0]) + 1e-3 * np.cross(up, (0, 1, 0)))
    turn = np.linspace(-np.pi / 2, np.pi / 2, 7)[:, None]
    cap = (np.cos(turn) * along[:, None] + np.sin(turn) * np.cross(up, along)[:, None]) * motion.radii[:, None, None]
    for outline in camera.project(np.concatenate([flat[:, 1:] + cap, flat[:, :1] - cap], 1))[..., :2]:
        pen.polygon(outline.ravel().tolist(), SHADOW)


def _draw_footprints(pen: ImageDraw.ImageDraw, camera: Camera, motion: TakeView, frame: int) -> None:
    """A foot that grips leaves a dot, and one that skates leaves a streak."""
    for foot in motion.footfalls:
        prints = camera.project(foot.points[:frame][foot.down[:frame]])[:, :2].round()
        for x, y in np.unique(prints[((prints > 0) & (prints < camera.size)).all(1)], axis=0).tolist():
            pen.ellipse((x - 4, y - 2, x + 4, y + 2), FOOTPRINT)
