"""Activation and strain as a colour attribute. A Geometry Nodes modifier makes it on every frame, with no add-on."""

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np

from ...solver.mechanics.posing import Array
from ..bake.muscles import property_name
from ..settings.marks import COLOURS_MARK, MUSCLE_COVER, NEAREST_MUSCLES
from .channels import widening_name
from .drivers import drive
from .fields import Field
from .musculature import Musculature

ATTRIBUTE = "Muscle"  # red is activation, green shortening, blue stretch, and alpha how much muscle there is
NAME = "Thew Muscle Colours"
FULL_STRAIN = 0.3  # of a muscle's length at rest, for full green or blue
CLAY, HOT, STRETCHED = (0.62, 0.55, 0.5, 1.0), (0.9, 0.02, 0.01, 1.0), (0.05, 0.2, 0.9, 1.0)


def nearest_muscles(muscles: Musculature, fields: list[Field], count: int) -> tuple[Array, Array]:
    """Both (points, 3): the muscles that are most beneath each point, and their shares, which sum to one at most."""
    indices, claims, covered = np.zeros((count, 3), np.float32), np.zeros((count, 3), np.float32), np.zeros(count)
    for index, (field, radius) in enumerate(zip(fields, muscles.bellies.radii, strict=True)):
        claim, weakest = (field.cover * radius) ** 2, claims[field.rows].argmin(1)
        wins = claim > claims[field.rows, weakest]
        indices[field.rows[wins], weakest[wins]], claims[field.rows[wins], weakest[wins]] = index, claim[wins]
        covered[field.rows] += field.cover
    return indices, claims / np.maximum(claims.sum(1, keepdims=True), 1e-30) * np.minimum(2 * covered, 1)[:, None]


def colour_nodes(armature: bpy.types.Object, muscles: Sequence[str], painted: bool) -> bpy.types.NodeTree:
    """`painted` also gives the skin a material that shows the attribute."""
    tree, start, end = _group(NAME, "NodeSocketGeometry", "NodeSocketGeometry")
    lookup = _lookup(armature, muscles)
    indices, shares = (
        _node(tree, "ShaderNodeSeparateXYZ", [_read(tree, name).outputs[0]]).outputs
        for name in (NEAREST_MUSCLES, MUSCLE_COVER)
    )
    total = cover = None
    for index, share in zip(indices, shares, strict=True):
        own = _node(tree, "GeometryNodeGroup", [index], node_tree=lookup).outputs[0]
        total = _node(tree, "ShaderNodeVectorMath", [own, share, total], operation="MULTIPLY_ADD").outputs[0]
        cover = _node(tree, "ShaderNodeMath", [share, cover or 0.0], operation="ADD").outputs[0]
    activation, strain, _ = _node(tree, "ShaderNodeSeparateXYZ", [total]).outputs
    strains = [
        _node(tree, "ShaderNodeMath", [strain, sign / FULL_STRAIN], operation="MULTIPLY", use_clamp=True).outputs[0]
        for sign in (-1, 1)
    ]
    colour = _node(tree, "FunctionNodeCombineColor", [activation, *strains, cover]).outputs[0]
    last = _node(tree, "GeometryNodeStoreNamedAttribute", [start, None, ATTRIBUTE, colour], data_type="FLOAT_COLOR")
    if painted:
        last = _node(tree, "GeometryNodeSetMaterial", [last.outputs[0], None, _material()])
    tree.links.new(last.outputs[0], end)
    return tree


def add_colours(obj: bpy.types.Object, nodes: bpy.types.NodeTree, indices: Array, shares: Array) -> None:
    for name, values in ((NEAREST_MUSCLES, indices), (MUSCLE_COVER, shares)):
        attribute = obj.data.attributes.new(name, "FLOAT_VECTOR", "POINT")
        attribute.data.foreach_set("vector", values.astype(np.float32).ravel())
    obj.modifiers.new(NAME, "NODES").node_group = nodes
    # Before anything subdivides the mesh, which would blend the muscles' numbers. Blender keeps Multires first.
    place = max((n + 1 for n, each in enumerate(obj.modifiers) if each.type == "MULTIRES"), default=0)
    obj.modifiers.move(len(obj.modifiers) - 1, place)


