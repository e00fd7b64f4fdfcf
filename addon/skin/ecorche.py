"""The creature with its skin off: a mesh for each muscle, moulded to lie under the skin, on a pale core."""

from dataclasses import replace

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...solver.body.creature import Muscle
from ...solver.mechanics.bellies import Bellies
from ...solver.mechanics.posing import Array, unit
from ..anatomy.geometry import transformed
from ..bake.body_map import BodyMap
from ..bake.installing import Changes
from ..bake.muscles import property_name
from ..rig.meshes import bound_meshes
from ..settings.marks import MESH_MARK
from ..settings.skin import stored_looks
from ..settings.storage import stored_plan
from .colours import principled, remove_colours
from .drivers import drive
from .musculature import RINGS, Musculature
from .reading import Meshes

RELAXED, ACTIVE = (0.35, 0.05, 0.06, 1.0), (1.0, 0.25, 0.05, 1.0)
FIBRES, TENDON = ((0.42, 0.045, 0.04), (0.27, 0.025, 0.03)), (0.78, 0.72, 0.62)
SIDES = 16
FILL = 0.62  # of the flesh's depth, for the radius of the largest belly on a body
SLACK_DEPTH, ACTIVE_DEPTH = 0.9, 0.99  # of the way from the bone to the skin, that a belly may reach
CORE = {"limb": 0.62, "trunk": 0.78, "bare": 0.96}  # likewise, by what lies on a body
COLOUR = "Colour"


def add_ecorche(changes: Changes, armature: bpy.types.Object, muscles: Musculature) -> None:
    """The meshes that the rig does not have yet."""
    creature, present = muscles.creature, {child.get(MESH_MARK) for child in armature.children}
    missing = [index for index, muscle in enumerate(creature.muscles) if muscle.name not in present]
    if not missing:
        return
    collection = bpy.data.collections.new(f"{armature.name} Muscles")
    changes.callback(bpy.data.collections.remove, collection)
    bpy.context.scene.collection.children.link(collection)
    material, bodies, skin = _material(changes), BodyMap(creature), None

    def add(obj: bpy.types.Object, mark: str) -> bpy.types.Object:
        changes.callback(bpy.data.batch_remove, [obj, obj.data])
        changes.callback(obj.shape_key_clear)
        collection.objects.link(obj)
        obj[MESH_MARK], obj.parent = mark, armature
        obj.data.materials.clear()
        obj.data.materials.append(material)
        return obj

    if any(len(obj.data.polygons) for obj in bound_meshes(armature)):
        meshes = Meshes(armature, muscles, stored_looks(armature), stored_plan(armature))
        surface = meshes.surface
        skin = BVHTree.FromPolygons(surface.points.tolist(), surface.triangles.tolist(), all_triangles=True)
        shifts = np.split(_core_shifts(muscles, meshes), surface.starts[1:-1])
        softs = np.split(surface.soft, surface.starts[1:-1])
        for obj, shift, soft, placing in zip(meshes.objects, shifts, softs, meshes.placings, strict=True):
            if soft.any() and "" not in present:
                place = armature.matrix_world.inverted() @ obj.matrix_world @ obj.matrix_basis.inverted_safe()
                add(_core(obj, shift @ np.linalg.pinv(placing).T), "").matrix_parent_inverse = place
    for index in missing:
        muscle = creature.muscles[index]
        obj = add(bpy.data.objects.new(muscle.name, bpy.data.meshes.new(muscle.name)), muscle.name)
        obj.modifiers.new("Armature", "ARMATURE").object = armature
        _shape(obj, armature, bodies, muscles, index, skin)
        _follow(obj, armature, muscle)


def _core_shifts(muscles: Musculature, meshes: Meshes) -> Array:
    surface, kinds = meshes.surface, {belly.host: "limb" if belly.on_limb else "trunk" for belly in muscles.placed}
    shifts = np.zeros(surface.points.shape)
    for body, own in enumerate(np.eye(len(muscles.rest))):
        weights = surface.weight_on(own)
        points = surface.points[weights > 0]
        inwards = (muscles.on_bones(body, points) - points) * (1 - CORE[kinds.get(body, "bare")])
        shifts[weights > 0] += weights[weights > 0, None] * inwards
    return shifts


