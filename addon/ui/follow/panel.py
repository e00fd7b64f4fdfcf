"""The Physics panel, with the parts, the pins and hits, and the set under it."""

import bpy

from ....training.following.groups import ROLES, plural
from ...settings.physics import Physics, physics_of
from ..direct.solids import draw_solids
from ..panels.parts import draw_note, paragraph
from ..preferences import engine_python
from ..reporting import sentence
from ..sidebar import SidebarPanel, active_armature
from .session import Following, current_following


def _armature(context: bpy.types.Context) -> bpy.types.Object | None:
    """While it follows, that rig, so that an arrow or a solid can be selected and moved."""
    following = current_following()
    return active_armature(context) or (following.armature if following else None)


def _shown(context: bpy.types.Context) -> Following | None:
    following = current_following()
    return following if following and following.armature == _armature(context) else None


class THEW_PT_physics(SidebarPanel, bpy.types.Panel):
    bl_label = "Physics on My Keys"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        armature = _armature(context)
        return bool(armature and armature.is_property_set("thew_settings") and engine_python())

    def draw(self, context: bpy.types.Context) -> None:
        layout, following = self.layout, _shown(context)
        settings, row = physics_of(_armature(context), context.scene), layout.row(align=True)
        row.scale_y = 1.3
        if following is None:
            row.operator("thew.follow", icon="PHYSICS")
            row.operator("thew.borrow_keys", text="", icon="IMPORT")
            if not settings:
                layout.operator("thew.limp_here")
        else:
            row.operator("thew.stop_following", text="Stop", icon="X")
            row.prop(context.window_manager, "thew_beside", toggle=True)
        if settings:
            _draw_settings(layout, settings)
        if following:
            _draw_result(layout, context, following)


def _draw_settings(layout: bpy.types.UILayout, settings: Physics) -> None:
    column = layout.column()
    column.use_property_split = True
    column.prop(settings, "action", placeholder="All that it plays")
    for name in ("whole_scene", "assist", "blend", "limp", "protect"):
        column.prop(settings, name)
    row = layout.row(align=True)
    row.operator("thew.limp_here")
    row.operator("thew.back_to_keys")


def _draw_result(layout: bpy.types.UILayout, context: bpy.types.Context, following: Following) -> None:
    client, row = following.client, layout.row(align=True)
    if client.solved is not None:
        row.progress(factor=client.solved, text=f"Solving: {client.solved:.0%}")
        row.operator("thew.solve", text="", icon="X").stop = True
    else:
        row.operator("thew.solve", icon="VIEWZOOM")
    row = layout.row(align=True)
    row.scale_y, row.enabled = 1.3, client.solved is None and not following.problem
    row.operator("thew.bake_follow", icon="ACTION").layer = False
    row.operator("thew.bake_follow", text="As Layer", icon="NLA").layer = True
    if following.problem:
        draw_note(layout, context, f"{sentence(following.problem)}.", alert=True)
        return
    for warning in following.said():
        draw_note(layout, context, warning, alert=True)
    for line in client.lines if client.frames else ["Starting..."]:
        column = layout.column()
        column.active = not client.pending
        paragraph(column, context, line)


class _UnderPhysics(SidebarPanel):
    bl_parent_id = "THEW_PT_physics"
    bl_options = {"DEFAULT_CLOSED"}
    layout: bpy.types.UILayout

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return physics_of(_armature(context), context.scene) is not None

    def draw(self, context: bpy.types.Context) -> None:
        if settings := physics_of(_armature(context), context.scene):
            self.draw_settings(context, settings)

    def draw_settings(self, context: bpy.types.Context, settings: Physics) -> None:
        raise NotImplementedError


def _remove_button(layout: bpy.types.UILayout, kind: str, index: int) -> None:
    button = layout.operator("thew.remove_physics", text="", icon="X", emboss=False)
    button.kind, button.index = kind, index


class THEW_PT_physics_parts(_UnderPhysics, bpy.types.Panel):
    bl_label = "Loose and Tight"
    bl_options = set()

    def draw_settings(self, context: bpy.types.Context, settings: Physics) -> None:
        column = self.layout.column(align=True)
        header = column.row(align=True)
        for title in ("", "Tension", "Blend"):
            header.label(text=title)
        header.label(icon="BLANK1")
        for index, part in enumerate(settings.parts):
            row = column.row(align=True)
            row.label(text=plural(part.name).title() if part.name in ROLES else part.name, translate=False)
            row.prop(part, "tension", text="")
            row.prop(part, "blend", text="")
            if part.name in ROLES:
                row.label(icon="BLANK1")
            else:
                _remove_button(row, "parts", index)
        self.layout.operator("thew.add_part", text="Add the Active Bone", icon="ADD")


class THEW_PT_physics_pins(_UnderPhysics, bpy.types.Panel):
    bl_label = "Pins and Hits"

    def draw_settings(self, context: bpy.types.Context, settings: Physics) -> None:
        row = self.layout.row(align=True)
        row.operator("thew.add_pin", icon="PINNED")
        row.operator("thew.add_hit", icon="FORCE_FORCE")
        for kind, icon, names in (
            ("pins", "PINNED", ("target", "strength")),
            ("hits", "FORCE_FORCE", ("arrow", "frame", "strength")),
        ):
            for index, item in enumerate(getattr(settings, kind)):
                column = self.layout.box().column(align=True)
                row = column.row(align=True)
                row.prop_search(item, "bone", settings.rig.data, "bones", text="", icon=icon)
                _remove_button(row, kind, index)
                column.use_property_split = True
                for name in names:
                    column.prop(item, name)


class THEW_PT_physics_set(_UnderPhysics, bpy.types.Panel):
    bl_label = "The Set"

    def draw_settings(self, context: bpy.types.Context, settings: Physics) -> None:
        draw_solids(self.layout, context, settings.rig)


CLASSES = (THEW_PT_physics, THEW_PT_physics_parts, THEW_PT_physics_pins, THEW_PT_physics_set)
