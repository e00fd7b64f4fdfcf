"""A throwaway scene. Blender evaluates objects there at any frame without touching the artist's own."""

from contextlib import ExitStack
from typing import Any

import bpy

NAME = ".Thew scratch"  # the dot keeps it out of Blender's menus


class Scratch(ExitStack):
    """It has the frame rate and the current frame of the artist's scene, but no time stretching."""

    def __init__(self) -> None:
        super().__init__()
        source, self.scene = bpy.context.scene, self.own(bpy.data.scenes, bpy.data.scenes.new(NAME))
        for name in ("fps", "fps_base", "use_simplify", "simplify_subdivision"):
            setattr(self.scene.render, name, getattr(source.render, name))
        self.go_to(source.frame_current_final)

    def own(self, collection: Any, data: bpy.types.ID) -> bpy.types.ID:
        """Remove this new data-block at the end."""
        self.callback(collection.remove, data)
        if data.override_library:  # a copy of an override is one too, and could not be edited
            data.make_local(clear_liboverride=True)
        data.name = NAME
        return data

    def copy(self, obj: bpy.types.Object) -> bpy.types.Object:
        """Blender points the copy's constraints and drivers at the copy. Its data and its parent are the original's."""
        copy = self.own(bpy.data.objects, obj.copy())
        copy.hide_viewport = False
        self.scene.collection.objects.link(copy)
        return copy

    def go_to(self, frame: float) -> None:
        self.scene.frame_set(int(frame // 1), subframe=frame % 1)

    @property
    def graph(self) -> bpy.types.Depsgraph:
        """Up to date. The view layer's own `update` would make it write its results onto the artist's objects."""
        graph = self.scene.view_layers[0].depsgraph
        graph.update()
        return graph
