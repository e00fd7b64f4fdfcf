"""Muscle activations as keyed properties of the rig, and meshes that bulge with them and need no add-on."""

import zlib
from dataclasses import replace

import bpy
import numpy as np

from ...solver.body.creature import Muscle
from ...solver.mechanics.bellies import Bellies
from ...solver.mechanics.posing import Array
from ..settings.marks import MESH_MARK
from .body_map import BodyMap
from .curves import Curve
from .installing import Changes
from .motion import Motion
from .options import BakeOptions
from .reduction import thinned

PREFIX = "muscle "
ACTIVATION_TOLERANCE = 0.02
RELAXED, ACTIVE = (0.35, 0.05, 0.06, 1.0), (1.0, 0.25, 0.05, 1.0)
_RINGS, _SIDES = 17, 8
_LONGEST_NAME = 63  # bytes, in Blender


def property_name(muscle: str) -> str:
    name = (PREFIX + muscle).encode()
    if len(name) > _LONGEST_NAME:
        name = name[: _LONGEST_NAME - 9] + b" %08x" % zlib.crc32(name)
    return name.decode(errors="ignore")


def is_activation(path: str) -> bool:
    return path.startswith(f'["{PREFIX}')


def activation_curves(motion: Motion, options: BakeOptions) -> list[Curve]:
    if options.muscles == "none":
        return []
    curves = []
    for muscle, values in zip(motion.creature.muscles, motion.activations.T, strict=True):
        curve = Curve(_path(muscle), 0, values if np.ptp(values) > 1e-4 else values[:1], "Muscles")
        curves.append(
            thinned(curve, ACTIVATION_TOLERANCE, options.loop) if options.tolerance and curve.moves else curve
        )
    return curves


def equip(changes: Changes, armature: bpy.types.Object, bodies: BodyMap, options: BakeOptions) -> list[str]:
    """Add the properties and meshes that the rig does not have yet."""
    if options.muscles == "none":
        return []
    for name in (property_name(muscle.name) for muscle in bodies.creature.muscles):
        if name not in armature:
            armature[name] = 0.0
            changes.callback(armature.pop, name)
            armature.id_properties_ui(name).update(min=0.0, max=1.0, description="How hard this muscle works")
    if options.muscles == "meshes":
        _add_meshes(changes, armature, bodies)
    armature.update_tag()
    lost = "Blender does not save new properties on a library override; bake muscles once in the rig's own file"
    return [lost] if armature.override_library else []


def _path(muscle: Muscle) -> str:
    return f'["{bpy.utils.escape_identifier(property_name(muscle.name))}"]'


def _add_meshes(changes: Changes, armature: bpy.types.Object, bodies: BodyMap) -> None:
    present = {child.get(MESH_MARK) for child in armature.children}
    missing = [muscle for muscle in bodies.creature.muscles if muscle.name not in present]
    if not missing:
        return
    collection = bpy.data.collections.new(f"{armature.name} Muscles")
    changes.callback(bpy.data.collections.remove, collection)
    bpy.context.scene.collection.children.link(collection)
    material = _material(changes)
    for muscle in missing:
        mesh = bpy.data.meshes.new(muscle.name)
        changes.callback(bpy.data.meshes.remove, mesh)
        obj = bpy.data.objects.new(muscle.name, mesh)
        changes.callback(bpy.data.objects.remove, obj)
        collection.objects.link(obj)
        obj[MESH_MARK] = muscle.name
        obj.parent = armature
        obj.modifiers.new("Armature", "ARMATURE").object = armature
        _shape(obj, armature, bodies, muscle)
        mesh.materials.append(material)
        _drive(mesh.shape_keys.key_blocks["Active"].driver_add("value"), armature, muscle, 0, 1)
        for index in range(3):
            _drive(obj.driver_add("color", index), armature, muscle, RELAXED[index], ACTIVE[index])


def _shape(obj: bpy.types.Object, armature: bpy.types.Object, bodies: BodyMap, muscle: Muscle) -> None:
    """The muscle's belly, with each ring weighted between the bones on either side of it."""
    belly = Bellies(replace(bodies.creature, muscles=(muscle,)), rings=_RINGS, sides=_SIDES)
    bones = np.array([[_bone_of(armature, bodies, body) for body in pair] for pair in belly.course.bodies[0]])
    weights = np.c_[1 - belly.course.shares[0], belly.course.shares[0]]
    # The belly is shaped in the stance, but a mesh is modelled in the rest pose.
    rests = np.array([[armature.data.bones[bodies.names[bone]].matrix_local for bone in pair] for pair in bones])
    skinning = np.einsum("rp,rpij->rij", weights, bodies.stance[bones] @ np.linalg.inv(rests))
    to_rest = np.linalg.inv(skinning) @ bodies.from_creature

    def vertices(activation: float) -> Array:
        points = belly.surface(np.tile(np.eye(4), (len(bodies.creature.bodies), 1, 1)), activation)[0][:, 0]
        return np.reshape(np.einsum("rij,srj->rsi", to_rest[:, :3, :3], points) + to_rest[:, None, :3, 3], (-1, 3))

    grid = np.arange(_RINGS * _SIDES).reshape(_RINGS, _SIDES)
    turned = np.roll(grid, -1, axis=1)
    faces = np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], axis=-1).reshape(-1, 4).tolist()
    obj.data.from_pydata(vertices(0).tolist(), [], faces)
    obj.data.shade_smooth()
    obj.shape_key_add(name="Basis")
    obj.shape_key_add(name="Active").data.foreach_set("co", vertices(1).astype(np.float32).ravel())
    for ring, side in np.argwhere(weights):
        name = bodies.names[bones[ring, side]]
        group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
        group.add(grid[ring].tolist(), weights[ring, side], "ADD")


def _bone_of(armature: bpy.types.Object, bodies: BodyMap, body: int) -> int:
    """A bone of that body, deforming if possible; for a body with none, of the nearest body above it."""
    while body > 0 and body not in bodies.bodies:
        body = bodies.creature.parents[body]
    own = np.flatnonzero(bodies.bodies == body).tolist() or [0]
    return min(own, key=lambda index: not armature.data.bones[bodies.names[index]].use_deform)


def _drive(fcurve: bpy.types.FCurve, armature: bpy.types.Object, muscle: Muscle, relaxed: float, active: float) -> None:
    """With no Python expression, so that it also runs where scripts are turned off."""
    fcurve.driver.type = "AVERAGE"
    target = fcurve.driver.variables.new().targets[0]
    target.id, target.data_path = armature, _path(muscle)
    for modifier in list(fcurve.modifiers):
        fcurve.modifiers.remove(modifier)
    fcurve.keyframe_points.clear()
    for activation, value in enumerate((relaxed, active)):
        fcurve.keyframe_points.insert(activation, value).interpolation = "LINEAR"


def _material(changes: Changes) -> bpy.types.Material:
    material = bpy.data.materials.new("Muscle")
    changes.callback(bpy.data.materials.remove, material)
    material.diffuse_color = RELAXED
    if material.node_tree is None:
        material.use_nodes = True
    nodes = material.node_tree.nodes
    surface = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")
    colour = nodes.new("ShaderNodeObjectInfo")
    colour.location = surface.location.x - 250, surface.location.y
    material.node_tree.links.new(colour.outputs["Color"], surface.inputs["Base Color"])
    return material
