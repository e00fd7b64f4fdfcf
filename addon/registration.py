"""The one place that registers the add-on with Blender.

Each module in MODULES lists its Blender classes in `CLASSES`. One that also adds properties, handlers or menu
entries defines `attach()`, called after its classes are registered, and `detach()`, which undoes it.
"""

from contextlib import ExitStack
from types import ModuleType

import bpy

# Property groups come before whatever points at them, and panels in the order that the tab shows them.
MODULES: tuple[ModuleType, ...] = ()

_undo = ExitStack()


def register() -> None:
    """Register everything, or nothing if any part fails."""
    with ExitStack() as undo:
        for module in MODULES:
            for blender_class in getattr(module, "CLASSES", ()):
                bpy.utils.register_class(blender_class)
                undo.callback(bpy.utils.unregister_class, blender_class)
            if hasattr(module, "attach"):
                module.attach()
                undo.callback(module.detach)
        _undo.push(undo.pop_all())


def unregister() -> None:
    _undo.close()
