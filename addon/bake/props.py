"""Keys a take's loose props on their objects, each in a new action."""

import bpy
import numpy as np

from ...solver.errors import listed
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import interpolated, interpolated_rotations
from ...solver.mechanics.posing import Array, quaternion_matrix
from ...solver.mechanics.transforms import affine
from ...solver.take import Take
from ..rig.scratch import Scratch
from ..rig.solids import as_keyed_by_artist, rigid_part
from ..settings.marks import PROP
from .actions import slot_of
from .curves import TRANSFORM_PROPERTIES, Curve, rotation_property
from .installing import Changes, as_active_action
from .motion import Motion
from .options import BakeOptions


def key_props(
    changes: Changes, placing: Array, take: Take, motion: Motion, first: int, name: str, options: BakeOptions
) -> list[str]:
    """`placing` takes creature space to the world, and `name` is that of the creature's action. Returns notes."""
    if not take.props:
        return []
    if options.loop or options.root_motion == "in-place":
        return [f"A loop or a bake in place leaves the loose props where they are: {listed(list(take.props))}"]
    objects = {each: bpy.context.scene.objects.get(each) for each in take.props}
    missing = [each for each, obj in objects.items() if obj is None or obj.library]
    rows = np.interp(motion.times, take.time, np.arange(len(take.time)))
    keyed, held = [each for each in objects if each not in missing], []
    for each in keyed:
        obj, poses = objects[each], take.props[each]
        poses = affine(quaternion_matrix(interpolated_rotations(poses[:, 3:], rows)), interpolated(poses[:, :3], rows))
        before = _before(obj)
        writer = changes.new_action(f"{name} {each}", obj)
        for curve in _curves(obj, placing, poses, range(first, first + len(motion))):
            writer.write(curve, first)
        writer.action[PROP], writer.action.use_fake_user = before, True
        as_active_action(changes, obj, writer.action)
        held += [each] * any(constraint.enabled and constraint.influence > 0 for constraint in obj.constraints)
    return [
        *[f"Keyed the loose props, each in a new action: {listed(keyed)}"] * bool(keyed),
        *[f"The scene lacks these loose props, or only links them: {listed(missing)}"] * bool(missing),
        *[f"Constraints may keep these props from playing their keys: {listed(held)}"] * bool(held),
    ]


def _before(obj: bpy.types.Object) -> dict[str, object]:
    """What `marks.PROP` holds. It is passed on from bake to bake, so that each simulation starts as the first did."""
    data = obj.animation_data
    if data and data.action and PROP in data.action:
        return dict(data.action[PROP].to_dict())
    before: dict[str, object] = {"transform": {name: list(getattr(obj, name)) for name in TRANSFORM_PROPERTIES}}
    if data and data.action:
        before |= {"action": data.action, "slot": getattr(slot_of(data), "identifier", "")}
    return before


def _curves(obj: bpy.types.Object, placing: Array, poses: Array, frames: range) -> list[Curve]:
    with Scratch() as scratch:
        copy, spaces = as_keyed_by_artist(scratch, obj), []
        copy.constraints.clear()
        for frame in frames if obj.parent else frames[:1]:
            scratch.go_to(frame)
            shown = copy.evaluated_get(scratch.graph)
            world, basis = np.array(shown.matrix_world), np.array(shown.matrix_basis)
            spaces.append(world @ np.linalg.pinv(basis))
            if frame == frames[0]:
                own, scale = np.linalg.inv(placing) @ world, np.multiply(shown.scale, shown.delta_scale)
    # The take has where the object's own frame went. Its scale stays as it is.
    bases = np.linalg.pinv(np.array(spaces)) @ placing @ poses @ np.linalg.inv(rigid_part(own[None])[0]) @ own
    turns = rotations.from_matrix(rotations.nearest(bases[:, :3, :3] / np.where(scale == 0, 1, scale)))
    if obj.rotation_mode == "QUATERNION":
        turns = rotations.product(rotations.inverse(np.array(obj.delta_rotation_quaternion.normalized())), turns)
    elif obj.rotation_mode != "AXIS_ANGLE":
        delta = rotations.from_euler(np.array(obj.delta_rotation_euler), obj.rotation_mode)
        turns = rotations.product(rotations.inverse(delta), turns)
    columns = {
        "location": bases[:, :3, 3] - obj.delta_location,
        rotation_property(obj.rotation_mode): rotations.in_mode(turns, obj.rotation_mode),
    }
    return [Curve(path, index, values) for path, table in columns.items() for index, values in enumerate(table.T)]
