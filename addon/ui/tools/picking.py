"""What is under the mouse: a spot on the skin, or on a bone."""

from collections import defaultdict
from typing import NamedTuple

import bpy
from bpy_extras import view3d_utils
from mathutils import Matrix, Vector
from mathutils.geometry import intersect_line_line, intersect_point_line

from ...anatomy.plan import PointPlan
from ...rig.meshes import bound_meshes, carrying_bone
from ..overlay.painting import pixel_size

BONE_REACH = 24  # pixels


class Spot(NamedTuple):
    bone: str
    position: Vector  # in the world


class Viewport(NamedTuple):
    region: bpy.types.Region
    view: bpy.types.RegionView3D

    def ray(self, pixel: Vector) -> tuple[Vector, Vector]:
        return (
            view3d_utils.region_2d_to_origin_3d(self.region, self.view, pixel),
            view3d_utils.region_2d_to_vector_3d(self.region, self.view, pixel),
        )

    def pixel(self, position: Vector) -> Vector | None:
        return view3d_utils.location_3d_to_region_2d(self.region, self.view, position)

    def level_with(self, position: Vector, pixel: Vector) -> Vector:
        """The point under a pixel that is as far away as `position`."""
        return view3d_utils.region_2d_to_location_3d(self.region, self.view, pixel, position)

    def mouse(self, event: bpy.types.Event) -> Vector:
        return Vector((event.mouse_x - self.region.x, event.mouse_y - self.region.y))


def viewport_under(context: bpy.types.Context, event: bpy.types.Event) -> Viewport | None:
    """The 3D view under the mouse, whichever region the tool was started from. None over a sidebar or header."""
    for area in (area for area in context.window.screen.areas if area.type == "VIEW_3D"):
        under = [
            region
            for region in area.regions
            if 0 <= event.mouse_x - region.x < region.width and 0 <= event.mouse_y - region.y < region.height
        ]
        if [region.type for region in under] == ["WINDOW"]:
            return Viewport(under[0], under[0].data)
    return None


def world_from_local(armature: bpy.types.Object, bone: str) -> Matrix:
    """For a plan's local points, in the present pose."""
    posed = armature.pose.bones[bone]
    return armature.matrix_world @ posed.matrix @ Matrix.Scale(posed.bone.length, 4)


def local_point(armature: bpy.types.Object, spot: Spot) -> PointPlan:
    return PointPlan(spot.bone, (world_from_local(armature, spot.bone).inverted_safe() @ spot.position)[:])


def pick(armature: bpy.types.Object, viewport: Viewport, pixel: Vector, bones_only: bool = False) -> Spot | None:
    return (None if bones_only else pick_skin(armature, viewport, pixel)) or pick_bone(armature, viewport, pixel)


def pick_skin(armature: bpy.types.Object, viewport: Viewport, pixel: Vector) -> Spot | None:
    origin, direction = viewport.ray(pixel)
    graph, spots = bpy.context.evaluated_depsgraph_get(), []
    for mesh in (mesh for mesh in bound_meshes(armature) if mesh.visible_get() and mesh.data.polygons):
        shown = mesh.evaluated_get(graph)
        inwards = shown.matrix_world.inverted_safe()
        hit, position, _, face = shown.ray_cast(inwards @ origin, inwards.to_3x3() @ direction)
        if hit and (bone := _strongest_bone(armature, shown, face, position) or carrying_bone(mesh, armature)):
            spots.append(Spot(bone, shown.matrix_world @ position))
    return min(spots, key=lambda spot: (spot.position - origin).dot(direction), default=None)


def _strongest_bone(armature: bpy.types.Object, shown: bpy.types.Object, face: int, position: Vector) -> str:
    weights: dict[str, float] = defaultdict(float)
    for corner in (shown.data.vertices[index] for index in shown.data.polygons[face].vertices):
        nearness = 1 / max((corner.co - position).length, 1e-9)
        for each in corner.groups:
            name = shown.vertex_groups[each.group].name if each.group < len(shown.vertex_groups) else ""
            if each.weight > 0 and name in armature.data.bones and armature.data.bones[name].use_deform:
                weights[name] += nearness * each.weight
    return max(weights, key=weights.__getitem__, default="")


def pick_bone(armature: bpy.types.Object, viewport: Viewport, pixel: Vector) -> Spot | None:
    """The nearest point of a deforming bone, hidden or not: controls do not carry flesh."""
    origin, direction = viewport.ray(pixel)
    nearest, reach = None, BONE_REACH * pixel_size()
    for bone in [bone for bone in armature.pose.bones if bone.bone.use_deform] or armature.pose.bones:
        head, tail = armature.matrix_world @ bone.head, armature.matrix_world @ bone.tail
        crossing = intersect_line_line(head, tail, origin, origin + direction)
        share = intersect_point_line(crossing[0], head, tail)[1] if crossing else 0.5
        position = head.lerp(tail, min(max(share, 0.0), 1.0))
        seen = viewport.pixel(position)
        if seen is not None and (seen - pixel).length < reach:
            nearest, reach = Spot(bone.name, position), (seen - pixel).length
    return nearest
