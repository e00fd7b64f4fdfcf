"""Starts a shot from the artist's animation: in its pose, at its speed, and at the like moment of a stride."""

import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics import rotations
from ....solver.mechanics.posing import Array
from ....solver.runtime import Batch
from ....solver.units import Units
from ...tasks.environment import Environment
from ...tasks.kernels.layout import TaskBatch
from ..first_pose import take_pose
from ..shot import Shot
from .acting import free_axes

STEPPING = 0.1  # the speed from which it counts as under way
FASTEST_JOINT = 6.0  # radians in a unit of time; a key that jumps is no speed
RATE_WEIGHT = 0.25  # the time for which a joint's speed counts against its angle


def first_velocity(creature: Creature, shot: Shot) -> complex:
    """Over the ground, in the solver's units."""
    if not (shot.script and shot.script.keys and shot.script.takes_over):
        return 0j
    velocity = shot.script.keys.velocity(creature, shot.script.first_frame, shot.rate) / Units.of(creature).speed
    return complex(*velocity[:2]) if np.linalg.norm(velocity[:2]) > STEPPING else 0j


def take_over(environment: Environment, shot: Shot) -> None:
    """For the first of its creatures. The others are used to try the moments of a stride."""
    creature, stepper, script = environment.creature, environment.stepper, shot.script
    heading = 0.0 if shot.start is None else take_pose(stepper, shot.start)
    if not (script and script.keys and script.takes_over):
        environment.take_over(heading)
        return
    keys, frame, units = script.keys, script.first_frame, stepper.units
    earlier, before, angles = keys.angles(creature, [frame - 2, frame - 1, frame])
    speeds = ((1.5 * angles - 2 * before + 0.5 * earlier) * shot.rate * units.time).clip(-FASTEST_JOINT, FASTEST_JOINT)
    turn, place = rotations.from_matrix(keys.poses(creature, [frame]).rotations[0, 0]), stepper.root_positions()[:1]
    spin = keys.spin(creature, frame, shot.rate) * units.time
    stepper.place(stepper.everyone, place, turn, np.r_[spin, 0, 0, 0], angles, speeds)
    lacking = keys.velocity(creature, frame, shot.rate) / units.speed - stepper.storage.read(Batch.whole.velocity)[0, 0]
    stepper.place(stepper.everyone, place, turn, np.r_[spin, lacking], angles, speeds)
    going = first_velocity(creature, shot)
    if not going or np.cos(np.angle(going) - heading) < 0.5:  # it catches itself, if that is sideways or back
        environment.take_over(heading)
        return
    clocks = np.arange(environment.count) / environment.count
    environment.take_over(float(np.angle(going)), abs(going), clocks)
    environment.take_over(float(np.angle(going)), abs(going), clocks[_misfits(environment).argmin()])


def _misfits(environment: Environment) -> Array:
    """Of each one's legs, from its reference."""
    read, references = environment.storage.read, TaskBatch.joint_references
    misses = np.square(read(Batch.axes.angle) - read(references.angle))
    misses += np.square(RATE_WEIGHT * (read(Batch.axes.speed) - read(references.target_speed)))
    return np.asarray(misses @ (~free_axes(environment.creature) & (environment.controller.reach > 0)))
