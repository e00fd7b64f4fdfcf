"""Looking at key poses as an animator would, from the action alone. For tests and benchmarks."""

from collections import defaultdict
from itertools import pairwise

import numpy as np

from support.bake_scenes import channels, poses
from support.bake_takes import square


def frames_of(fcurve):
    return tuple(round(key.co.x) for key in fcurve.keyframe_points)


def frames_by_limb(action):
    """The keyed frames, by the set of bones that share them."""
    bones = defaultdict(set)
    for (path, _), fcurve in channels(action).items():
        if len(fcurve.keyframe_points) > 1:
            bones[frames_of(fcurve)].add(path.split('"')[1])
    return {frozenset(names): frames for frames, names in bones.items()}


def holds(action):
    """For each bone that has any: the indices of the keys from which its moving channels are flat to the next."""
    flat = {}
    for (path, _), fcurve in channels(action).items():
        keys = fcurve.keyframe_points
        if len(keys) > 1:
            level = [a.co.y == a.handle_right.y == b.handle_left.y == b.co.y for a, b in pairwise(keys)]
            flat[path.split('"')[1]] = flat.get(path.split('"')[1], True) & np.array(level)
    return {bone: np.flatnonzero(level) for bone, level in flat.items() if level.any()}


def moved_step(armature, action, take, heights=0.03):
    """Drag the two keys of a step in mid-take sideways. Returns, in heights, how far the foot is from where it was
    dragged to at worst, and how far it has moved in any other step. None if no control is held."""
    held = holds(action)
    if not held:
        return None
    control = min(held)
    curves = [channels(action).get((f'pose.bones["{control}"].location', axis)) for axis in range(3)]
    keyed = np.array(frames_of(max(filter(None, curves), key=lambda each: len(each.keyframe_points))))
    index = held[control][len(held[control]) // 2]
    step = np.arange(keyed[index], keyed[index + 1] + 1)
    others = np.array([frame for each in held[control] if each != index for frame in keyed[each : each + 2]])
    creature = take.creature
    feet = [bone.name for bone in creature.binding.bones if any(bone.body == leg.foot[0] for leg in creature.legs)]
    before = poses(armature, [*step, *others], [control, *feet])
    foot = 1 + np.linalg.norm(before[0, 1:, :3, 3] - before[0, 0, :3, 3], axis=1).argmin()
    to_world = np.array(armature.matrix_world) @ square(creature.binding.armature_from_creature)
    size, drag = creature.height * np.linalg.norm(to_world[:3, 1]), heights * creature.height * to_world[:3, 1]
    drag *= -np.sign((before[0, foot, :3, 3] - before[0, 1:, :3, 3].mean(0)) @ drag)  # inwards, to be within reach
    frame = (poses(armature, step[:1], [control])[0, 0] @ np.linalg.inv(armature.pose.bones[control].matrix_basis))[
        :3, :3
    ]
    for fcurve, shift in zip(curves, np.linalg.solve(frame, drag), strict=True):
        for key in fcurve.keyframe_points[index : index + 2] if fcurve else ():
            key.co.y, key.handle_left.y, key.handle_right.y = (
                each.y + shift for each in (key.co, key.handle_left, key.handle_right)
            )
    action.update_tag()
    moves = (poses(armature, [*step, *others], [control, *feet]) - before)[:, foot, :3, 3]
    misses = np.linalg.norm(moves - np.outer(np.arange(len(moves)) < len(step), drag), axis=1) / size
    return float(misses[: len(step)].max()), float(misses[len(step) :].max())
