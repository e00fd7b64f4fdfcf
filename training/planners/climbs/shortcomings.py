"""Why a body cannot make the climb that has been planned for it, if it cannot."""

import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics.jacobian import ROOT_DOFS
from .ascent import ascent, climber_of, keys_for
from .key_poses import efforts_of

MOST_EFFORT = 1.0  # of a joint's strength or of a grip, to hold a key pose
FARTHEST, DEEPEST = 0.06, 0.06  # that the plan may leave a hold off the wall, and the body in it


def shortcoming(creature: Creature, height: float) -> tuple[str, float]:
    """A clause, or none; and the factor by which it lacks strength or grip, or 1."""
    climber, motion = climber_of(creature), ascent(creature, height)
    pose, names = motion.poses(creature), [body.name for body in creature.bodies]
    gaps = (motion.wall.gaps(climber.places(pose))[0] - [each.radius for each in climber.grippers]) * (
        motion.shares > 0.5
    )
    depths = climber.radii - motion.wall.gaps(climber.spheres(pose))[0]
    if gaps.max() > FARTHEST:
        return f'"{names[climber.bodies[gaps.max(0).argmax()]]}" cannot reach its holds', 1.0
    if depths.max() > DEEPEST:
        return f'"{names[climber.owners[depths.max(0).argmax()]]}" cannot keep clear of the wall', 1.0
    joints, grips = np.split(efforts_of(climber, *keys_for(creature, height))[ROOT_DOFS:], [len(creature.axes)])
    grips = grips.reshape(-1, 6)[:, :3].max(1)
    if max(joints.max(), grips.max()) <= MOST_EFFORT:
        return "", 1.0
    if grips.max() > joints.max():
        return f'grip in "{names[climber.bodies[grips.argmax()]]}"', float(grips.max() / MOST_EFFORT)
    return f'strength in "{names[creature.axis_bodies[joints.argmax()]]}"', float(joints.max() / MOST_EFFORT)
