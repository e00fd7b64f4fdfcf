"""Giving a rig its muscle shapes, and taking away all that was added."""

from functools import cache

import bpy

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ..bake.actions import fcurves_of, remove_fcurve
from ..bake.curves import constant
from ..bake.fitting import fitted
from ..bake.history import action_users
from ..bake.installing import Changes
from ..bake.muscles import PREFIX, is_activation, path_of
from ..rig.actions import is_usable
from ..rig.meshes import bound_meshes
from ..settings.marks import KEEPER, KEEPER_VERSION, MESH_MARK, SLACK_MARK
from ..settings.skin import stored_looks
from ..settings.storage import stored_plan, why_read_only
from .channels import add_properties
from .colours import add_colours, colour_nodes, nearest_muscles, remove_colours
from .drivers import own_drivers
from .musculature import Musculature
from .reading import Meshes, why_no_shapes
from .shape_keys import muscle_keys, remove_shapes, write_shapes
from .shapes import muscle_fields, shapes_of

SLACK_NAME = "Thew Slack Muscles"


def musculature_of(armature: bpy.types.Object, creature: Creature) -> Musculature:
    if not creature.muscles:
        raise ThewError(f'"{creature.name}" has no muscles to show')
    return Musculature(fitted(creature, armature), stored_plan(armature))


def has_shapes(armature: bpy.types.Object) -> bool:
    return any(own_drivers(obj.data.shape_keys) for obj in bound_meshes(armature))


def add_shapes(
    changes: Changes, armature: bpy.types.Object, muscles: Musculature, meshes: Meshes | None = None
) -> tuple[int, list[str]]:
    """Or make them again. Returns how many there are, and what could not be done. `meshes` saves reading them."""
    if reason := why_read_only(armature):
        raise ThewError(reason)
    looks, had_shapes = stored_looks(armature), has_shapes(armature)
    meshes = meshes or Meshes(armature, muscles, looks, stored_plan(armature))
    surface, masks = meshes.surface, cache(meshes.mask)
    fields = muscle_fields(muscles, surface, looks, masks)
    shapes = shapes_of(muscles, surface, fields, looks, masks, meshes.sculpt)
    usable, faults = [], []
    for obj, start, stop, placing in zip(
        meshes.objects, surface.starts, surface.starts[1:], meshes.placings, strict=False
    ):
        if not (reason := why_no_shapes(obj, armature)):
            usable.append((obj, start, placing))
        elif surface.soft[start:stop].any() and not muscle_keys(obj.data):
            faults.append(f'"{obj.name}" cannot take muscle shapes: {reason}')
    if not had_shapes and not any(
        surface.soft[start : start + len(obj.data.vertices)].any() for obj, start, _ in usable
    ):
        rigid = f'all the meshes of "{armature.name}" are rigid, or are armour, hair or props, so no muscle can show'
        raise ThewError(faults[0] if faults else rigid)
    _let_slacken(changes, armature, add_properties(changes, armature, muscles))
    counts = [len(muscle_keys(obj.data)) for obj in meshes.objects if why_no_shapes(obj, armature)]
    for obj, start, placing in usable:
        if not had_shapes:  # shapes that were made again serve the older actions too, and can stay
            changes.callback(remove_shapes, obj)
        counts.append(write_shapes(obj, armature, muscles.creature, shapes, start, placing))
        remove_colours(obj)
    if looks.colours != "none" and usable:
        nodes = colour_nodes(armature, [each.name for each in muscles.creature.muscles], looks.colours == "material")
        tables = nearest_muscles(muscles, fields, len(surface.points))
        for obj, start, _ in usable:
            indices, shares = (table[start : start + len(obj.data.vertices)] for table in tables)
            add_colours(obj, nodes, indices, shares)
            if not had_shapes:
                changes.callback(remove_colours, obj)
    return max(counts), faults


def remove_all(armature: bpy.types.Object) -> None:
    """The shapes, the muscle meshes, and their properties and keys, but for any that a driver of the artist's reads."""
    if reason := why_read_only(armature):
        raise ThewError(reason)
    for obj in bound_meshes(armature):
        if not (obj.data.library or obj.data.override_library):
            remove_shapes(obj)
            remove_colours(obj)
    for obj in [child for child in armature.children if MESH_MARK in child and not child.override_library]:
        collections, mesh, materials = obj.users_collection, obj.data, obj.data.materials[:]
        obj.shape_key_clear()  # or its drivers would outlive it
        bpy.data.batch_remove([obj, mesh])
        unused = [each for each in materials if each and not each.users]
        bpy.data.batch_remove(
            unused + [each for each in collections if not (each.all_objects or each.is_embedded_data)]
        )
    _remove_slack_strip(armature)
    read = _paths_read(armature)
    others = [obj for obj in bpy.data.objects if obj != armature and obj.type == "ARMATURE"]
    theirs = {user.action for obj in others for user in action_users(obj)}
    for action in bpy.data.actions:
        if not action.library and action not in theirs and is_usable(action, armature):
            for fcurve in [each for each in fcurves_of(action) if is_activation(each.data_path)]:
                if fcurve.data_path not in read:
                    remove_fcurve(action, fcurve)
    for name in [name for name in armature.keys() if name.startswith(PREFIX) and path_of(name) not in read]:  # noqa: SIM118
        if not armature.override_library:
            del armature[name]
    armature.update_tag()


def _paths_read(armature: bpy.types.Object) -> set[str]:
    users = [armature, *bpy.data.user_map(subset=[armature])[armature]]
    users += [tree for user in users if (tree := getattr(user, "node_tree", None))]
    drivers = (
        each.driver for user in users if (data := getattr(user, "animation_data", None)) for each in data.drivers
    )
    targets = (target for driver in drivers for variable in driver.variables for target in variable.targets)
    return {target.data_path for target in targets if target.id == armature}


def _let_slacken(changes: Changes, armature: bpy.types.Object, properties: list[str]) -> None:
    """Blender leaves a property at whatever last played on it, so the skin would stay tense in any other action.
    But it resets the channels of every strip, even a muted one."""
    data = changes.animation_data(armature)
    strips = (user for user in action_users(armature) if user.action and SLACK_MARK in user.action)
    covered = {fcurve.data_path for strip in strips for fcurve in fcurves_of(strip.action)}
    if paths := [path for path in map(path_of, properties) if path not in covered]:
        writer = changes.new_action(SLACK_NAME, armature)
        writer.action[KEEPER], writer.action[SLACK_MARK] = KEEPER_VERSION, True
        for path in paths:
            writer.write(constant(path, 0), 0)
        changes.new_strip(data, writer.action, low=True).mute = True


def _remove_slack_strip(armature: bpy.types.Object) -> None:
    tracks = armature.animation_data.nla_tracks if armature.animation_data else []
    for track in list(tracks):
        for strip in [each for each in track.strips if each.action and SLACK_MARK in each.action]:
            if (action := strip.action).library:
                continue
            track.strips.remove(strip)
            if not action.users:
                bpy.data.actions.remove(action)
            if not track.strips:
                tracks.remove(track)
