"""Turns an action's bone matrices into a sketch: each body's poses, and the keys of the bones that ride on them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...solver.body.creature import BoundBone, Creature
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array
from ...solver.motion.sketch import Sketch
from .geometry import as_vector
from .placement import as_affine, as_matrix
from .rig_data import RigData

PoseReader = Callable[[list[int]], Array]  # these bones' matrices, (frames, bones, 4, 4), in the armature's space

SAME_SIZE = 0.02  # a share; within it, a difference is squash and stretch
FURTHEST = 1e5  # heights: a bone beyond this has a broken key
UNKEYED_TURN, UNKEYED_SHIFT = 0.02, 0.002  # rad, and heights: a bone that the action moves less just rides along


def sketched(rig: RigData, creature: Creature, read: PoseReader, blank: Sketch, with_riders: bool = True) -> Sketch:
    """`blank` gives the name and the timing."""
    assert creature.binding is not None
    bound = {rig.bone_index[bone.name]: bone for bone in creature.binding.bones if bone.name in rig.bone_index}
    mains = {bone.body: index for index, bone in reversed(bound.items())}
    bodies = [mains[body.name] for body in creature.bodies]
    above, riders = rig.lineage(bodies[0]), _riders(rig, creature, bound, bodies) if with_riders else []
    wanted = list(dict.fromkeys([*bodies, *riders, *rig.parents[riders].tolist()]))
    poses = read([*above, *wanted])
    if not np.isfinite(poses).all():
        raise _broken(blank)
    poses = _at_own_size(poses[:, : len(above)], poses[:, len(above) :], len(bodies))
    back = as_matrix(creature.binding.armature_from_creature)
    stances = [as_matrix(bound[body].stance) for body in bodies]
    moves = np.linalg.inv(back) @ poses[:, : len(bodies)] @ np.linalg.inv(stances) @ back
    if abs(moves).max() > FURTHEST * max(creature.height, 1):
        raise _broken(blank)
    positions = np.einsum("fbij,bj->fbi", moves[..., :3, :], np.c_[creature.pivots, np.ones(len(bodies))])
    keyed = _keyed(rig, creature, bound, riders, dict(zip(wanted, poses.swapaxes(0, 1), strict=True)))
    return replace(
        blank, positions=positions, turns=_turns(moves), keyed=keyed, sources=np.arange(len(poses), dtype=float)
    )


def _broken(sketch: Sketch) -> ThewError:
    return ThewError(f'the action "{sketch.name}" throws the bones to no real place; look for a broken key')


def _turns(moves: Array) -> Array:
    return rotations.continuous(rotations.from_matrix(rotations.nearest(moves[..., :3, :3])))


def _at_own_size(above: Array, poses: Array, bodies: int) -> Array:
    """Animators resize a character by scaling its root. Undo that, about the outermost bone of that size."""
    size, sizes = np.median(np.cbrt(abs(np.linalg.det(poses[:, :bodies])))), np.cbrt(abs(np.linalg.det(above[0])))
    if not size > 0 or abs(size - 1) < SAME_SIZE:
        return poses
    centre = above[0, np.argmax(abs(sizes / size - 1) < SAME_SIZE), :3, 3]
    undo = np.diag([1 / size] * 3 + [1.0])
    undo[:3, 3] = centre - centre / size
    return undo @ poses


def _riders(rig: RigData, creature: Creature, bound: dict[int, BoundBone], bodies: list[int]) -> list[int]:
    """Bones beyond the last simulated one, parents first. Those of a leg stay rigid, as the ground has felt them."""
    carrying = {each for body in bodies for each in rig.lineage(body)}
    barred = carrying | {*rig.controls, *rig.constrained}
    in_legs = {name for leg in creature.legs for name in leg.bodies}
    body_of = {index: bone.body for index, bone in bound.items() if index in carrying}
    riders = []
    for bone, parent in enumerate(rig.parents.tolist()):
        if bone in barred or parent not in body_of or body_of[parent] in in_legs:
            continue
        if bone not in bound or bound[bone].body == body_of[parent]:
            body_of[bone] = body_of[parent]
            riders.append(bone)
    return riders


def _keyed(
    rig: RigData, creature: Creature, bound: dict[int, BoundBone], riders: list[int], poses: dict[int, Array]
) -> dict[BoundBone, Array]:
    """As `Sketch.keyed`. Each rider keeps the action's pose against its parent, whatever the bodies do."""
    assert creature.binding is not None
    back, known, keyed = as_matrix(creature.binding.armature_from_creature), dict(bound), {}
    placed: dict[int, Array] = {}  # on its body in the stance
    for bone in riders:
        parent = rig.parents[bone]
        on_parent = as_matrix(known[parent].stance) @ np.linalg.inv(rig.rest[parent]) @ rig.rest[bone]
        rest = as_vector(rig.heads[bone]), as_affine(rig.rest[bone])
        known.setdefault(bone, BoundBone(rig.bone_names[bone], known[parent].body, as_affine(on_parent), *rest))
        carrier, stance = placed.get(parent, as_matrix(known[parent].stance)), as_matrix(known[bone].stance)
        placed[bone] = carrier @ np.linalg.pinv(poses[parent]) @ poses[bone]
        unkeyed = stance if bone in bound else carrier @ np.linalg.inv(rig.rest[parent]) @ rig.rest[bone]
        own, moves = (np.linalg.inv(back) @ placed[bone] @ np.linalg.pinv(each) @ back for each in (unkeyed, stance))
        head = np.linalg.solve(back, stance[:, 3])
        turned = np.linalg.norm(rotations.to_vector(_turns(own)), axis=1).max() > UNKEYED_TURN
        if turned or abs(own @ head - head).max() > UNKEYED_SHIFT * creature.height:
            keyed[known[bone]] = np.c_[(moves @ head)[:, :3], _turns(moves)]
    return keyed
