"""Menus, and Thew's entries in Blender's own."""

import bpy

from ...anatomy.plan import DENSITIES
from ...samples.catalogue import DESIGNS
from ...settings.mass_profiles import profile_names


class THEW_MT_samples(bpy.types.Menu):
    bl_label = "Thew"

    def draw(self, context: bpy.types.Context) -> None:
        for name in DESIGNS:
            self.layout.operator("thew.add_sample", text=name.title(), icon="OUTLINER_OB_ARMATURE").sample = name
        self.layout.separator()
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("thew.add_run", text="From a Policy File...", icon="FILEBROWSER").new_rig = True


class THEW_MT_creature(bpy.types.Menu):
    bl_label = "Creature"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        self.layout.operator("thew.import_creature", text="Import Creature...", icon="IMPORT")
        self.layout.operator("thew.export_creature", text="Export Creature...", icon="EXPORT")
        self.layout.separator()
        self.layout.operator("thew.remove_settings", icon="TRASH")


class THEW_MT_muscle(bpy.types.Menu):
    bl_label = "Muscle Specials"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator("thew.duplicate_muscle", icon="DUPLICATE")
        self.layout.operator("thew.mirror_muscle", icon="MOD_MIRROR")
        self.layout.separator()
        self.layout.operator_enum("thew.edit_group", "action")


class THEW_MT_mass_profiles(bpy.types.Menu):
    """Apply a material or a saved profile to the selected bones"""

    bl_label = "Mass Profiles"

    def draw(self, context: bpy.types.Context) -> None:
        layout, names = self.layout, profile_names()
        layout.operator_context = "INVOKE_DEFAULT"
        for material in DENSITIES:
            layout.operator("thew.apply_mass_profile", text=material.title()).material = material
        layout.separator()
        for name in names:
            layout.operator("thew.apply_mass_profile", text=name, icon="PRESET", translate=False).profile = name
        layout.operator("thew.save_mass_profile", text="Save Profile...", icon="ADD")
        if names:
            layout.menu("THEW_MT_delete_mass_profile", icon="REMOVE")


class THEW_MT_delete_mass_profile(bpy.types.Menu):
    bl_label = "Delete Profile"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for name in profile_names():
            self.layout.operator("thew.delete_mass_profile", text=name, translate=False).profile = name


def _add_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.menu("THEW_MT_samples", icon="ARMATURE_DATA")


def _import_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator("thew.import_creature", text="Thew Creature (.json)")


def _export_entry(menu: bpy.types.Menu, context: bpy.types.Context) -> None:
    menu.layout.operator("thew.export_creature", text="Thew Creature (.json)")


_ENTRIES = {"VIEW3D_MT_add": _add_entry, "TOPBAR_MT_file_import": _import_entry, "TOPBAR_MT_file_export": _export_entry}

CLASSES = (THEW_MT_samples, THEW_MT_creature, THEW_MT_muscle, THEW_MT_mass_profiles, THEW_MT_delete_mass_profile)


def attach() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).append(entry)


def detach() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).remove(entry)
