"""Where the engine is, whether it is ready, and Install Engine. No .blend has a say in which Python is run."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty

from ...solver.errors import ThewError
from ..engine.computers import lack_of_wheels, this_computer
from ..engine.installing import DOWNLOADS, Installation, installed, next_place, python_in
from ..engine.link import Link
from ..settings.folders import PACKAGE, unsaved_work_folder
from . import pulse
from .panels.parts import draw_note, paragraph
from .reporting import reports_errors, sentence


@dataclass
class Readiness:
    python: Path | None = None
    link: Link | None = None  # while it is being asked
    trains: bool = False
    text: str = "Not installed"
    plays: bool = False


_readiness = Readiness()
_installation: Installation | None = None


def _setting(name: str) -> Any:
    addon = bpy.context.preferences.addons.get(PACKAGE)
    return getattr(addon.preferences, name) if addon else None


def _path(name: str) -> Path | None:
    return _anchored(_setting(name))


def _anchored(text: str | None) -> Path | None:
    # Not relative to the .blend or to where Blender was started, or a file from elsewhere could bring its own "Python".
    return Path.home() / os.path.expanduser(text.strip('"')) if text else None  # Explorer copies a path in quotes


def user_folder() -> Path:
    """Only for what can be made again: Blender deletes it along with the extension."""
    if PACKAGE.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(PACKAGE))
    return Path(bpy.utils.user_resource("DATAFILES", path=PACKAGE))


def work_folder() -> Path:
    """For runs and takes."""
    if chosen := _path("work"):
        return chosen
    return Path(bpy.data.filepath).parent / "thew" if bpy.data.filepath else unsaved_work_folder()


def training_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _setting("threads") or min(max(cores - 1, 1), 16)


def _own_python() -> Path | None:
    return _path("python") or _anchored(os.environ.get("THEW_ENGINE"))


def engine_python() -> Path | None:
    folder = installed(user_folder())
    return _own_python() or (python_in(folder) if folder else None)


def needed_python() -> Path:
    if _installation and _installation.running and not _own_python():
        raise ThewError("the engine is being installed; wait until that has finished")
    if python := engine_python():
        return python
    raise ThewError("the engine is not installed; press Install Engine")


def readiness(again: bool = False) -> Readiness:
    """The engine is asked once for each path; the answer takes a moment."""
    global _readiness
    if (python := engine_python()) != _readiness.python or again:
        if _readiness.link:
            _readiness.link.close()
        _readiness = Readiness(python)
        try:
            if python:
                _readiness.link, _readiness.text = Link(python, "check"), "Checking..."
                pulse.start(_poll)
        except ThewError as error:
            _readiness.text = sentence(str(error))
    return _readiness


def installation() -> Installation | None:
    return _installation


def _poll() -> bool:
    state, installing = _readiness, _installation and _installation.running
    if _installation and installing:
        before = _installation.what, _installation.detail
        _installation.poll()
        if not _installation.running:
            readiness(again=True)
        if not _installation.running or before != (_installation.what, _installation.detail):
            pulse.redraw_sidebars()
    for message in state.link.poll()[:1] if state.link else ():
        if message.kind == "checked":
            state.plays, state.trains = True, message["trains"]
            state.text = f"Ready to {'train and play' if state.trains else 'play only'} (Python {message['python']})"
        else:
            state.text = sentence(message["text"])
        state.link.close()  # type: ignore[union-attr]
        state.link = None
        pulse.redraw_sidebars()
    return bool(installing or _readiness.link)


def _lack(trains: bool) -> str:
    return "" if _path("wheels") else lack_of_wheels(this_computer(), trains)


def draw_engine(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    if _installation and _installation.running:
        row = layout.row(align=True)
        row.progress(factor=_installation.share, text=_installation.what)
        row.operator("thew.cancel_install", text="", icon="X")
        layout.label(text=_installation.detail[:120], translate=False)
        return
    state = readiness()
    paragraph(layout, context, f"Engine: {state.text}")
    if _installation and _installation.problem:
        draw_note(layout, context, sentence(_installation.problem), alert=True)
    if _own_python():
        layout.operator("thew.check_engine", icon="FILE_REFRESH")
        return
    column = layout.column(align=True)
    if not state.trains and (lack := _lack(trains=True)):
        draw_note(column, context, sentence(lack), alert=True)
    elif not state.trains:
        column.operator("thew.install_engine", icon="IMPORT").trains = True
    if not state.python and not _lack(trains=False):
        column.operator("thew.install_engine", text="Install for Playback Only").trains = False
    if state.python:
        repair = column.operator("thew.install_engine", text="Repair", icon="FILE_REFRESH")
        repair.trains, repair.afresh = (state.trains or not state.plays) and not _lack(trains=True), True


class THEW_OT_install_engine(bpy.types.Operator):
    """Download the packages that simulate and train, into a folder of Thew's own. Blender is not changed"""

    bl_idname = "thew.install_engine"
    bl_label = "Install Engine"
    __annotations__ = {
        "trains": BoolProperty(name="For Training", default=True, options={"SKIP_SAVE"}),
        "afresh": BoolProperty(name="From the Beginning", options={"SKIP_SAVE"}),
    }

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, width=520, confirm_text="Install")

    def draw(self, context: bpy.types.Context) -> None:
        source = _path("wheels") or "the Python Package Index and pytorch.org, unless pip is set to use others"
        for line in (*DOWNLOADS[self.trains].split(": "), f"From {source}", f"Into {next_place(user_folder())}"):
            self.layout.label(text=line[:1].upper() + line[1:], translate=False)

    @reports_errors
    def execute(self, context: bpy.types.Context) -> set[str]:
        global _installation
        if not _path("wheels") and not bpy.app.online_access:
            raise ThewError("Blender is offline; allow online access in Preferences > System, or name a wheels folder")
        if pulse.busy():
            raise ThewError("wait for the engine to finish, or stop the training and the preview first")
        _installation = Installation(user_folder(), self.trains, _path("wheels"), self.afresh)
        pulse.start(_poll)
        return {"FINISHED"}


