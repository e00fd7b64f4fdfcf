"""One frame of a take as an image: shaded colliders, muscles, and a ruled floor with shadow and footprints."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from PIL import Image, ImageDraw

from ...solver.posing import Array, unit
from .motion import LOADED, Motion

SKY, FLOOR, RULING, SHADOW = (250, 250, 248), (234, 235, 232), (205, 208, 206), (190, 194, 196)
FOOTPRINT, PUSH = (96, 104, 112), (20, 160, 70)
SIDE_COLOURS = {0: (214, 208, 196), 1: (112, 164, 222), -1: (236, 190, 104)}  # middle, left, right
SLACK, TAUT = np.array([96, 84, 132]), np.array([255, 24, 24])
_LIGHT = unit((-0.4, 0.6, 0.7)).astype(np.float32)  # right, up, towards the viewer
_OVERSAMPLING = 2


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


def extent(motion: Motion, frames: Array, cameras: list[Camera]) -> tuple[Array, Array]:
    """The corners of the box, right and up from each camera's target, that holds the creature and the floor below."""
    corners = []
    for frame, camera in zip(frames, cameras, strict=True):
        seen = (motion.capsules(frame) - camera.target) @ camera.axes[:2].T
        below = (motion.centres[frame] * (1, 1, 0) - camera.target) @ camera.axes[:2].T
        reach = motion.radii[:, None, None]
        corners += [(seen - reach).min((0, 1)), (seen + reach).max((0, 1)), below]
    return np.min(corners, axis=0), np.max(corners, axis=0)


def framed(camera: Camera, low: Array, high: Array, scale: float, size: tuple[int, int]) -> Camera:
    return replace(camera, target=camera.target + (low + high) / 2 @ camera.axes[:2], scale=scale, size=size)


def ruling_step(motion: Motion) -> float:
    """A round number of metres, about a quarter of the creature's height."""
    wanted = motion.take.creature.height / 4
    decade = 10 ** math.floor(math.log10(wanted))
    return min((step * decade for step in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / wanted)))


def draw_frame(motion: Motion, frame: int, camera: Camera, pushes: bool = False) -> Image.Image:
    """`pushes` adds a bar under each body on the ground, as long as its share of the weight."""
    size = camera.size[0] * _OVERSAMPLING, camera.size[1] * _OVERSAMPLING
    camera = replace(camera, scale=camera.scale * _OVERSAMPLING, size=size)
    capsules = motion.capsules(frame)
    image = Image.new("RGB", size, FLOOR if camera.elevation else SKY)
    pen = ImageDraw.Draw(image)
    if camera.elevation:
        _draw_shadow(pen, camera, capsules, motion.radii)
        _draw_grid(pen, camera, ruling_step(motion))
        _draw_footprints(pen, camera, motion, frame)
    else:
        _draw_floor_edge(pen, camera, ruling_step(motion))
    if pushes:
        _draw_pushes(pen, camera, motion, frame, capsules)

    pixels, nearness = np.array(image), np.full(size[::-1], -np.inf, np.float32)
    for ends, radius, body in zip(camera.project(capsules), motion.radii, motion.capsule_bodies, strict=True):
        _draw_capsule(pixels, nearness, ends, float(radius * camera.scale), SIDE_COLOURS[motion.sides[body]])
    image = Image.fromarray(pixels)
    _draw_muscles(image, nearness, camera, motion, frame)
    return image.reduce(_OVERSAMPLING)


def _draw_grid(pen: ImageDraw.ImageDraw, camera: Camera, step: float) -> None:
    reach = (math.hypot(*camera.size) / camera.scale / 2 + abs(camera.target[2])) / math.sin(camera.elevation)
    count = min(math.ceil(reach / step), 200)
    middle = np.round(camera.target / step) * (1, 1, 0)
    lines = np.array([[(i, -count, 0), (i, count, 0)] for i in range(-count, count + 1)])
    for line in camera.project((np.concatenate([lines, lines[:, :, [1, 0, 2]]]) + middle) * step)[:, :, :2]:
        pen.line(line.ravel().tolist(), RULING, _OVERSAMPLING)


def _draw_floor_edge(pen: ImageDraw.ImageDraw, camera: Camera, step: float) -> None:
    """Blocks that stay put in the world, against which a sliding foot shows."""
    left, top, _ = camera.project(np.zeros(3))
    width = step * camera.scale
    if top < camera.size[1]:
        pen.rectangle((0, top, *camera.size), FLOOR)
        for start in np.arange(left % (2 * width) - 2 * width, camera.size[0], 2 * width):
            pen.rectangle((start, top, start + width, camera.size[1]), RULING)
        pen.line((0, top, camera.size[0], top), FOOTPRINT, _OVERSAMPLING)


