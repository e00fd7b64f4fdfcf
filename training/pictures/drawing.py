"""One frame of a take as an image: shaded colliders and muscles, on the floor."""

import math
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from ...solver.mechanics.posing import Array, unit
from .camera import OVERSAMPLING, Camera
from .floor import SKY, draw_floor, draw_pushes
from .motion import TakeView

SIDE_COLOURS = {0: (214, 208, 196), 1: (112, 164, 222), -1: (236, 190, 104)}  # middle, left, right
GHOST_COLOURS = {0: (170, 226, 190), 1: (130, 200, 190), -1: (190, 230, 160)}
SLACK, TAUT = np.array([96, 84, 132]), np.array([255, 24, 24])
_LIGHT = unit((-0.4, 0.6, 0.7)).astype(np.float32)  # right, up, towards the viewer


def draw_frame(motion: TakeView, frame: int, camera: Camera, pushes: bool = False) -> Image.Image:
    """`pushes` adds a bar under each body on the ground, as long as its share of the weight."""
    size = camera.size[0] * OVERSAMPLING, camera.size[1] * OVERSAMPLING
    camera = replace(camera, scale=camera.scale * OVERSAMPLING, size=size)
    image = Image.new("RGB", size, SKY)
    pen = ImageDraw.Draw(image)
    draw_floor(pen, camera, motion, frame)
    if pushes:
        draw_pushes(pen, camera, motion, frame)
    if (ghost := motion.ghost(frame)) is not None:
        image = Image.blend(image, _with_capsules(image, camera, motion, ghost, GHOST_COLOURS)[0], 0.6)
    image, nearness = _with_capsules(image, camera, motion, motion.capsules(frame), SIDE_COLOURS)
    _draw_muscles(image, nearness, camera, motion, frame)
    return image.reduce(OVERSAMPLING)


def _with_capsules(
    image: Image.Image, camera: Camera, motion: TakeView, capsules: Array, colours: dict[int, tuple[int, int, int]]
) -> tuple[Image.Image, Array]:
    pixels, nearness = np.array(image), np.full(camera.size[::-1], -np.inf, np.float32)
    for ends, radius, body in zip(camera.project(capsules), motion.radii, motion.capsule_bodies, strict=True):
        _draw_capsule(pixels, nearness, ends, float(radius * camera.scale), colours[motion.sides[body]])
    return Image.fromarray(pixels), nearness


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


def _draw_muscles(image: Image.Image, nearness: Array, camera: Camera, motion: TakeView, frame: int) -> None:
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
