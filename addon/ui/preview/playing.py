"""Playing with the creature as it runs: the mouse shoves it, and the keys steer it."""

import bpy
import numpy as np
from bpy.props import FloatVectorProperty
from bpy_extras.view3d_utils import region_2d_to_location_3d
from mathutils import Vector

from ....solver.mechanics.posing import Array, quaternion_matrix
from ....solver.units import Units
from ...anatomy.geometry import transformed
from ..sidebar import redraw_viewports
from .operators import OnStage
from .session import current_stage, needed_stage
from .stage import Stage
from .timeline import set_playing

SHOVE_TIME = 0.5  # in the creature's unit of time
SHOVE_GAIN = 0.2  # the change of speed, in the creature's unit, for each leg length dragged
HARDEST_SHOVE = 1.5
SPEED_STEP = 0.1
TURN_STEP = 15.0  # degrees
HELP = "Drag: shove    Up, Down or W, S: speed    Left, Right or A, D: turn    X: halt    Space: pause    Esc: done"
_STEERING = {"UP_ARROW": (1, 0), "DOWN_ARROW": (-1, 0), "LEFT_ARROW": (0, 1), "RIGHT_ARROW": (0, -1), "X": (0, 0)}
_STEERING |= dict(zip("WSAD", _STEERING.values(), strict=False))

drag: list[Vector] = []  # its two ends in the scene, while the button is down


def shove(stage: Stage, change: Array) -> None:
    """Change its speed by this much, in m/s in creature space, over the next few frames."""
    units, rate = Units.of(stage.creature), stage.client.shot.rate
    frames, first = max(round(SHOVE_TIME * units.time * rate), 2), max(stage.frame, stage.kept)
    for frame in range(first, first + frames):
        stage.improvised.shoves[frame] = change * rate / (frames * units.acceleration)
    stage.redirect(first)


def steer(stage: Stage, faster: int, left: int) -> None:
    """With neither, it halts."""
    client, frame, step = stage.client, max(stage.frame, stage.kept), SPEED_STEP * Units.of(stage.creature).speed
    if not (client.about and "speed" in client.about["directions"] and client.frames):
        return
    steering = stage.improvised.steering = {at: each for at, each in stage.improvised.steering.items() if at <= frame}
    usual = list(client.about["gaits"].values())
    if steering:
        speed, heading = steering[max(steering)]
    else:
        now, start = (
            quaternion_matrix(client.frames[min(at, len(client.frames) - 1)]["turns"][0]) for at in (frame, 0)
        )
        heading = float(np.degrees(np.arctan2(now[1, 0], now[0, 0]) - np.arctan2(start[1, 0], start[0, 0])))
        speed = float(np.nan_to_num(client.shot.cues["speed"][min(frame, len(client.shot.cues) - 1)], nan=min(usual)))
    speed = min(max(speed + faster * step, -2 * step), 1.15 * max(usual)) if faster or left else 0.0
    steering[frame] = speed, heading + left * TURN_STEP
    stage.redirect(frame)


def _creature_vector(stage: Stage, vector: Vector) -> Array:
    return np.asarray(np.linalg.pinv(stage.world_from_creature[:3, :3]) @ np.array(vector))


class THEW_OT_shove(OnStage, bpy.types.Operator):
    """Shove the previewed creature at this frame"""

    bl_idname = "thew.shove"
    bl_label = "Shove"
    __annotations__ = {
        "change": FloatVectorProperty(name="Change of Speed", description="In the scene's units", min=-1e4, max=1e4)
    }

    def execute(self, context: bpy.types.Context) -> set[str]:
        shove(needed_stage(), _creature_vector(needed_stage(), self.change))
        return {"FINISHED"}


class THEW_OT_play_with_it(OnStage, bpy.types.Operator):
    """Drag in the viewport to shove it, and steer it with the arrow keys, until Esc"""

    bl_idname = "thew.play_with_it"
    bl_label = "Shove and Steer"
    active = False

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if THEW_OT_play_with_it.active or not context.area or context.area.type != "VIEW_3D":
            THEW_OT_play_with_it.active = False
            return {"CANCELLED"}
        THEW_OT_play_with_it.active = True
        set_playing(True)
        context.workspace.status_text_set(HELP)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        stage, ends = current_stage(), event.type == "ESC" and event.value == "PRESS"
        if ends or not (stage and stage.armature and context.area and THEW_OT_play_with_it.active):
            self.cancel(context)
            return {"FINISHED"} if ends else {"FINISHED", "PASS_THROUGH"}
        under = [
            r
            for r in context.area.regions
            if 0 <= event.mouse_x - r.x < r.width and 0 <= event.mouse_y - r.y < r.height
        ]
        if not drag and [region.type for region in under if region.width > 1 and region.height > 1] != ["WINDOW"]:
            return {"PASS_THROUGH"}
        if event.type in _STEERING and not (event.ctrl or event.alt or event.oskey):
            if event.value == "PRESS":
                steer(stage, *_STEERING[event.type])
        elif event.type == "LEFTMOUSE" and event.value == "PRESS" and not event.alt:
            self._pressed = event.mouse_x, event.mouse_y
            drag[:] = self._ends(context, event, stage)
        elif drag and event.type == "MOUSEMOVE":
            drag[:] = self._ends(context, event, stage)
        elif drag and event.type == "LEFTMOUSE":
            start, end = self._ends(context, event, stage)
            units = Units.of(stage.creature)
            change = _creature_vector(stage, end - start) / units.length * SHOVE_GAIN
            shove(stage, change / max(float(np.linalg.norm(change)) / HARDEST_SHOVE, 1) * units.speed)
            drag.clear()
        else:
            return {"PASS_THROUGH"}
        context.area.tag_redraw()
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        THEW_OT_play_with_it.active = False
        drag.clear()
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw_viewports()

    def _ends(self, context: bpy.types.Context, event: bpy.types.Event, stage: Stage) -> list[Vector]:
        """The drag, laid in the plane of the view through the creature's root."""
        region = next(each for each in context.area.regions if each.type == "WINDOW")
        frame = stage.client.frame(stage.frame)
        root = transformed(stage.world_from_creature, frame["root"] if frame else np.zeros(3))
        pixels = [(x - region.x, y - region.y) for x, y in (self._pressed, (event.mouse_x, event.mouse_y))]
        start, end = (region_2d_to_location_3d(region, region.data, each, Vector(root)) for each in pixels)
        return [Vector(root), Vector(root) + end - start]


CLASSES = (THEW_OT_shove, THEW_OT_play_with_it)


def attach() -> None:
    THEW_OT_play_with_it.active = False


def detach() -> None:
    drag.clear()
