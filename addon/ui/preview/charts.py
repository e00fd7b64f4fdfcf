"""The learning curve and the network, in the viewport's corner."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ....solver.mechanics.posing import Array
from ...engine.training import TrainingClient
from ..overlay import colours, painting
from ..overlay.colours import Colour
from ..sidebar import active_armature, tab_is_open
from ..train.operators import armature_in_training, current_training
from .network import Column, Diagram
from .pens import draw_boxes, draw_lines, draw_text
from .session import shown_stage
from .stage import Stage

POSITIVE: Colour = (1.0, 0.55, 0.12, 0.9)
NEGATIVE: Colour = (0.2, 0.55, 1.0, 0.9)
BACKDROP: Colour = (0.008, 0.008, 0.01, 0.88)
MARGIN, CHART, DIAGRAM = 16, (300, 150), (420, 280)  # pixels, at a scale of one
COLUMN_WIDTH = 80  # added to the diagram's for each column

_handlers: list[Any] = []
_diagram: list[Diagram] = []


def draw_charts() -> None:
    context, stage, scale = bpy.context, shown_stage(bpy.context), painting.pixel_size()
    training = current_training() if active_armature(context) in (None, armature_in_training()) else None
    if not (stage or training) or not context.space_data.overlay.show_overlays:
        return
    tools = sum(region.width for region in context.area.regions if region.type == "TOOLS")
    corner = np.array([tools + MARGIN * scale, MARGIN * scale])
    with painting.placed(Matrix(), in_front=False):
        if training and training.running and training.progress and tab_is_open(context, "TEACH"):
            _draw_curve(training, corner, np.multiply(CHART, scale), scale)
            corner[1] += (CHART[1] + MARGIN) * scale
        if stage and context.window_manager.thew_show_network and (columns := network_columns(stage)):
            _draw_network(columns, corner, np.add(DIAGRAM, (COLUMN_WIDTH * len(columns), 0)) * scale, scale)


def network_columns(stage: Stage) -> list[Column]:
    about, frame = stage.client.about, stage.client.frame(stage.frame)
    if not (about and frame):
        return []
    if not _diagram or _diagram[0].about is not about:
        _diagram[:] = [Diagram(about, stage.creature)]
    # A frame from before a change of policy may have other units.
    return _diagram[0].columns(frame["units"], frame["activations"]) if len(frame["units"]) == _diagram[0].units else []


def _draw_curve(training: TrainingClient, corner: Array, size: Array, scale: float) -> None:
    draw_boxes([corner], [corner + size], BACKDROP)
    low, span = corner + np.multiply((10, 22), scale), size - np.multiply((20, 48), scale)
    samples, *curves = np.transpose(training.progress["curve"][1:])  # in the first update none has had time to fall
    draw_lines([low + span * (x, y) for y in (0, 0.5, 1) for x in (0, 1)], (0.1, 0.1, 0.1, 1), 1)
    for place, (values, name, colour) in enumerate(
        zip(curves, ("Score", "Falls"), (colours.STEADY, colours.TIPPING), strict=True)
    ):
        points = low + span * np.c_[samples / samples[-1], values]
        draw_lines(np.stack([points[:-1], points[1:]], 1), colour, 2)
        draw_text(f"{name} {values[-1]:.0%}", low[0] + place * span[0], corner[1] + size[1] - 17 * scale, colour, place)
    draw_text(training.folder.name, low[0], corner[1] + 7 * scale)
    draw_text(f"{samples[-1] / 1e6:.1f}M steps practised", low[0] + span[0], corner[1] + 7 * scale, align=1)


def _draw_network(columns: list[Column], corner: Array, size: Array, scale: float) -> None:
    draw_boxes([corner], [corner + size], BACKDROP)
    across = corner[0] + np.linspace(180 * scale, size[0] - 150 * scale, len(columns))
    top, bottom = corner[1] + size[1] - 36 * scale, corner[1] + 14 * scale
    nodes = [
        np.c_[np.full(len(c.names), x), np.linspace(top, bottom, len(c.names))]
        for c, x in zip(columns, across, strict=True)
    ]
    links = [(nodes[j][a], nodes[i][b], signal) for i, c in enumerate(columns) for j, a, b, signal in c.links]
    for level in range(4):
        alike = [link for link in links if min(int(abs(link[2]) * 4), 3) == level]
        tints = np.array([POSITIVE if signal > 0 else NEGATIVE for _, _, signal in alike for _ in range(2)]).reshape(
            -1, 4
        )
        draw_lines(np.reshape([link[:2] for link in alike], (-1, 2)), tints * (1, 1, 1, 0.3 + 0.2 * level), 0.7 + level)
    for index, (column, places) in enumerate(zip(columns, nodes, strict=True)):
        radii = (1.5 + 4.5 * abs(column.values[:, None])) * scale
        draw_boxes(places - radii, places + radii, np.where(column.values[:, None] < 0, NEGATIVE, POSITIVE))
        draw_text(column.title, across[index], top + 18 * scale, colours.NEEDLE, 0.5)
        side = 1 if index == len(columns) - 1 else -1
        for name, (x, y) in zip(column.names, places, strict=True):
            draw_text(name[:30], x + side * 9 * scale, y - 4 * scale, align=float(side < 0))


def attach() -> None:
    bpy.types.WindowManager.thew_show_network = bpy.props.BoolProperty(
        name="Show the Network",
        description="Its senses, hidden units and muscles at work. Orange is positive, blue negative, and thick strong",
    )
    _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw_charts, (), "WINDOW", "POST_PIXEL"))


def detach() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _diagram.clear()
    del bpy.types.WindowManager.thew_show_network