class THEW_OT_cancel_install(bpy.types.Operator):
    """Stop installing the engine"""

    bl_idname = "thew.cancel_install"
    bl_label = "Cancel"

    def execute(self, context: bpy.types.Context) -> set[str]:
        if _installation:
            _installation.cancel()
        return {"FINISHED"}


class THEW_OT_check_engine(bpy.types.Operator):
    """Ask the engine's Python again whether it has what is needed"""

    bl_idname = "thew.check_engine"
    bl_label = "Check Again"

    def execute(self, context: bpy.types.Context) -> set[str]:
        readiness(again=True)
        return {"FINISHED"}


class Preferences(bpy.types.AddonPreferences):
    bl_idname = PACKAGE
    __annotations__ = {
        "python": StringProperty(
            name="Own Python", description="A Python that has the engine's packages already", subtype="FILE_PATH"
        ),
        "wheels": StringProperty(
            name="Wheels Folder", description="Install from this folder, and download nothing", subtype="DIR_PATH"
        ),
        "work": StringProperty(
            name="Runs and Takes",
            description='Where they are kept. If empty, in a folder "thew" beside the .blend',
            subtype="DIR_PATH",
        ),
        "threads": IntProperty(name="Training Threads", description="At zero, all cores but one", min=0, max=256),
    }

    def draw(self, context: bpy.types.Context) -> None:
        draw_engine(self.layout.box(), context)
        column = self.layout.column()
        column.use_property_split = True
        for name in ("python", "wheels", "work", "threads"):
            column.prop(self, name)


CLASSES = (THEW_OT_install_engine, THEW_OT_cancel_install, THEW_OT_check_engine, Preferences)


def attach() -> None:
    pulse.closers.append(_close)


def detach() -> None:
    _close()
    pulse.closers.remove(_close)


def _close() -> None:
    global _readiness, _installation
    if _installation:
        _installation.cancel()
    if _readiness.link:
        _readiness.link.close()
    _readiness, _installation = Readiness(), None
