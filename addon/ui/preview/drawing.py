"""What the viewport shows round the previewed creature: its ground, its ghosts, loose props, and a shove."""

from collections.abc import Sequence
from typing import Any

import bpy
import gpu
import numpy as np
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Matrix, Vector

from ....solver.mechanics.posing import Array, unit
from ....solver.mechanics.rotations import rotate
from ....solver.solids import Solid
from ....training.performing.shot import FLOOR_POINTS, FLOOR_SPACING, floor_grid
from ..overlay import colours, painting
from ..overlay.colours import Colour
from .ghosts import Figure, ghosts_in
from .pens import draw_lines, draw_text
from .playing import drag
from .session import current_stage
from .stage import Stage

FLOOR: Colour = (0.35, 0.6, 0.4, 0.7)
WALL: Colour = (0.3, 0.36, 0.3, 0.35)
PROP: Colour = (0.95, 0.7, 0.3, 0.6)

_handlers: list[Any] = []
_figure: list[Figure] = []
_labels: list[tuple[str, Vector, Colour]] = []  # handed from the 3D pass of a redraw to its 2D pass


def draw_world() -> None:
    stage = current_stage()
    _labels.clear()
    if not (stage and stage.scene == bpy.context.scene and bpy.context.space_data.overlay.show_overlays):
        return
    frame = stage.client.frame(stage.frame)
    if frame is None or not np.linalg.det(stage.world_from_creature):
        return
    matrix = Matrix(stage.world_from_creature.tolist())
    with painting.placed(matrix, in_front=False):
        _draw_ghosts(stage, frame, matrix)
        draw_props(stage.client.shot.solids, frame.get("props", np.zeros((0, 7))))
        if "slope" in frame:
            _draw_slope(frame["slope"], frame["root"], FLOOR_SPACING * stage.creature.length_scale)
        elif "floor" in frame and not stage.ground.sampled:  # a mesh shows itself
            _draw_grid(np.stack([*floor_grid(stage.creature, frame["root"]), frame["floor"]], -1))
        if (force := stage.client.shot.cues["shove"][stage.frame]).any():
            draw_lines([frame["root"] - force * stage.creature.length_scale * 2, frame["root"]], colours.ACTIVE, 5)
    if drag:
        with painting.placed(Matrix(), in_front=False):
            draw_lines(drag, colours.ACTIVE, 3)


def draw_labels() -> None:
    for text, place, colour in _labels:
        if pixel := location_3d_to_region_2d(bpy.context.region, bpy.context.region_data, place):
            draw_text(text, pixel.x, pixel.y, (*colour[:3], 1.0), 0.5)
    gpu.state.blend_set("NONE")


def draw_props(solids: Sequence[Solid], poses: Array) -> None:
    """Where the simulation has taken each loose prop. The artist's object stays where it is until a bake."""
    for solid, pose in zip((each for each in solids if each.mass), poses, strict=False):
        faces = pose[:3] + rotate(pose[3:], solid.faces)
        normals = unit(np.cross(faces[:, 1] - faces[:, 0], faces[:, 2] - faces[:, 0])).repeat(3, 0)
        triangles = painting.triangle_buffer(np.arange(len(normals)).reshape(-1, 3))
        tints = np.tile(PROP, (len(normals), 1))
        painting.draw_surface(painting.surface_batch(faces.reshape(-1, 3), normals, tints, triangles), see_through=True)


def _draw_ghosts(stage: Stage, frame: dict[str, Array], matrix: Matrix) -> None:
    about = stage.client.about
    if not about or not (ghosts := ghosts_in(frame, stage.creature, about["clip"], about["scores"])):
        return
    if not _figure or _figure[0].creature is not stage.creature:
        _figure[:] = [Figure(stage.creature)]
    figure, triangles = _figure[0], painting.triangle_buffer(_figure[0].triangles)

    def above(vertices: Array) -> Array:
        return np.r_[vertices.mean(0)[:2], vertices[:, 2].max() + 0.06 * stage.creature.height]

    for ghost in ghosts:
        vertices, normals = figure.posed(ghost.root, ghost.turns)
        tints = np.tile(ghost.colour, (len(vertices), 1))
        painting.draw_surface(painting.surface_batch(vertices, normals, tints, triangles), see_through=True)
        _labels.append((ghost.label, matrix @ Vector(above(vertices)), ghost.colour))
    if about["scores"]:
        foot = above(figure.posed(frame["root"], frame["turns"])[0])
        top = foot + np.array([0, 0, 0.3 * stage.creature.height])
        draw_lines([foot, top], colours.ACTIVE, 3)
        _labels.append((f"Champion of generation {about['generation']}", matrix @ Vector(top), colours.ACTIVE))


def _draw_slope(normal: Array, root: Array, spacing: float) -> None:
    across = unit(np.cross(normal, (1, 0, 0)))
    axes = np.array([np.cross(across, normal), across])
    cells = np.moveaxis(np.indices((FLOOR_POINTS, FLOOR_POINTS)), 0, -1) - FLOOR_POINTS // 2
    nodes = (cells + np.round(axes @ root / spacing)) * spacing @ axes
    _draw_grid(nodes)
    corners = nodes[[0, -1, -1, 0, -1, 0], [0, 0, -1, 0, -1, -1]]
    gpu.state.depth_mask_set(False)
    painting.flat_batch(corners, np.tile(WALL, (6, 1))).draw(gpu.shader.from_builtin("SMOOTH_COLOR"))


def _draw_grid(nodes: Array) -> None:
    ends = np.reshape([np.stack([each[:-1], each[1:]], 2) for each in (nodes, nodes.swapaxes(0, 1))], (-1, 3))
    gpu.state.depth_test_set("LESS_EQUAL")
    painting.line_batch(ends, np.tile(FLOOR, (len(ends), 1))).draw(gpu.shader.from_builtin("SMOOTH_COLOR"))


def attach() -> None:
    for draw, stage in ((draw_world, "POST_VIEW"), (draw_labels, "POST_PIXEL")):
        _handlers.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def detach() -> None:
    while _handlers:
        bpy.types.SpaceView3D.draw_handler_remove(_handlers.pop(), "WINDOW")
    _figure.clear()
    _labels.clear()
