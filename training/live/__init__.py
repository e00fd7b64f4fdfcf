"""What the engine does for Blender: directed performances, and training that can be watched and changed."""
