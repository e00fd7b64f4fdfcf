"""A mesh's modifiers: which of them make the skin, and which only work on it once it is posed."""

import bpy

from .scratch import NAME, Scratch


def enabled(obj: bpy.types.Object) -> list[bpy.types.Modifier]:
    return [each for each in obj.modifiers if each.show_viewport]


def after_armature(obj: bpy.types.Object) -> list[bpy.types.Modifier]:
    kinds = [each.type for each in obj.modifiers]
    later = obj.modifiers[kinds.index("ARMATURE") + 1 :] if "ARMATURE" in kinds else ()
    return [each for each in later if each.show_viewport and each.type != "ARMATURE"]


def is_outline(modifier: bpy.types.Modifier) -> bool:
    """A toon outline is a second surface round the skin, and no flesh."""
    return modifier.type == "SOLIDIFY" and (modifier.use_flip_normals or not modifier.use_rim)


def weighted_copy(scratch: Scratch, obj: bpy.types.Object, outlines: bool = True) -> tuple[bpy.types.Object, list[str]]:
    """A copy that evaluates to one mesh with weights, and the names of the modifiers that had to be turned off for
    that: from the first one after the Armature that loses the weights, as Remesh does."""
    copy = scratch.copy(obj)
    for modifier in copy.modifiers:
        if modifier.type == "ARMATURE":  # people turn it off in the viewport, for speed
            modifier.show_viewport |= modifier.show_render
        elif is_outline(modifier) and not outlines:
            modifier.show_viewport = False
    later, left_out = after_armature(copy), list[str]()
    if any(each.type == "NODES" for each in enabled(copy)):
        realize = copy.modifiers.new(NAME, "NODES")
        realize.node_group = _realizing_nodes(scratch)
    while later and _has_weights(obj.data) and not _has_weights(copy.evaluated_get(scratch.graph).data):
        later[-1].show_viewport = False
        left_out.insert(0, later.pop().name)
    return copy, left_out


def _has_weights(mesh: bpy.types.Mesh) -> bool:
    return any(vertex.groups for vertex in mesh.vertices)


def _realizing_nodes(scratch: Scratch) -> bpy.types.NodeTree:
    tree = scratch.own(bpy.data.node_groups, bpy.data.node_groups.new(NAME, "GeometryNodeTree"))
    for end in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=end, socket_type="NodeSocketGeometry")
    first, middle, last = map(tree.nodes.new, ("NodeGroupInput", "GeometryNodeRealizeInstances", "NodeGroupOutput"))
    tree.links.new(first.outputs[0], middle.inputs[0])
    tree.links.new(middle.outputs[0], last.inputs[0])
    return tree
