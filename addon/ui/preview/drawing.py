"""What the viewport shows of the engine's work: the ground, a shove, the learning curve and the network."""

from typing import Any

import blf
import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ....solver.posing import Array
from ....training.live.shot import floor_grid
from ...engine.lesson import Lesson
from ..direct.shots import world_from_creature
from ..overlay import colours, painting
from ..overlay.colours import Colour
from ..sidebar import tab_is_open
from ..train.operators import current_lesson
from .network import Column, Network
from .playing import drag
from .stage import Stage, current_stage

POSITIVE: Colour = (1.0, 0.55, 0.12, 0.9)
NEGATIVE: Colour = (0.2, 0.55, 1.0, 0.9)
BACKDROP: Colour = (0.008, 0.008, 0.01, 0.88)
FLOOR: Colour = (0.35, 0.6, 0.4, 0.7)
GREY: Colour = (0.75, 0.75, 0.75, 1.0)
MARGIN, CHART, DIAGRAM = 16, (300, 150), (720, 280)  # pixels, at a scale of one

_handlers: list[Any] = []
_network: list[Network] = []


def _lines(ends: Any, colour: Colour | Array, width: float) -> None:
    ends = np.asarray(ends, float).reshape(-1, np.shape(ends)[-1])
    if len(ends):
        ends = np.pad(ends, ((0, 0), (0, 3 - ends.shape[1])))
        painting.draw_lines(painting.line_batch(ends, np.broadcast_to(colour, (len(ends), 4))), width)


def _boxes(lows: Any, highs: Any, colour: Any) -> None:
    shares = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    corners = np.array(lows, float)[:, None] + shares * np.subtract(highs, lows)[:, None]
    tints = np.broadcast_to(np.reshape(colour, (-1, 1, 4)), (*corners.shape[:2], 4))
    painting.draw_flat(painting.flat_batch(np.pad(corners, ((0, 0), (0, 0), (0, 1))), tints))


def _text(text: str, x: float, y: float, colour: Colour = GREY, align: float = 0.0) -> None:
    blf.size(0, 10.5 * painting.pixel_size())
    blf.color(0, *colour)
    blf.position(0, x - align * blf.dimensions(0, text)[0], y, 0)
    blf.draw(0, text)
    gpu.state.blend_set("ALPHA")  # drawing text turns it off


def draw_world() -> None:
    stage = current_stage()
    if not (stage and stage.armature and bpy.context.space_data.overlay.show_overlays):
        return
    frame = stage.reel.frame(stage.frame)
    if frame is None or not stage.armature.matrix_world.determinant():
        return
    with painting.placed(Matrix(world_from_creature(stage.armature, stage.creature).tolist()), in_front=False):
        if "floor" in frame and not stage.ground:  # a mesh shows itself
            nodes = np.stack([*floor_grid(stage.creature, frame["root"]), frame["floor"]], -1)
            ends = np.reshape([np.stack([each[:-1], each[1:]], 2) for each in (nodes, nodes.swapaxes(0, 1))], (-1, 3))
            gpu.state.depth_test_set("LESS_EQUAL")
            painting.line_batch(ends, np.tile(FLOOR, (len(ends), 1))).draw(gpu.shader.from_builtin("SMOOTH_COLOR"))
        if (force := stage.reel.shot.cues["shove"][stage.frame]).any():
            _lines([frame["root"] - force * stage.creature.length_scale * 2, frame["root"]], colours.ACTIVE, 5)
    if drag:
        with painting.placed(Matrix(), in_front=False):
            _lines(drag, colours.ACTIVE, 3)


def draw_charts() -> None:
    context, stage, lesson, scale = bpy.context, current_stage(), current_lesson(), painting.pixel_size()
    if not (stage or lesson) or not context.space_data.overlay.show_overlays:
        return
    tools = sum(region.width for region in context.area.regions if region.type == "TOOLS")
    corner = np.array([tools + MARGIN * scale, MARGIN * scale])
    with painting.placed(Matrix(), in_front=False):
        if lesson and lesson.running and lesson.progress and tab_is_open(context):
            _draw_curve(lesson, corner, np.multiply(CHART, scale), scale)
            corner[1] += (CHART[1] + MARGIN) * scale
        if stage and context.window_manager.thew_show_network and (columns := network_columns(stage)):
            _draw_network(columns, corner, np.multiply(DIAGRAM, scale), scale)


