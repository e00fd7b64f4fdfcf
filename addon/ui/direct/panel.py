"""The Direct panel, with the world and the muscle groups under it."""

import bpy
import numpy as np

from ....solver.errors import rounded
from ....training.performing.shot import AS_TRAINED, CHASE, FOLLOW, GAITS, muscle_groups
from ..panels.parts import draw_note, paragraph
from ..preview.panel import EnginePanel
from ..preview.session import shown_stage
from ..preview.stage import Stage
from ..sidebar import active_armature
from .keys import keyed_holder
from .solids import draw_solids


def directed_armature(context: bpy.types.Context) -> bpy.types.Object | None:
    """While a preview runs its own, so that the curve or the ground can be selected and edited."""
    stage = shown_stage(context)
    return stage.armature if stage else active_armature(context)


class DirectPanel(EnginePanel):
    layout: bpy.types.UILayout

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return directed_armature(context) is not None and (shown_stage(context) is not None or super().poll(context))

    def columns(self) -> bpy.types.UILayout:
        column = self.layout.column()
        column.use_property_split = True
        return column


def draw_direction(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup, name: str, **options: str) -> None:
    scene, size = bpy.context.scene, getattr(settings.bl_rna.properties[name], "array_length", 0)
    if not size:
        layout.prop(keyed_holder(settings, name, 0, scene), name, **options)
    column = layout.column(align=True) if size else layout
    for index, axis in enumerate("XYZ"[:size]):
        column.prop(keyed_holder(settings, name, index, scene), name, index=index, text=f"{name.title()} {axis}")


def beyond_its_training(stage: Stage) -> list[str]:
    about, cues = stage.client.about, stage.client.shot.cues
    if about and stage.client.shot.start is not None and not about["starts_anyhow"]:
        return [f"To {about['task']}, it starts where the armature stands, and not from the current pose."]
    if not about or stage.client.shot.script or (cues["travel"] == AS_TRAINED).all():
        return []
    guided = np.isin(cues["travel"], (FOLLOW, CHASE)).any() or cues["heading"].any()
    if "speed" not in about["directions"]:
        asked = guided or not np.isnan(cues["speed"]).all()
        return [
            f"It has learned to {about['task']}, and takes no orders to travel. Train a Repertoire to direct it."
        ] * bool(asked)
    notes = [
        f"It has not learned to {GAITS[i]}." for i in np.unique(cues["gait"]) if i and GAITS[i] not in about["gaits"]
    ]
    if not about["turns"] and (guided or not np.isnan(cues["speed"]).all()):
        notes.append("It has learned only one speed, straight ahead, and may fall. Train a Repertoire to direct it.")
    if (cues["speed"] > (fastest := 1.2 * max(about["gaits"].values()))).any():
        notes.append(f"It has never gone faster than about {rounded(fastest)} m/s.")
    return notes


def _goes_up_and_down(stage: Stage) -> bool:
    return bool(stage.client.about and {"speed", "height"} <= {*stage.client.about["directions"]})


class THEW_PT_direct(DirectPanel, bpy.types.Panel):
    bl_label = "Direct"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout, stage = directed_armature(context).thew_direct, self.columns(), shown_stage(context)  # type: ignore[union-attr]
        row = layout.row()
        row.enabled = stage is None  # the pose is read as the preview begins
        row.prop(settings, "start")
        draw_direction(layout, settings, "travel")
        travel, use_speed = (getattr(keyed_holder(settings, n, 0, context.scene), n) for n in ("travel", "use_speed"))
        for name in {"AHEAD": ["heading"], "FOLLOW": ["path"], "CHASE": ["target", "gap"]}.get(travel, []):
            draw_direction(layout, settings, name)
        if travel != "AS_TRAINED":
            for name in ("gait", "use_speed", *["speed"] * use_speed):
                draw_direction(layout, settings, name)
        if not stage or _goes_up_and_down(stage):
            use_height = keyed_holder(settings, "use_height", 0, context.scene).use_height
            for name in ("use_height", *["height"] * use_height):
                draw_direction(layout, settings, name)
        for name in ("shove", "limp"):
            draw_direction(layout, settings, name)
        for note in [*stage.notes, *beyond_its_training(stage)] if stage else ():
            draw_note(self.layout, context, note)


class THEW_PT_direct_muscles(DirectPanel, bpy.types.Panel):
    bl_label = "Muscle Groups"
    bl_parent_id = "THEW_PT_direct"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, stage = directed_armature(context).thew_direct, shown_stage(context)  # type: ignore[union-attr]
        present = set(muscle_groups(stage.creature)) if stage else settings.groups.keys()
        if not present:
            paragraph(self.layout, context, "Start a preview to list the groups.")
            return
        column = self.layout.column(align=True)
        header = column.row(align=True)
        for title in ("", "Strength", "Tense"):
            header.label(text=title)
        for group in (each for each in settings.groups if each.name in present):
            row = column.row(align=True)
            row.label(text=group.name, translate=False)
            for name in ("strength", "activation"):
                draw_direction(row, group, name, text="")
        draw_direction(self.layout, settings, "favouring")


class THEW_PT_world(DirectPanel, bpy.types.Panel):
    bl_label = "World"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout, stage = directed_armature(context).thew_direct, self.columns(), shown_stage(context)  # type: ignore[union-attr]
        own_ground = bool(stage and stage.client.about and stage.client.about["own_ground"])
        for name in ("gravity", "friction", "hills", "ground"):
            row = layout.row()
            row.active = not (name in ("hills", "ground") and own_ground) and (name != "hills" or not settings.ground)
            draw_direction(row, settings, name)
        for note in stage.ground.notes if stage else ():
            draw_note(self.layout, context, note)


class THEW_PT_fluids(DirectPanel, bpy.types.Panel):
    bl_label = "Water and Wind"
    bl_parent_id = "THEW_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout = directed_armature(context).thew_direct, self.columns()  # type: ignore[union-attr]
        water = keyed_holder(settings, "water", 0, context.scene).water
        for name in ("water", *["water_level"] * water, "current", "wind"):
            draw_direction(layout, settings, name)


class THEW_PT_solids(DirectPanel, bpy.types.Panel):
    bl_label = "Solids"
    bl_parent_id = "THEW_PT_world"

    def draw(self, context: bpy.types.Context) -> None:
        draw_solids(self.layout, context, directed_armature(context))
        for note in stage.solids.set.notes if (stage := shown_stage(context)) else ():
            draw_note(self.layout, context, note)


CLASSES = (THEW_PT_direct, THEW_PT_direct_muscles, THEW_PT_world, THEW_PT_solids, THEW_PT_fluids)