def _core(skin: bpy.types.Object, shifts: Array) -> bpy.types.Object:
    obj = skin.copy()
    obj.data = mesh = skin.data.copy()
    for each in (obj, mesh):
        if each.override_library:
            each.make_local(clear_liboverride=True)
    obj.name = mesh.name = f"{skin.name} Core"
    obj.hide_viewport = obj.hide_render = False
    obj.color = (*TENDON, 1)
    remove_colours(obj)
    copied = getattr(mesh.shape_keys, "session_uid", None)
    obj.shape_key_clear()
    bpy.data.batch_remove([keys for keys in bpy.data.shape_keys if keys.session_uid == copied])  # Blender leaves it
    points = np.empty(shifts.size, np.float32)
    mesh.vertices.foreach_get("co", points)
    mesh.vertices.foreach_set("co", points + shifts.astype(np.float32).ravel())
    for name in mesh.color_attributes.keys():  # noqa: SIM118
        mesh.color_attributes.remove(mesh.color_attributes[name])
    _paint(mesh, np.tile((*TENDON, 0), (len(shifts), 1)))
    return obj


def _shape(
    obj: bpy.types.Object,
    armature: bpy.types.Object,
    bodies: BodyMap,
    muscles: Musculature,
    index: int,
    skin: BVHTree | None,
) -> None:
    """The muscle's belly in the rest pose, with each ring weighted between the bones on either side of it."""
    creature = muscles.creature
    belly = Bellies(replace(creature, muscles=(creature.muscles[index],)), rings=RINGS, sides=SIDES)
    line = muscles.lines[:, index].T[:, None].astype(float)
    shapes = [belly.surface(muscles.rest, activation)[0][:, 0].swapaxes(0, 1).astype(float) for activation in (0, 1)]
    if skin:
        shapes = _moulded(muscles, index, skin, line, shapes)
    grid = np.arange(RINGS * SIDES).reshape(RINGS, SIDES)
    turned = np.roll(grid, -1, axis=1)
    faces = np.stack([grid[:-1], turned[:-1], turned[1:], grid[1:]], axis=-1).reshape(-1, 4).tolist()
    slack, active = (transformed(muscles.from_creature, each.reshape(-1, 3)) for each in shapes)
    obj.data.from_pydata(slack.tolist(), [], faces)
    obj.data.shade_smooth()
    obj.shape_key_add(name="Basis")
    obj.shape_key_add(name="Active").data.foreach_set("co", active.astype(np.float32).ravel())
    flesh = np.repeat(belly.flesh[0], SIDES)[:, None]
    _paint(obj.data, np.c_[TENDON + flesh * (np.resize(FIBRES, (RINGS * SIDES, 3)) - TENDON), flesh])
    weights = np.c_[1 - belly.course.shares[0], belly.course.shares[0]]
    for ring, side in np.argwhere(weights):
        name = bodies.names[_bone_of(armature, bodies, belly.course.bodies[0, ring, side])]
        group = obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)
        group.add(grid[ring].tolist(), weights[ring, side], "ADD")


