"""The solver's inputs at each step of a follow: the muscles' drive, the outside help and the hits.

Constants are in the solver's units: body weights, leg lengths and time scales.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...solver.body.roles import roles_of
from ...solver.mechanics.interpolation import smoothstep
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array, Pose, ancestry
from ...solver.motion.linearisation import Linearisation
from ...solver.motion.overlaps import OVERLAP, Overlaps
from ...solver.runtime import Batch
from ...solver.units import Units
from .balance import Balance, balance_for
from .drive import Demand, demand_of, drive_for
from .footing import among_a_set
from .helping import Help, help_for
from .reference import Reference
from .shot import HOLDS_ITS_WEIGHT, SWINGS_ITSELF, KeyedShot
from .strengthening import strengthened

LIMP, UNSEEN = 0.03, 1e-3  # a Tension, and a Blend
HIT_TIME = 0.25
STRUCK_MASS = 6.0  # times the mass of a limb that is hit: the most that the blow can move, or it would tear off
FLINCH, FLINCH_TIME = 0.02, 3.0  # what is left of the Assist just after a hit, and how long it takes to come back
STUNNED = 0.5  # the share of its Tension that it loses meanwhile, but for the legs
REELING_TIME = 5.0  # after a hit, in which it may fall
WEAK_ASSIST = 0.3  # with less, it may fall at any time
MOST_POSES = 200  # that are searched for limbs that pass through each other


@dataclass(frozen=True)
class Script:
    reference: Reference
    poses: Pose
    demand: Demand
    balance: Balance
    help: Help
    muscles: JointStrength
    strength: Array  # (muscles,): times their own
    activation: Array  # (muscles,): at the start
    inputs: dict[Any, Array]  # by the solver's column: (steps, rows) or (steps, rows, numbers)
    passing: Array  # (bodies, bodies), boolean: the keys put them through each other, so they do not collide
    on_keys: Array  # (steps, bodies), boolean: not simulated
    limp: Array  # (steps,), boolean: nothing holds it up
    may_fall: Array
    protect: Array
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.limp)


def script_for(shot: KeyedShot, reference: Reference, leashed: bool = False) -> Script:
    """With `leashed`, the Assist will be held back, so the legs must keep the balance."""
    creature, motion, roles = reference.creature, reference.motion, roles_of(shot.creature)
    on_keys, since_hit = reference.at_steps(shot.blend)[:-1] < UNSEEN, _since_hit(shot, reference)
    recovered = smoothstep(np.minimum(since_hit / FLINCH_TIME, 1))
    tension = reference.at_steps(shot.tension) * (1 - STUNNED * (1 - recovered[:, None]) * (roles != "leg"))
    alive, is_root = np.minimum(tension / SWINGS_ITSELF, 1) ** 3, np.arange(len(roles)) == 0
    # Without legs, the whole spine is its trunk. A loose part of it must be free to swing.
    trunk = np.isin(roles, ("trunk",) if creature.legs else ("trunk", "head", "tail")) | is_root
    carried = creature.masses * trunk / (creature.masses @ trunk) * np.where(is_root, 1, alive**2)
    standing, assist = tension[:-1, trunk | (roles == "leg")].max(1), reference.at_steps(shot.assist)[:-1]
    given = assist**2 * smoothstep(np.minimum(standing / HOLDS_ITS_WEIGHT, 1))
    given *= FLINCH + (1 - FLINCH) * recovered[:-1] ** 2

    poses = motion.poses(creature)
    demand = demand_of(creature, motion, poses, reference.floors, carried)
    muscles, strength, notes = strengthened(shot, reference, demand)
    drive = drive_for(creature, muscles, motion, demand, tension)
    unaided = np.maximum(1 - given / WEAK_ASSIST**2, leashed)
    pushes = _pushes(shot, reference)
    return Script(
        reference=reference,
        poses=poses,
        demand=demand,
        balance=balance_for(
            creature, muscles, motion, poses, demand, drive.stiffness, alive[:-1, creature.axis_bodies], unaided
        ),
        help=help_for(shot, reference, poses, demand, carried, given, on_keys[:, 0]),
        muscles=muscles,
        strength=strength,
        activation=drive.activation[0],
        inputs={
            Batch.muscles.excitation: drive.excitation,
            Batch.axes.target: drive.target,
            Batch.axes.target_speed: drive.target_speed,
            Batch.axes.reflex_stiffness: drive.stiffness,
            Batch.axes.reflex_damping: drive.damping,
            Batch.bodies.push: pushes,
            Batch.whole.pushed: pushes.any((1, 2))[:, None],
        },
        passing=_passing(reference),
        on_keys=on_keys,
        limp=(standing < LIMP) & ~on_keys[:, 0],
        may_fall=(since_hit[:-1] < REELING_TIME) | (assist < WEAK_ASSIST) | among_a_set(shot.world),
        protect=reference.at_steps(shot.protect)[:-1],
        notes=(
            *reference.notes,
            *notes,
            *["A trunk with no Blend is held on its keys by the Assist"] * bool(on_keys[:, 0].any()),
        ),
    )


def _passing(reference: Reference) -> Array:
    creature, motion = reference.creature, reference.motion
    times = np.linspace(0, motion.seconds, min(len(motion.angles) // 3 + 2, MOST_POSES))
    some = Linearisation(creature, motion.at(times))
    one, other = Overlaps(some, soft_flanks=True).bodies_deeper_than(some, OVERLAP * creature.length_scale)
    passing = np.zeros((len(creature.bodies),) * 2, bool)
    passing[one, other] = passing[other, one] = True
    return passing


def _since_hit(shot: KeyedShot, reference: Reference) -> Array:
    since, steps = np.full(len(reference.rows), np.inf), np.arange(len(reference.rows))
    for first in np.searchsorted(reference.rows, sorted(hit.row for hit in shot.plan.hits)):
        since[first:] = (steps[first:] - first) * reference.step
    return since


def _pushes(shot: KeyedShot, reference: Reference) -> Array:
    creature, steps = reference.creature, round(HIT_TIME / reference.step)
    pushes = np.zeros((len(reference.rows) - 1, len(creature.bodies), 3))
    beyond = creature.masses @ ancestry(creature) / creature.mass
    for hit in shot.plan.hits:
        first, share = np.searchsorted(reference.rows, hit.row), min(STRUCK_MASS * beyond[hit.body], 1)
        pushes[first : first + steps, hit.body] += np.multiply(hit.change, share / Units.of(creature).speed / HIT_TIME)
    return pushes
