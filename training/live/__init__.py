"""The engine's end of the pipes to Blender."""