def remove_colours(obj: bpy.types.Object) -> None:
    for modifier in list(obj.modifiers):
        if modifier.type == "NODES" and modifier.node_group and COLOURS_MARK in modifier.node_group:
            obj.modifiers.remove(modifier)
    for name in (NEAREST_MUSCLES, MUSCLE_COVER):
        if name in obj.data.attributes:
            obj.data.attributes.remove(obj.data.attributes[name])
    for kind in (bpy.data.node_groups, bpy.data.node_groups, bpy.data.materials):  # each frees the next
        for each in [each for each in kind if COLOURS_MARK in each and not each.users]:
            kind.remove(each)


def _lookup(armature: bpy.types.Object, muscles: Sequence[str]) -> bpy.types.NodeTree:
    """From a muscle's number to its activation and its strain."""
    tree, start, end = _group(f"{NAME} by Number", "NodeSocketInt", "NodeSocketVector")
    switch = _node(tree, "GeometryNodeIndexSwitch", [start], data_type="VECTOR")
    while len(switch.index_switch_items) < len(muscles):
        switch.index_switch_items.new()
    for socket, muscle in zip(switch.inputs[1:], muscles, strict=False):
        drive(socket.driver_add("default_value", 0), armature, "{}", [property_name(muscle)])
        drive(socket.driver_add("default_value", 1), armature, "pow(1+max({},-.9),-2)-1", [widening_name(muscle)])
    tree.links.new(switch.outputs[0], end)
    return tree


def _material() -> bpy.types.Material:
    material = bpy.data.materials.new(NAME)
    material[COLOURS_MARK] = True
    tree, surface = principled(material)
    read = _node(tree, "ShaderNodeAttribute", [], attribute_name=ATTRIBUTE)
    activation, _, stretch = _node(tree, "ShaderNodeSeparateColor", [read.outputs["Color"]]).outputs
    effort = _node(tree, "ShaderNodeMath", [activation], operation="SQRT").outputs[0]
    cooled = _node(tree, "ShaderNodeMixRGB", [stretch, CLAY, STRETCHED]).outputs[0]
    tree.links.new(_node(tree, "ShaderNodeMixRGB", [effort, cooled, HOT]).outputs[0], surface.inputs["Base Color"])
    return material


def principled(material: bpy.types.Material) -> tuple[bpy.types.NodeTree, bpy.types.Node]:
    if material.node_tree is None:
        material.use_nodes = True
    return material.node_tree, next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")


def _group(name: str, given: str, result: str) -> tuple[bpy.types.NodeTree, Any, Any]:
    """With its one input and its one output."""
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree[COLOURS_MARK] = True
    for end, kind in (("INPUT", given), ("OUTPUT", result)):
        tree.interface.new_socket(kind.removeprefix("NodeSocket"), in_out=end, socket_type=kind)
    return tree, _node(tree, "NodeGroupInput", []).outputs[0], _node(tree, "NodeGroupOutput", []).inputs[0]


def _read(tree: bpy.types.NodeTree, name: str) -> bpy.types.Node:
    return _node(tree, "GeometryNodeInputNamedAttribute", [name], data_type="FLOAT_VECTOR")


def _node(tree: bpy.types.NodeTree, kind: str, inputs: Sequence[Any], **settings: Any) -> bpy.types.Node:
    """Each of `inputs` is a socket to link, a value, or None to leave it."""
    node = tree.nodes.new(kind)
    node.location = 200 * len(tree.nodes), -180 * (len(tree.nodes) % 2)
    for name, value in settings.items():
        setattr(node, name, value)
    for socket, value in zip([each for each in node.inputs if each.enabled], inputs, strict=False):
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, socket)
        elif value is not None:
            socket.default_value = value
    return node
