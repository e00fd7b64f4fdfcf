"""What a follow shows: its ghost and all outside help in the viewport, and the Assist along the timeline."""

from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array, perpendicular, pose_bodies, unit
from ....solver.motion.ghost import lane_width
from ....training.following.shot import KeyedShot
from ..overlay import painting
from ..overlay.colours import Colour
from ..preview.pens import draw_boxes, draw_lines, draw_text
from .double import Double
from .session import current_following

GHOST: Colour = (1.0, 0.62, 0.25, 0.75)
PROP: Colour = (1.0, 0.8, 0.5, 0.6)
ASSIST: Colour = (0.3, 0.85, 1.0, 1.0)
PIN: Colour = (1.0, 0.35, 0.8, 1.0)
GENTLE, HARD = np.array([0.3, 0.85, 1.0, 0.55]), np.array([1.0, 0.25, 0.15, 0.9])
ARROW = 0.3  # heights for a body weight; it grows with the root, so that both a nudge and a heave can be seen
HARDEST = 4.0  # body weights that fill the timeline's bar
BAR, SCROLLER, RULER = 30, 16, 24  # pixels: the tallest bar, and what covers the timeline below and above

_handlers: list[tuple[Any, Any]] = []
_double: list[tuple[Double, gpu.types.GPUIndexBuf]] = []


def draw_ghost() -> None:
    following = current_following()
    row = following.row(bpy.context.scene.frame_current) if following else None
    if not (following and following.cast and following.keys and following.client.shot) or row is None:
        return
    cast, shot, frames = following.cast, following.client.shot, following.client.frames
    if not bpy.context.space_data.overlay.show_overlays or frames["turns"].shape[1] != len(cast.creature.bodies):
        return
    if not _double or _double[0][0].cast is not cast:
        _double[:] = [(double := Double(cast), painting.triangle_buffer(double.triangles))]
    aside = Matrix.Translation((0, lane_width(cast.creature) * bpy.context.window_manager.thew_beside, 0))
    with painting.placed(Matrix(np.linalg.inv(cast.from_world(following.keys)).tolist()) @ aside, in_front=False):
        _draw_mesh(_double[0][0].posed(frames["root"][row], frames["turns"][row]), _double[0][1], GHOST)
        for prop in (each for each in shot.world.solids if f"prop {each.name}" in frames):
            place, turn = np.split(frames[f"prop {prop.name}"][row], [3])
            _draw_mesh(
                place + rotations.rotate(unit(turn), prop.vertices), painting.triangle_buffer(prop.triangles), PROP
            )
        if frames["wrenches"].shape[1] == 1 + len(shot.plan.pins):
            _draw_help(shot, frames, row)


def _draw_mesh(vertices: Array, triangles: gpu.types.GPUIndexBuf, colour: Colour) -> None:
    batch = painting.surface_batch(vertices, np.zeros_like(vertices), np.tile(colour, (len(vertices), 1)), triangles)
    painting.draw_surface(batch, see_through=True)


def _draw_help(shot: KeyedShot, frames: dict[str, Array], row: int) -> None:
    """An arrow for each force, and an arc for each torque."""
    creature, pins = shot.creature, shot.plan.pins
    pose = pose_bodies(creature, frames["root"][row], frames["turns"][row])
    points = pose.place(creature, [0, *(pin.body for pin in pins)], [creature.centres[0], *(pin.point for pin in pins)])
    for index, (point, (force, torque)) in enumerate(zip(points, frames["wrenches"][row], strict=True)):
        colour, size = PIN if index else ASSIST, ARROW * creature.height
        draw_lines(_arrow(point, point + size * unit(force) * np.sqrt(np.linalg.norm(force))), colour, 3)
        across = perpendicular(unit(torque) + 1e-9)
        angles = np.linspace(0, min(3 * np.sqrt(np.linalg.norm(torque)), 5.5), 16)[:, None]
        arc = point + size / 2 * (np.cos(angles) * across + np.sin(angles) * np.cross(unit(torque), across))
        draw_lines([*np.stack([arc[:-1], arc[1:]], 1).reshape(-1, 3), *_arrow(arc[-6], arc[-1])[2:]], colour, 2)
        if index and shot.pin_strengths[min(shot.plan.lead + row, len(shot.turns) - 1), index - 1] > 0:
            draw_lines([point + sign * axis * size / 8 for axis in np.eye(3) for sign in (-1, 1)], PIN, 2)


def _arrow(start: Array, end: Array) -> list[Array]:
    back, aside = (start - end) / 5, perpendicular(unit(end - start) + 1e-9) * np.linalg.norm(end - start) / 12
    barbs = (aside, -aside, np.cross(unit(back), aside), np.cross(aside, unit(back)))
    return [start, end, *(point for barb in barbs for point in (end, end + back + barb))]


def draw_timeline() -> None:
    following, scale = current_following(), painting.pixel_size()
    if not (following and following.client.shot and following.client.frames):
        return
    assist, view = following.client.frames["sizes"][:, 0], bpy.context.region.view2d
    origin, unit_frame = (view.view_to_region(frame, 0, clip=False)[0] for frame in (0, 1000))
    edges = (
        origin
        + (following.client.shot.plan.first_frame - 0.5 + np.arange(len(assist) + 1)) * (unit_frame - origin) / 1000
    )
    room = bpy.context.region.height / scale - RULER
    base = SCROLLER * (room > BAR + SCROLLER)  # the default timeline is too low to spare that
    shares, bottom = np.sqrt(np.minimum(assist / HARDEST, 1)), np.full(len(assist), base * scale)
    gpu.state.blend_set("ALPHA")
    colours, tops = GENTLE + (HARD - GENTLE) * shares[:, None] ** 2, bottom + min(BAR, room) * shares * scale
    draw_boxes(np.c_[edges[:-1], bottom], np.c_[edges[1:], tops], colours)
    draw_text("Assist", edges[-1] + 6 * scale, (base + 3) * scale, ASSIST)
    gpu.state.blend_set("NONE")


def attach() -> None:
    for space, draw, stage in (
        (bpy.types.SpaceView3D, draw_ghost, "POST_VIEW"),
        (bpy.types.SpaceDopeSheetEditor, draw_timeline, "POST_PIXEL"),
    ):
        _handlers.append((space, space.draw_handler_add(draw, (), "WINDOW", stage)))


def detach() -> None:
    while _handlers:
        space, handler = _handlers.pop()
        space.draw_handler_remove(handler, "WINDOW")
    _double.clear()
