"""Learning and playing back. Never needs Blender."""
