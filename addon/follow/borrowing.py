"""Turns another skeleton's motion into an action of this rig, which can then be edited and followed like any other."""

from dataclasses import replace

import bpy
import numpy as np

from ...solver.body.creature import Clip, Creature
from ...solver.ground import Plane
from ...solver.mechanics import rotations
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.motion.correction import keyed_bones
from ...solver.motion.findings import USABLE_SPEED
from ...solver.motion.fitting import fit, joint_ranges
from ...solver.motion.sketch import Sketch
from ...solver.motion.timing import without_reference_pose
from ...solver.take import Take
from ...solver.world import World
from ...training.following.footing import on_its_feet, unflipped
from ...training.following.freeing import freed, widest
from ..anatomy.clips import MOST_WIDENING
from ..bake.baking import bake_take
from ..bake.options import BakeOptions, BakeReport


def key_sketch(armature: bpy.types.Object, creature: Creature, sketch: Sketch) -> BakeReport:
    """With no physics. The new action is the active one."""
    sketch = unflipped(creature, without_reference_pose(creature, sketch))
    sketch = on_its_feet(creature, sketch, World(Plane()), rough=True)[0]
    creature, angles = freed(creature, sketch.turns, ())
    # A capture's glitches are beyond what any joint could do, in range or in speed, and so are left out.
    is_wing = np.array([creature.bodies[body].role == "wing" for body in creature.axis_bodies], bool)
    ranges = widest(creature, angles, ())
    ranges = np.where(is_wing, ranges, ranges.clip(*joint_ranges(creature, MOST_WIDENING)))
    motion = fit(creature, sketch, ranges, JointStrength.of(creature).top_speeds * USABLE_SPEED)
    rows = (motion.root_positions, motion.root_rotations, motion.angles, motion.planted)
    clip = Clip(sketch.name, sketch.seconds, False, *(tuple(map(tuple, each.tolist())) for each in rows))  # type: ignore[arg-type]
    clip, poses = replace(clip, keyed_bones=keyed_bones(creature, sketch)), motion.poses(creature)
    take = Take(
        replace(creature, clips=(clip,)),
        motion.times,
        poses.positions,
        rotations.from_matrix(poses.rotations),
        np.zeros((len(motion.times), len(creature.muscles))),
        np.zeros(poses.positions.shape[:2]),
        clip=sketch.name,
        one_off=True,
    )
    return bake_take(armature, take, BakeOptions(name=sketch.name, markers=False))