def network_columns(stage: Stage) -> list[Column]:
    about, frame = stage.reel.about, stage.reel.frame(stage.frame)
    if not (about and frame and len(frame.get("senses", ())) == len(about["senses"])):
        return []
    if not _network or _network[0].about is not about:
        _network[:] = [Network(about, stage.creature)]
    return _network[0].columns(frame["senses"], frame["activations"])


def _draw_curve(lesson: Lesson, corner: Array, size: Array, scale: float) -> None:
    _boxes([corner], [corner + size], BACKDROP)
    low, span = corner + np.multiply((10, 22), scale), size - np.multiply((20, 48), scale)
    samples, *curves = np.transpose(lesson.progress["curve"][1:])  # in the first update none has had time to fall
    _lines([low + span * (x, y) for y in (0, 0.5, 1) for x in (0, 1)], (0.1, 0.1, 0.1, 1), 1)
    for place, (values, name, colour) in enumerate(
        zip(curves, ("Score", "Falls"), (colours.STEADY, colours.TIPPING), strict=True)
    ):
        points = low + span * np.c_[samples / samples[-1], values]
        _lines(np.stack([points[:-1], points[1:]], 1), colour, 2)
        _text(f"{name} {values[-1]:.0%}", low[0] + place * span[0], corner[1] + size[1] - 17 * scale, colour, place)
    _text(lesson.folder.name, low[0], corner[1] + 7 * scale)
    _text(f"{samples[-1] / 1e6:.1f}M samples", low[0] + span[0], corner[1] + 7 * scale, align=1)


def _draw_network(columns: list[Column], corner: Array, size: Array, scale: float) -> None:
    _boxes([corner], [corner + size], BACKDROP)
    across = corner[0] + np.linspace(180 * scale, size[0] - 150 * scale, len(columns))
    top, bottom = corner[1] + size[1] - 36 * scale, corner[1] + 14 * scale
    nodes = [
        np.c_[np.full(len(c.names), x), np.linspace(top, bottom, len(c.names))]
        for c, x in zip(columns, across, strict=True)
    ]
    links = [(nodes[i - 1][a], nodes[i][b], signal) for i, c in enumerate(columns) for a, b, signal in c.links]
    for level in range(4):
        alike = [link for link in links if min(int(abs(link[2]) * 4), 3) == level]
        tints = np.array([POSITIVE if signal > 0 else NEGATIVE for _, _, signal in alike for _ in range(2)]).reshape(
            -1, 4
        )
        _lines(np.reshape([link[:2] for link in alike], (-1, 2)), tints * (1, 1, 1, 0.3 + 0.2 * level), 0.7 + level)
    for index, (column, places) in enumerate(zip(columns, nodes, strict=True)):
        radii = (1.5 + 4.5 * abs(column.values[:, None])) * scale
        _boxes(places - radii, places + radii, np.where(column.values[:, None] < 0, NEGATIVE, POSITIVE))
        _text(column.title, across[index], top + 18 * scale, colours.NEEDLE, 0.5)
        side = 1 if index == len(columns) - 1 else -1
        for name, (x, y) in zip(column.names, places, strict=True):
            _text(name[:30], x + side * 9 * scale, y - 4 * scale, align=float(side < 0))


def attach() -> None:
    bpy.types.WindowManager.thew_show_network = bpy.props.BoolProperty(
        name="Show the Network",
        description="Its senses, hidden units and muscles at work. Orange is positive, blue negative, and thick strong",
    )
    for draw, stage in ((draw_world, "POST_VIEW"), (draw_charts, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def detach() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _network.clear()
    del bpy.types.WindowManager.thew_show_network
