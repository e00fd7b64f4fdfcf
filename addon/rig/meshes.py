"""The meshes that an armature moves."""

import bpy


def bound_meshes(armature: bpy.types.Object) -> list[bpy.types.Object]:
    """The scene's meshes that are skinned to this armature or hang from one of its bones."""
    widgets = {bone.custom_shape for bone in armature.pose.bones} if armature.pose else set()
    return [
        obj
        for obj in bpy.context.scene.objects
        if obj.type == "MESH" and obj not in widgets and (is_skinned(obj, armature) or carrying_bone(obj, armature))
    ]


def is_skinned(obj: bpy.types.Object, armature: bpy.types.Object) -> bool:
    by_parent = obj.parent == armature and obj.parent_type == "ARMATURE"
    return by_parent or any(each.type == "ARMATURE" and each.object == armature for each in obj.modifiers)


def carrying_bone(obj: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The bone that carries this object, through any parents between them; "" if none does."""
    while obj is not None:
        names = [obj.parent_bone] if obj.parent == armature and obj.parent_type == "BONE" else []
        names += [c.subtarget for c in obj.constraints if c.type == "CHILD_OF" and c.target == armature and c.enabled]
        for name in names:
            if name in armature.data.bones:
                return name
        obj = obj.parent
    return ""
