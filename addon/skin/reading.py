"""Reads a rig's meshes as their shape keys see them: before any modifier."""

from functools import cached_property

import bpy
import numpy as np
from mathutils.kdtree import KDTree

from ...solver.errors import ThewError
from ...solver.files.limits import MOST_VERTICES, require_at_most
from ...solver.mechanics.posing import Array
from ..anatomy.geometry import transformed
from ..anatomy.plan import Plan
from ..rig.meshes import bound_meshes, is_skinned, read_skin
from ..rig.modifiers import enabled
from .looks import Looks
from .musculature import Musculature
from .surface import HARD, LOOSE, SOFT, kind_by_name, surface_of

INFLUENCES = 4
SAME_IMAGE = 0.02  # heights: a vertex with none this near its mirror image has no twin


class Meshes:
    """All that the armature moves, and their `surface`."""

    def __init__(self, armature: bpy.types.Object, muscles: Musculature, looks: Looks, plan: Plan | None) -> None:
        objects = [obj for obj in bound_meshes(armature) if len(obj.data.polygons)]
        if not objects:
            raise ThewError(f'"{armature.name}" has no skin for its muscles to show in')
        if any(obj.mode == "EDIT" for obj in objects):
            raise ThewError("leave Edit Mode first")
        require_at_most(MOST_VERTICES, sum(len(obj.data.vertices) for obj in objects), "vertices of skin")
        self.names, self._muscles = [obj.name for obj in objects], muscles
        skins = [read_skin(obj, obj, armature, INFLUENCES) for obj in objects]
        placings = [muscles.to_creature @ np.linalg.inv(armature.matrix_world) @ obj.matrix_world for obj in objects]
        self.placings = [placing[:3, :3] for placing in placings]  # from each mesh's space to the creature's
        chosen: list[int | None] = []
        for obj, skin in zip(objects, skins, strict=True):
            is_prop = plan and plan.meshes is not None and obj.name not in plan.meshes and not skin.hidden
            if skin.rigid:
                chosen.append(LOOSE if skin.hidden or is_prop else HARD)
            else:
                chosen.append({True: SOFT, False: LOOSE, None: None}[looks.meshes.get(obj.name)])
        named = np.concatenate([_named_kinds(obj) for obj in objects])
        self.surface = surface_of(muscles, skins, _bodies_of_bones(armature, muscles), named, chosen)

    @property
    def objects(self) -> list[bpy.types.Object]:
        """Looked up afresh, since no reference to an object survives an undo."""
        return [bpy.context.scene.objects[name] for name in self.names]

    def mask(self, name: str, mirrored: bool) -> Array:
        """A mesh that has no such vertex group is not masked."""
        if not any(name in obj.vertex_groups for obj in self.objects):
            raise ThewError(
                f'no mesh has the vertex group "{name}" that masks a muscle; choose another in the Skin panel'
            )
        parts = []
        for obj in self.objects:
            index, vertices = obj.vertex_groups.find(name), obj.data.vertices
            weights = (sum(each.weight for each in vertex.groups if each.group == index) for vertex in vertices)
            parts.append(np.fromiter(weights, np.float32) if index >= 0 else np.ones(len(vertices), np.float32))
        return np.concatenate(parts)[self._images[0] if mirrored else slice(None)]

    def sculpt(self, name: str, mirrored: bool) -> Array:
        """The shape key's move of every point."""
        blocks = [obj.data.shape_keys and obj.data.shape_keys.key_blocks.get(name) for obj in self.objects]
        if not any(blocks):
            raise ThewError(f'no mesh has the shape key "{name}" that a muscle uses; choose another in the Skin panel')
        moves = np.zeros_like(self.surface.points)
        for block, start, placing in zip(blocks, self.surface.starts, self.placings, strict=False):
            if block:
                moves[start : start + len(block.data)] = (points_of(block) - points_of(block.relative_key)) @ placing.T
        if not mirrored:
            return moves
        rows, found = self._images
        return np.asarray(
            (self._muscles.reflected(moves[rows]) - self._muscles.reflected(np.zeros((1, 3)))) * found[:, None]
        )

    @cached_property
    def _images(self) -> tuple[Array, Array]:
        """For each point, the nearest to its mirror image, and whether that is near."""
        points = self.surface.points
        tree = KDTree(len(points))
        for index, point in enumerate(points.tolist()):
            tree.insert(point, index)
        tree.balance()
        rows, gaps = np.array([tree.find(point)[1:] for point in self._muscles.reflected(points).tolist()]).T
        return rows.astype(int), gaps < SAME_IMAGE * self._muscles.creature.height


def points_of(block: bpy.types.ShapeKey) -> Array:
    points = np.empty((len(block.data), 3), np.float32)
    block.points.foreach_get("co", points.ravel())
    return points


def why_no_shapes(obj: bpy.types.Object, armature: bpy.types.Object) -> str:
    """Why this mesh cannot take shape keys, and what to do; "" if it can."""
    mesh = obj.data
    if obj.library or mesh.library or mesh.override_library:
        return "it is linked. Open its own file, press Add Muscle Shapes there and save; they then play in every shot"
    if mesh.shape_keys and not mesh.shape_keys.use_relative:
        return "its shape keys are not Relative"
    if any(other.data == mesh and other != obj for other in bpy.data.objects if other.users_scene):
        return "another object shares its mesh, and would bulge with it. Use Object > Relations > Make Single User"
    if copying := next((each for each in enabled(obj) if each.type in ("MIRROR", "ARRAY")), None):
        game = ", or write a .glb or .fbx, for which that is done" * (copying.type == "MIRROR")
        return f'its modifier "{copying.name}" would copy each bulge to another limb. Apply it{game}'
    return "" if is_skinned(obj, armature) else "it is not skinned"


def _named_kinds(obj: bpy.types.Object) -> Array:
    """For each vertex, what the names of its object and its material say that it is."""
    mesh = obj.data
    kinds = np.full(len(mesh.vertices), kind_by_name(obj.name))
    by_slot = np.array([kind_by_name(slot.name) for slot in obj.material_slots] or [SOFT])
    if by_slot.any():
        corners, slots = np.empty((len(mesh.loop_triangles), 3), np.int32), np.empty(len(mesh.loop_triangles), np.int32)
        mesh.loop_triangles.foreach_get("vertices", corners.ravel())
        mesh.loop_triangles.foreach_get("material_index", slots)
        np.maximum.at(kinds, corners, by_slot[np.minimum(slots, len(by_slot) - 1), None])
    return kinds


def _bodies_of_bones(armature: bpy.types.Object, muscles: Musculature) -> Array:
    """A bone that is not simulated belongs with the deforming bones above it, or else with the nearest body."""
    creature = muscles.creature
    assert creature.binding is not None
    bones = armature.data.bones
    heads = transformed(muscles.to_creature, [bone.head_local for bone in bones])
    gaps = [np.linalg.norm(heads - muscles.on_bones(body, heads), axis=1) for body in range(len(creature.bodies))]
    bodies = {bone.name: creature.body_index[bone.body] for bone in creature.binding.bones}
    for bone, nearest in zip(bones, np.argmin(gaps, axis=0).tolist(), strict=True):  # parents come first
        bodies.setdefault(bone.name, bodies[bone.parent.name] if bone.parent and bone.parent.use_deform else nearest)
    return np.array([bodies[bone.name] for bone in bones])
