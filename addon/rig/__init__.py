"""Blender data to plain arrays. Nothing here leaves a rig changed."""