def _moulded(muscles: Musculature, index: int, skin: BVHTree, line: Array, shapes: list[Array]) -> list[Array]:
    """Thickened to its share of the flesh, raised to the skin, and pressed in wherever it would come through."""
    placed, radii, far = muscles.placed[index], muscles.bellies.radii, muscles.creature.height / 2

    def depths(starts: Array, ways: Array) -> Array:
        hits = (skin.ray_cast(start, way, far)[3] for start, way in zip(starts.tolist(), ways.tolist(), strict=True))
        return np.array([hit or np.inf for hit in hits])

    largest = radii[[other.host == placed.host for other in muscles.placed]].max()
    depth = min(depths(placed.axis[None], placed.outwards[None])[0], placed.reach)
    growth = max(FILL * depth * np.sqrt(radii[index] / largest) / max(radii[index], 1e-30), 1)
    thickness = 1 + (growth - 1) * muscles.bellies.flesh[index, :, None, None] ** 0.5
    feet = np.array([muscles.on_bones(body, line[:, 0]) for body in np.unique(muscles.bellies.course.bodies[index])])
    feet = feet[np.linalg.norm(feet - line[:, 0], axis=2).argmin(0), range(RINGS)].repeat(SIDES, 0)
    sunk = depth - (line[:, 0] - placed.axis) @ placed.outwards - growth * radii[index] / 2
    lifted = line + (np.maximum(sunk, 0) * muscles.bellies.flesh[index] ** 0.5)[:, None, None] * placed.outwards
    moulded = []
    for shape, share in zip(shapes, (SLACK_DEPTH, ACTIVE_DEPTH), strict=True):
        spokes = np.reshape(lifted + (shape - line) * thickness, (-1, 3)) - feet
        fullness = np.linalg.norm(spokes, axis=1) / (share * depths(feet, unit(spokes)))
        fullness[:SIDES] = fullness[-SIDES:] = 0  # its ends stay where they are attached
        moulded.append(feet + spokes * ((1 + fullness**8) ** (-1 / 8))[:, None])
    return moulded


def _paint(mesh: bpy.types.Mesh, colours: Array) -> None:
    """Alpha is 1 for belly, and 0 for tendon and bone."""
    paint = mesh.color_attributes.new(COLOUR, "FLOAT_COLOR", "POINT")
    paint.data.foreach_set("color", colours.astype(np.float32).ravel())
    mesh.color_attributes.active_color_index = mesh.color_attributes.render_color_index = 0


def _bone_of(armature: bpy.types.Object, bodies: BodyMap, body: int) -> int:
    """A bone of that body, deforming if possible; for a body with none, of the nearest body above it."""
    while body > 0 and body not in bodies.bodies:
        body = bodies.creature.parents[body]
    own = np.flatnonzero(bodies.bodies == body).tolist() or [0]
    return min(own, key=lambda index: not armature.data.bones[bodies.names[index]].use_deform)


def _follow(obj: bpy.types.Object, armature: bpy.types.Object, muscle: Muscle) -> None:
    activation = [property_name(muscle.name)]
    drive(obj.data.shape_keys.key_blocks["Active"].driver_add("value"), armature, "{}", activation)
    for index, (relaxed, active) in enumerate(zip(RELAXED[:3], ACTIVE, strict=False)):
        drive(obj.driver_add("color", index), armature, f"{relaxed}{active - relaxed:+.2f}*{{}}", activation, relaxed)


def _material(changes: Changes) -> bpy.types.Material:
    """The painted fibres and tendons, with the bellies lit by their object's colour."""
    material = bpy.data.materials.new("Muscle")
    changes.callback(bpy.data.materials.remove, material)
    material.diffuse_color = RELAXED
    tree, surface = principled(material)
    kinds = "ShaderNodeVertexColor", "ShaderNodeObjectInfo", "ShaderNodeMapRange", "ShaderNodeMixRGB"
    paint, own, share, mix = nodes = [tree.nodes.new(kind) for kind in kinds]
    for column, node in enumerate(nodes):
        node.location = surface.location.x - 200 * (len(nodes) - column), surface.location.y - 200 * (column % 2)
    paint.layer_name, share.inputs["To Max"].default_value, surface.inputs["Roughness"].default_value = COLOUR, 0.5, 0.4
    tree.links.new(paint.outputs["Alpha"], share.inputs[0])
    for socket, source in zip(
        mix.inputs, (share.outputs[0], paint.outputs["Color"], own.outputs["Color"]), strict=True
    ):
        tree.links.new(source, socket)
    tree.links.new(mix.outputs[0], surface.inputs["Base Color"])
    return material