def _draw_shadow(pen: ImageDraw.ImageDraw, camera: Camera, capsules: Array, radii: Array) -> None:
    flat = capsules * (1, 1, 0)
    across = np.cross(unit(flat[:, 1] - flat[:, 0]), (0, 0, 1))[:, None] * radii[:, None, None]
    bands = camera.project(np.concatenate([flat + across, flat[:, ::-1] - across], axis=1))[:, :, :2]
    for band, ends, radius in zip(bands, camera.project(flat)[:, :, :2], radii * camera.scale, strict=True):
        pen.polygon(band.ravel().tolist(), SHADOW)
        reach = np.array([radius, radius * math.sin(camera.elevation)])
        for end in ends:
            pen.ellipse([*(end - reach), *(end + reach)], SHADOW)


def _draw_footprints(pen: ImageDraw.ImageDraw, camera: Camera, motion: Motion, frame: int) -> None:
    """A foot that grips leaves a dot, and one that skates leaves a streak."""
    for foot in motion.footfalls:
        prints = camera.project(foot.points[:frame][foot.down[:frame]] * (1, 1, 0))[:, :2].round()
        for x, y in np.unique(prints[((prints > 0) & (prints < camera.size)).all(1)], axis=0).tolist():
            pen.ellipse((x - 4, y - 2, x + 4, y + 2), FOOTPRINT)


def _draw_pushes(pen: ImageDraw.ImageDraw, camera: Camera, motion: Motion, frame: int, capsules: Array) -> None:
    for body in np.flatnonzero(motion.loads[frame] > LOADED):
        own = motion.capsule_bodies == body
        ends, heights = capsules[own], capsules[own][:, :, 2] - motion.radii[own, None]
        touching = ends[heights < heights.min() + 0.004 * motion.take.creature.height]
        x, y, _ = camera.project(touching.mean(0) * (1, 1, 0))
        length = (0.25 + 0.75 * min(motion.loads[frame, body], 1)) * (camera.size[1] - y)
        pen.line((x, y, x, y + length), PUSH, 6 * _OVERSAMPLING)


def _draw_capsule(pixels: Array, nearness: Array, ends: Array, radius: float, colour: tuple[int, int, int]) -> None:
    size = nearness.shape[::-1]
    left, top = np.clip(ends[:, :2].min(0) - radius, 0, size).astype(int)
    right, bottom = np.clip(ends[:, :2].max(0) + radius + 1, 0, size).astype(int)
    (x0, y0, z0), (dx, dy, dz) = ends[0].tolist(), (ends[1] - ends[0]).tolist()
    if math.hypot(dx, dy) < 1e-3:  # seen end on
        dx = 1e-3
    length = math.hypot(dx, dy)
    x, y = np.arange(left, right, dtype=np.float32) - x0, np.arange(top, bottom, dtype=np.float32)[:, None] - y0
    # Of all the spheres along the capsule, find the one that each pixel's ray meets first.
    chord = np.sqrt(np.maximum(radius**2 - ((y * dx - x * dy) / length) ** 2, 0))
    along = np.clip(((x * dx + y * dy) / length + chord * (dz / math.hypot(length, dz))) / length, 0, 1)
    x, y = x - along * dx, y - along * dy
    bulge = radius**2 - x * x - y * y
    z = np.sqrt(np.maximum(bulge, 0))
    surface = z0 + along * dz + z
    window = np.s_[top:bottom, left:right]
    shown = (bulge > 0) & (surface > nearness[window])
    lit = (x[shown] * _LIGHT[0] - y[shown] * _LIGHT[1] + z[shown] * _LIGHT[2]) / radius
    rim = np.minimum(z[shown] * (2.5 / radius), 1)
    nearness[window][shown] = surface[shown]
    pixels[window][shown] = ((0.7 + 0.36 * lit) * (0.6 + 0.4 * rim))[:, None] * np.array(colour, np.float32)


def _draw_muscles(image: Image.Image, nearness: Array, camera: Camera, motion: Motion, frame: int) -> None:
    if not len(motion.strand_muscles):
        return
    strands = camera.project(motion.strands(frame))
    # Muscles lie inside the colliders, so each is brought forward by the thickness of its own limb.
    thickness = np.zeros(len(motion.sides))
    np.maximum.at(thickness, motion.capsule_bodies, motion.radii)
    fronts = strands[:, :, 2].max(1) + 1.1 * camera.scale * thickness[motion.strand_bodies].min(1)
    activations = np.clip(motion.take.activations[frame, motion.strand_muscles], 0, 1)
    colours = (SLACK + np.sqrt(activations)[:, None] * (TAUT - SLACK)).astype(int)
    widths = np.maximum((0.005 + 0.009 * activations) * motion.take.creature.height * camera.scale, 2).astype(int)
    paint, depth = Image.new("RGB", image.size), Image.new("F", image.size, -np.inf)
    paint_pen, depth_pen = ImageDraw.Draw(paint), ImageDraw.Draw(depth)
    for index in np.argsort(fronts):
        line, width = strands[index, :, :2].ravel().tolist(), int(widths[index])
        paint_pen.line(line, tuple(colours[index].tolist()), width)
        depth_pen.line(line, float(fronts[index]), width)
    image.paste(paint, mask=Image.fromarray(np.asarray(depth) > nearness))
