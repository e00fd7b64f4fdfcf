"""The one place that registers the add-on with Blender.

Each module in MODULES lists its Blender classes in `CLASSES`. One that also adds properties, handlers or menu
entries defines `attach()`, called after its classes are registered, and `detach()`, which undoes it.
"""

from contextlib import ExitStack
from types import ModuleType

import bpy

from .settings import beats as beat_settings
from .settings import directions as direct_settings
from .settings import folders, physics, storage
from .settings import scene as scene_settings
from .settings import skin as skin_settings
from .settings import solids as solid_settings
from .settings import training as train_settings
from .ui import bake, bake_gameset, bake_herd, job_tabs, preferences, pulse, waiting, workbench
from .ui.direct import beats as beats_panel
from .ui.direct import keys as direct_keys
from .ui.direct import panel as direct_panel
from .ui.direct import solids as direct_solids
from .ui.fields import body as body_fields
from .ui.fields import creature as creature_fields
from .ui.fields import muscle as muscle_fields
from .ui.fields import scene as scene_fields
from .ui.follow import drawing as follow_drawing
from .ui.follow import edits as follow_edits
from .ui.follow import operators as follow_operators
from .ui.follow import panel as follow_panel
from .ui.follow import session as follow_session
from .ui.operators import bodies as body_operators
from .ui.operators import creature as creature_operators
from .ui.operators import muscles as muscle_operators
from .ui.operators import setup
from .ui.overlay import drawing
from .ui.panels import bodies as body_panels
from .ui.panels import creature as creature_panels
from .ui.panels import menus
from .ui.panels import muscles as muscle_panels
from .ui.preview import charts, playing, session
from .ui.preview import drawing as preview_drawing
from .ui.preview import operators as preview_operators
from .ui.preview import panel as preview_panel
from .ui.skin import fields as skin_fields
from .ui.skin import operators as skin_operators
from .ui.skin import panel as skin_panel
from .ui.skin import refreshing
from .ui.takes import ghosts as take_ghosts
from .ui.takes import listing as take_listing
from .ui.takes import panel as take_panel
from .ui.tools import clicking, dragging, gizmos
from .ui.train import forecast
from .ui.train import operators as train_operators
from .ui.train import panel as train_panel

# Property groups come before whatever points at them, and panels before those under them.
MODULES: tuple[ModuleType, ...] = (
    folders,
    storage,
    skin_settings,
    scene_settings,
    workbench,
    job_tabs,
    creature_fields,
    muscle_fields,
    body_fields,
    scene_fields,
    setup,
    creature_operators,
    muscle_operators,
    body_operators,
    clicking,
    dragging,
    gizmos,
    drawing,
    menus,
    creature_panels,
    muscle_panels,
    body_panels,
    refreshing,
    skin_fields,
    skin_operators,
    skin_panel,
    bake,
    pulse,
    preferences,
    train_settings,
    direct_settings,
    beat_settings,
    solid_settings,
    physics,
    direct_keys,
    direct_solids,
    session,
    preview_operators,
    playing,
    forecast,
    train_operators,
    follow_session,
    follow_operators,
    follow_edits,
    follow_drawing,
    follow_panel,
    waiting,
    preview_drawing,
    charts,
    train_panel,
    preview_panel,
    direct_panel,
    beats_panel,
    take_listing,
    take_ghosts,
    take_panel,
    bake_gameset,
    bake_herd,
)

_undo = ExitStack()


def register() -> None:
    """Register everything, or nothing if any part fails."""
    with ExitStack() as undo:
        for module in MODULES:
            for blender_class in getattr(module, "CLASSES", ()):
                job_tabs.place(blender_class)
                bpy.utils.register_class(blender_class)
                undo.callback(bpy.utils.unregister_class, blender_class)
            if hasattr(module, "attach"):
                module.attach()
                undo.callback(module.detach)
        _undo.push(undo.pop_all())


def unregister() -> None:
    _undo.close()
