"""The custom properties that Thew leaves on Blender's data."""

NOTE = "thew_before_preview"  # on an armature in a preview: JSON of the pose and the constraints that it had
NOTE_VERSION = 1
KEEPER = "thew_keeps"  # on an action that holds what the rig was before a bake: the version
KEEPER_VERSION = 1
MESH_MARK = "thew_muscle"  # on a baked muscle's mesh, which is not skin: the muscle's name
