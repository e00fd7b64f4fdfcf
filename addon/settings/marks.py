"""The custom properties that Thew leaves on Blender's data."""

NOTE = "thew_before_preview"  # in a preview: JSON of an object's pose, an armature's position, or a scene's frame
NOTE_VERSION = 1
MUTED = "Muted by Thew's preview"  # as the `space_subtarget` of a constraint
KEEPER = "thew_keeps"  # on an action that holds what the rig was before a bake: the version
KEEPER_VERSION = 1
HOME = "thew_home"  # on an action that moves the armature object: where that stood, by the name of each property
LAYER = "thew_layer"  # on an action that holds a take's difference from the animation beneath it
EYES = "thew_eyes"  # on a baked action: the bones whose keys aim the eyes, and so are not the artist's
PROP = "thew_prop"  # on the action that a bake gave a loose prop: its "transform", "action" and "slot" before
MESH_MARK = "thew_muscle"  # on a baked muscle's mesh, which is not skin: the muscle's name
DRIVER_MARK = "thew_at_rest"  # a variable of each driver for the skin, which tells its shape key from the artist's
BASIS_MARK = "thew_basis"  # on a mesh that had no shape keys before the muscles'
SLACK_MARK = "thew_slack"  # on the action whose muted strip lets the skin go slack where nothing keys it
COLOURS_MARK = "thew_colours"  # on the node groups and the material that colour the skin by its muscles
NEAREST_MUSCLES, MUSCLE_COVER = "thew_muscles", "thew_cover"  # on a mesh's points: three muscles, and their shares
HUMANOID = "thew_humanoid"  # on the data of an armature that came from a VRM: its bones' names, by their role
