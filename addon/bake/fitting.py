"""Fitting a creature to its rig as it is now. Rolling a bone or moving its tail turns its axes, and not its skin."""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError, listed
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, quaternion_matrix, unit
from ...solver.mechanics.transforms import affine
from ..anatomy.placement import as_affine, as_matrix
from .body_map import BodyMap

SAME_PLACE = 0.005  # heights: a rest head that has moved farther belongs to another rig
WRUNG = 0.4  # radians at a bone's two ends together, beyond what its direction needs; no stance has that much


def fitted(creature: Creature, armature: bpy.types.Object) -> Creature:
    """With stances that deform the skin as they did. A creature of another rig is refused."""
    bodies, bones = BodyMap(creature), armature.data.bones
    assert creature.binding is not None
    missing = [name for name in bodies.names if name not in bones]
    moved = [
        name
        for name, head in zip(bodies.names, bodies.rest_heads, strict=True)
        if name in bones and np.linalg.norm(head - bones[name].head_local) > SAME_PLACE * bodies.height
    ]
    faults = [f"it has no bone {listed(missing)}"] * bool(missing)
    faults += [f"its rest pose differs at {listed(moved)}"] * bool(moved)
    if faults:
        raise ThewError(f'this take was made for another rig than "{armature.name}": {"; ".join(faults)}')
    rests = np.array([bones[name].matrix_local for name in bodies.names], float)
    bound = creature.binding.bones
    then = [as_matrix(bone.rest) if bone.rest else rest for bone, rest in zip(bound, rests, strict=True)]
    if not np.linalg.det(then).all():
        raise ThewError("the take's creature has a bone whose rest pose is scaled to nothing")
    deforms = bodies.stance @ np.linalg.inv(then)
    if not any(bone.rest for bone in bound):
        _unwring(bodies, deforms)
    stances = zip(bound, deforms @ rests, rests, strict=True)
    refitted = tuple(replace(bone, stance=as_affine(stance), rest=as_affine(rest)) for bone, stance, rest in stances)
    return replace(creature, binding=replace(creature.binding, bones=refitted))


def _unwring(bodies: BodyMap, deforms: Array) -> None:
    """For a creature with no record of its rest pose. A bone between two others has been turned since then if the
    stance twists it against both, and then the least turn from its parent that still reaches its child is taken."""
    owners, parents = bodies.bodies.tolist(), bodies.creature.parents
    for child in sorted(set(owners) - {0}):
        if not {parents[child], parents[parents[child]]} <= set(owners) or parents[child] == 0:
            continue
        above, own, below = (owners.index(body) for body in (parents[parents[child]], parents[child], child))
        start, now, end = deforms[[above, own, below], :3, :3]
        before = unit(start @ (bodies.rest_heads[below] - bodies.rest_heads[own]))
        after = unit((bodies.stance[below] - bodies.stance[own])[:3, 3])
        least = quaternion_matrix(unit(np.r_[1 + before @ after, np.cross(before, after)])) @ start
        turns = rotations.turns_between(np.array([now, now, least, least]), np.array([start, end, start, end]))
        if np.linalg.norm(turns, axis=1) @ [1, 1, -1, -1] > WRUNG:
            deforms[own] = affine(least, bodies.stance[own, :3, 3] - least @ bodies.rest_heads[own])
