"""How hard a stride works the muscles, from its first guess."""

import numpy as np

from ....solver.body.creature import EARTH_GRAVITY
from ....solver.mechanics.inverse_dynamics import inverse_dynamics, spring_torques
from ....solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ....solver.mechanics.posing import Array
from .build import Build
from .first_guess import Guess


def activations(build: Build, guess: Guess) -> Array:
    """(frames, joint angles): the torque over what the muscles can give that way, at that length and speed."""
    creature, motion = build.creature, guess.motion
    around = motion.at(np.arange(-1, len(motion.angles)) * motion.step)
    poses, angles = around.poses(creature), around.angles[1:-1]
    bodies = inverse_dynamics(creature, poses[:-2], poses[1:-1], poses[2:], motion.step)
    # A leg on two feet pushes at the centre of mass, and among more, at its own hip.
    tops, feet = ([limb.bodies[end] for limb in build.limbs] for end in (0, -1))
    aims = np.average(bodies.centres, 1, creature.masses)[:, None] if build.is_biped else poses[1:-1].positions[:, tops]
    ways = (aims - guess.pressures) / (aims - guess.pressures)[..., 2:]
    ways[..., :2] *= np.array([[0.0 if limb.is_sprawled else 0.85] for limb in build.limbs])
    pushes = ways * guess.loads[..., None] * creature.mass * EARTH_GRAVITY
    torques = (bodies.torques - Jacobian(creature, poses[1:-1]).torques(feet, guess.pressures, pushes).sum(1))[
        :, ROOT_DOFS:
    ]
    speeds = (around.angles[2:] - around.angles[:-2]) / (2 * motion.step)
    torques = torques - spring_torques(creature, angles, speeds) - build.muscles.passive(angles)
    # The floor keeps one hurried frame, in which the muscles could give nothing, from deciding everything.
    available = np.maximum(build.muscles.available(angles, speeds, torques), 0.25 * build.muscles.greatest)
    return np.asarray(np.divide(torques, available, out=np.zeros_like(torques), where=build.driven & (available > 0)))


def fatigue(build: Build, guess: Guess) -> float:
    """The mean cube of the legs' activation, by volume: muscle tires so (Crowninshield and Brand 1981)."""
    legs = build.axes_of([body for limb in build.limbs for body in limb.bodies])
    signed, (forwards, backwards) = activations(build, guess)[:, legs], build.volumes[:, legs]
    return float(
        (np.where(signed > 0, forwards, backwards) * abs(signed) ** 3).sum(1).mean() / (forwards + backwards).sum()
    )
