"""Muscle activations as keyed properties of the rig, and meshes that bulge with them and need no add-on."""

import zlib

import bpy
import numpy as np

from ...solver.body.creature import Muscle
from ...solver.mechanics.posing import Array, unit
from ..settings.marks import MESH_MARK
from .body_map import BodyMap
from .curves import Curve
from .installing import Changes
from .motion import Motion
from .options import BakeOptions
from .reduction import thinned

PREFIX = "muscle "
ACTIVATION_TOLERANCE = 0.02
STRESS = 3e6  # Pa; ten times that of flesh, or muscles that stand for whole groups would swallow the limb
BULGE = 0.6  # how much thicker the belly is when fully active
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
    """A spindle along the path, each ring weighted between the bones of the path's points on either side."""
    points = np.array([point.position for point in muscle.path])
    distances = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-9)]
    share = np.linspace(0, 1, _RINGS)
    blend = np.array([np.interp(share * distances[-1], distances, column) for column in np.eye(len(points))]).T
    belly = min(np.sqrt(muscle.max_force / STRESS / np.pi), 0.12 * distances[-1])
    profile = np.sin(np.pi * share) ** 2
    bones = [_bone_of(armature, bodies, point.body) for point in muscle.path]
    # The points are given in the stance, but a mesh is modelled in the rest pose.
    rests = np.array([armature.data.bones[bodies.names[bone]].matrix_local for bone in bones])
    to_rest = np.linalg.inv(np.einsum("rp,pij->rij", blend, bodies.stance[bones] @ np.linalg.inv(rests)))

    def vertices(swelling: float) -> Array:
        rings = _tube(blend @ points, belly * (0.2 + 0.8 * profile + swelling * profile**2))
        placed = np.concatenate([rings, np.ones((_RINGS, _SIDES, 1))], axis=2) @ bodies.from_creature.T
        return np.einsum("rij,rsj->rsi", to_rest, placed)[..., :3].reshape(-1, 3)

    grid = np.arange(_RINGS * _SIDES).reshape(_RINGS, _SIDES)
    turned = np.roll(grid, -1, axis=1)
    faces = np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], axis=-1).reshape(-1, 4).tolist()
    obj.data.from_pydata(vertices(0).tolist(), [], [*faces, grid[0, ::-1].tolist(), grid[-1].tolist()])
    obj.data.shade_smooth()
    obj.shape_key_add(name="Basis")
    obj.shape_key_add(name="Active").data.foreach_set("co", vertices(BULGE).astype(np.float32).ravel())
    for bone, weights in zip(bones, blend.T, strict=True):
        group = obj.vertex_groups.get(bodies.names[bone]) or obj.vertex_groups.new(name=bodies.names[bone])
        for ring in np.flatnonzero(weights):
            group.add(grid[ring].tolist(), weights[ring], "ADD")


def _bone_of(armature: bpy.types.Object, bodies: BodyMap, name: str) -> int:
    """A bone of that body, deforming if possible; for a body with none, of the nearest body above it."""
    body = bodies.creature.body_index[name]
    while body > 0 and body not in bodies.bodies:
        body = bodies.creature.parents[body]
    own = np.flatnonzero(bodies.bodies == body).tolist() or [0]
    return min(own, key=lambda index: not armature.data.bones[bodies.names[index]].use_deform)


def _tube(centres: Array, radii: Array) -> Array:
    """(rings, sides, 3)"""
    tangents = unit(np.gradient(centres, axis=0))
    aside = np.eye(3)[abs(tangents[0]).argmin()]
    angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)[:, None]
    rings = []
    for centre, tangent, radius in zip(centres, tangents, radii, strict=True):
        aside = unit(aside - tangent * (aside @ tangent))
        rings.append(centre + radius * (np.cos(angles) * aside + np.sin(angles) * np.cross(tangent, aside)))
    return np.array(rings)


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
