"""The Game Set panel, and its button."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, PointerProperty, StringProperty

from ...solver.errors import ThewError
from ..bake.fitting import fitted
from ..bake.options import BakeOptions
from ..bake.saving import SUFFIXES
from ..engine.library import creature_of
from ..gameset.job import export_set
from ..gameset.presets import PRESETS
from ..gameset.table import Table, table_path
from .bake import columns, draw_report
from .in_steps import InSteps, draw_button
from .preferences import needed_python
from .preview import shelf
from .preview.panel import EnginePanel
from .preview.session import leave_preview
from .reporting import reports_errors
from .sidebar import needed_armature

_PRESETS = [
    ("ANY", "Any Engine", "A .glb, .fbx or .blend, with the rig as it stands in the scene and plain names"),
    *((name.upper(), preset.title, preset.summary) for name, preset in PRESETS.items()),
]
_written: dict[int, Table] = {}  # the last set, by its armature's session_uid


def _choices() -> dict[str, Any]:
    return {
        "preset": EnumProperty(name="For", description="Whose conventions to follow", items=_PRESETS, options=set()),
        "in_place": BoolProperty(
            name="In Place",
            description="Leave the travel to the game. The table gives each clip's speed",
            options=set(),
        ),
    }


class GameSetSettings(bpy.types.PropertyGroup):
    __annotations__ = _choices()


class THEW_OT_export_gameset(InSteps, bpy.types.Operator):
    """Write an idle, gaits, turns, starts, stops, hits and whatever else the run knows, as named clips in one file"""

    bl_idname = "thew.export_gameset"
    bl_label = "Export Game Set"
    __annotations__ = {
        "filepath": StringProperty(name="File", subtype="FILE_PATH", options={"SKIP_SAVE"}),
        "filter_glob": StringProperty(default=";".join(f"*{each}" for each in SUFFIXES), options={"HIDDEN"}),
        **_choices(),
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.properties.filepath:
            return self.execute(context)
        self.properties.filepath = f"{bpy.path.clean_name(needed_armature(context).name)}-clips{self._suffix()}"
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        """The options are in the panel, and not again in the file browser."""

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        if not self.filepath:
            raise ThewError("choose a file to write")
        armature, output = needed_armature(context), Path(bpy.path.abspath(self.filepath)).absolute()
        output = output if output.suffix else output.with_suffix(self._suffix())
        policy = shelf.needed_entry(armature).path
        leave_preview()
        fitted(creature_of(policy), armature)
        options = BakeOptions(onto="deform", root_motion="in-place" if self.in_place else "bone")
        self._uid = armature.session_uid
        return self.run(context, export_set(needed_python(), armature, policy, output, self.preset.lower(), options))

    def finished(self, table: Table) -> set[str]:
        _written.clear()
        _written[self._uid] = table
        self.report({"WARNING" if table.warnings else "INFO"}, ". ".join([_summary(table), *table.warnings]))
        return {"FINISHED"}

    def _suffix(self) -> str:
        preset = PRESETS.get(self.preset.lower())
        return preset.suffix if preset else ".glb"


def _summary(table: Table) -> str:
    return f"Wrote {len(table.clips)} clips to {table.file}, and their speeds and footfalls to {table_path(table.file)}"


class THEW_PT_gameset(EnginePanel, bpy.types.Panel):
    bl_label = "Game Set"
    bl_parent_id = "THEW_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        settings, layout = context.window_manager.thew_gameset, columns(self.layout)
        for name in _choices():
            layout.prop(settings, name)
        if (button := draw_button(self.layout, THEW_OT_export_gameset.bl_idname, icon="EXPORT")) is not None:
            button.preset, button.in_place = settings.preset, settings.in_place
        if table := _written.get(needed_armature(context).session_uid):
            draw_report(self.layout, context, [_summary(table), *table.omissions(), *table.notes], table.warnings)


CLASSES = (GameSetSettings, THEW_OT_export_gameset, THEW_PT_gameset)


def attach() -> None:
    bpy.types.WindowManager.thew_gameset = PointerProperty(type=GameSetSettings)


def detach() -> None:
    _written.clear()
    del bpy.types.WindowManager.thew_gameset
