"""Making the armature's settings known in a Blender where the add-on is off."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy

from . import beats, directions, physics, skin, solids, storage, training


@contextmanager
def settings_declared() -> Iterator[None]:
    """Open and save a file inside it, or Blender drops what a library override has changed in the settings."""
    storage.declare()
    skin.declare()
    with ExitStack() as undo:
        for module in () if training.Training.is_registered else (training, directions, beats, physics, solids):
            for group in module.CLASSES:
                bpy.utils.register_class(group)
                undo.callback(bpy.utils.unregister_class, group)
            module.attach()
            undo.callback(module.detach)
        yield
