"""Three creatures of our own, generated as skinned rigs. Only `scene` needs Blender."""
