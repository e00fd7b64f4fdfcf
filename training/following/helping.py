"""The only outside help, as the solver's tethers: the Assist on each body of the trunk, and the pins.

Constants are in the solver's units: body weights, leg lengths and time scales.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...solver.mechanics import rotations
from ...solver.mechanics.posing import Array, Pose
from ...solver.runtime import Batch
from ...solver.units import Units
from .drive import Demand, turning_radii
from .reference import Reference
from .shot import KeyedShot

# At an Assist of 1. All of these go with its square.
FORCE = 8.0
KEEPING_UP, KEEPING_TIME = 4.0, 0.25  # it adds so many times the keys' own acceleration round about then
GIVE = 0.001  # heights by which a body weight stretches it
FORESIGHT = 2.5  # times what the ground cannot give, up to all of it, is given before any error shows
PIN_STIFFNESS, PIN_FORCE, PINNED_MASS = 1000.0, 10.0, 0.3
ON_KEYS_STIFFNESS, ON_KEYS_FORCE = 4000.0, 50.0  # for a trunk that is not simulated at all


@dataclass(frozen=True)
class Help:
    bodies: Array  # (tethers,): those of the Assist, and then the pins
    points: Array  # (tethers, 3), in the stance
    shares: Array  # (steps, tethers of the Assist): of its greatest force
    inputs: dict[Any, Array]  # by the solver's column: (steps, tethers) or (steps, tethers, numbers)

    @property
    def assisting(self) -> int:
        return self.shares.shape[1]


def help_for(
    shot: KeyedShot, reference: Reference, poses: Pose, demand: Demand, carried: Array, given: Array, on_keys: Array
) -> Help:
    """`carried` is each body's share of the Assist at each step, and `given` how much there is of it then."""
    creature, pins, trunk, step = reference.creature, shot.plan.pins, np.flatnonzero(carried.any(0)), reference.step
    units, bodies = Units.of(creature), np.r_[trunk, [pin.body for pin in pins]].astype(int)
    points = np.reshape([*creature.centres[trunk], *(pin.point for pin in pins)], (-1, 3))
    places, turns = poses.place(creature, bodies, points), rotations.from_matrix(poses.rotations[:, bodies])
    to_objects = np.flatnonzero([not pin.to_keys for pin in pins])
    places[:, len(trunk) + to_objects] = reference.at_steps(shot.pin_places)[:, to_objects] + reference.travel[:, None]
    places /= units.length
    velocities = np.diff(places, axis=0) / step

    carried, strengths = carried[:-1, trunk], reference.at_steps(shot.pin_strengths)[:-1] ** 2
    assist, masses = given[:, None] * carried, creature.masses[trunk] / creature.masses[trunk].sum()
    stiffness = np.c_[assist * units.length / (GIVE * creature.height), strengths * PIN_STIFFNESS]
    keeping_up = KEEPING_UP * _greatest_accelerations(velocities[:, : len(trunk)], step)
    force = np.c_[assist * (FORCE / np.sqrt(masses) + keeping_up), strengths * PIN_FORCE]
    stiffness[on_keys, 0], force[on_keys, 0] = ON_KEYS_STIFFNESS, ON_KEYS_FORCE
    damping = 2 * np.sqrt(stiffness * np.r_[masses, [PINNED_MASS] * len(pins)])  # critical
    radii = turning_radii(creature)[bodies] / units.length
    radii[len(trunk) + to_objects] = 0
    lifts = np.zeros((len(given), len(bodies), 2, 3))
    lifts[:, : len(trunk)] = demand.lifts[:-1, trunk] * np.minimum(FORESIGHT * given, 1)[:, None, None, None]
    spins = rotations.to_vector(rotations.product(turns[1:], rotations.inverse(turns[:-1]))) / step
    inputs = {
        Batch.tethers.place: places[:-1],
        Batch.tethers.velocity: velocities,
        Batch.tethers.rotation: turns[:-1],
        Batch.tethers.spin: spins,
        Batch.tethers.lift: lifts[:, :, 0] / units.force,
        Batch.tethers.twist: lifts[:, :, 1] / units.torque,
        Batch.tethers.stiffness: stiffness,
        Batch.tethers.damping: damping,
        Batch.tethers.most_force: force,
        Batch.tethers.turn_stiffness: stiffness * radii**2,
        Batch.tethers.turn_damping: damping * radii**2,
        Batch.tethers.most_torque: force * radii,
    }
    return Help(bodies, points, np.sqrt(carried), inputs)


def _greatest_accelerations(velocities: Array, step: float) -> Array:
    sizes, reach = np.linalg.norm(np.diff(velocities, axis=0), axis=2) / step, round(KEEPING_TIME / step)
    return np.asarray(sliding_window_view(np.pad(sizes, ((reach + 1, reach), (0, 0))), 2 * reach + 1, 0).max(2))
