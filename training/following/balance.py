"""Reflexes of the legs: they push the body back towards its keys, place a swinging foot, and free one that is stuck."""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics import rotations
from ...solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array, Pose
from ...solver.motion.motion import Motion
from ...solver.units import Units
from .drive import Demand, blurred
from .limbs import folded_legs

# In the solver's units. The error of the whole body is that of its centre, velocity, tilt and angular momentum.
PUSH_GAINS = (1.0, 1.0, 0.5, 0.6)  # the ground's push against each
CATCHING, FOLLOWING = 0.5, 0.5  # how far a swinging foot goes with the errors of velocity, and of place
LEVELLING = 0.8  # how much it makes up for the trunk's tilt
LARGEST_OFFSET = 0.35  # rad
# A foot that bears on the ground further than this from its keys is drawn up, more for each leg length further.
STUCK, FREEING, BEARING_FOOT = 0.08, 3.0, 0.03
FOLDED, LIFT_TIME = 0.6, 0.3  # to this share of the leg's length at most, and for about so long
SKIP = 0.3  # of that, for a foot that has no other beside it to stand on
FOOT_TURN = 0.15  # the weight of keeping a foot's turn as it is moved
DAMPED = 0.01


@dataclass(frozen=True)
class Balance:
    """With a row for each step. Offsets are to the reflex's targets. Its methods take (groups, ..., lanes)."""

    step: float
    wanted: Array  # (steps, 9): the centre of mass, its velocity, and the angular momentum
    untilting: Array  # (steps, 4, 4): times the root's quaternion, its turn from the keys
    feedback: Array  # (steps, joint angles, 12): offsets for a unit of each error
    pushing: Array  # (steps, joint angles, 6): offsets for a unit more of the ground's force and moment
    stepping: Array  # (steps, joint angles, legs, 3): offsets that move each foot by a leg length
    folding: Array  # (joint angles, legs): offsets that draw each leg up
    most_lifts: Array  # (steps, legs): shares of those
    footholds: Array  # (steps, legs, 3): the pivots of the feet
    in_legs: Array  # (legs, bodies)
    feet: Array  # (legs,): bodies

    def errors(self, step: int, centre: Array, velocity: Array, orientation: Array, momentum: Array) -> Array:
        wanted, turn = self.wanted[step, :, None], self.untilting[step] @ orientation
        tilt = turn[:, 1:] * np.copysign(np.float32(2), turn[:, :1])
        return np.concatenate([centre - wanted[:3], velocity - wanted[3:6], tilt, momentum - wanted[6:]], axis=1)

    def lifts(self, step: int, errors: Array, feet: Array, loads: Array, before: Array) -> Array:
        """How far each leg is drawn up. A foot that is only as far off as the whole body is not stuck."""
        gaps = np.sqrt(((feet[:, :, :2] - self.footholds[step, :, :2, None]) ** 2).sum(2))
        gaps = (gaps - STUCK - np.hypot(errors[:, :1], errors[:, 1:2])) * (self.in_legs @ loads > BEARING_FOOT)
        gaps *= gaps == gaps.max(1, keepdims=True)  # the others must bear its weight
        lifts = np.minimum(gaps * FREEING, self.most_lifts[step, :, None])
        return np.asarray(np.maximum(lifts, before * (1 - self.step / LIFT_TIME)))

    def offsets(self, step: int, errors: Array, lifts: Array) -> Array:
        offsets = np.minimum(np.maximum(self.feedback[step] @ errors, -LARGEST_OFFSET), LARGEST_OFFSET)
        return np.asarray(offsets + self.folding @ lifts)


def balance_for(
    creature: Creature,
    muscles: JointStrength,
    motion: Motion,
    poses: Pose,
    demand: Demand,
    gains: Array,
    alive: Array,
    unaided: Array,
) -> Balance:
    """`gains` is the reflex's stiffness, and `alive` how much of these reflexes it has; both (steps, joint angles).

    They act only as far as it is `unaided`: under a trunk that is held, a leg that chased the balance would swing up.
    """
    units, steps, legs = Units.of(creature), len(gains), creature.legs
    step, centres, planted = motion.step / units.time, demand.centres / units.length, motion.planted[:steps]
    wanted = np.c_[centres, np.gradient(centres, step, axis=0), demand.momenta / (units.inertia * units.rate)][:steps]
    untilting = rotations.product(np.eye(4), rotations.inverse(motion.root_rotations[:steps, None])).swapaxes(1, 2)
    feet, poses = np.array([creature.body_index[leg.foot[0]] for leg in legs], int), poses[:steps]
    in_legs = np.array([[body.name in leg.bodies for body in creature.bodies] for leg in legs], bool)
    in_legs = in_legs.reshape(len(legs), len(creature.bodies))
    own_axes = in_legs[:, creature.axis_bodies]

    per_torque = alive / np.maximum(gains * muscles.greatest, 1e-9 * units.torque) * (muscles.greatest > 0) * bool(legs)
    pushing = blurred(demand.pushing)[:steps] * np.repeat([units.force, units.torque], 3) * per_torque[..., None]
    feedback = -pushing[..., np.r_[:3, :3, 3:6, 3:6]] * np.repeat(PUSH_GAINS, 3)
    stepping = _stepping(creature, poses, feet, own_axes) * alive[..., None, None]
    swinging, level = stepping * blurred(blurred(1.0 - planted))[:, None, :, None], np.array([1.0, 1.0, 0.0])
    levers = (poses.positions[:, None, feet] - poses.positions[:, None, :1]) / units.length
    feedback[..., :3] += swinging.sum(2) * (FOLLOWING * level - (1 - level))
    feedback[..., 3:6] += swinging.sum(2) * CATCHING * level
    feedback[..., 6:9] -= LEVELLING * np.cross(levers, swinging).sum(2)
    arrays = {
        "wanted": wanted,
        "untilting": untilting,
        "feedback": feedback * unaided[:, None, None],
        "pushing": pushing,
        "stepping": stepping,
        "folding": (own_axes * folded_legs(creature, FOLDED)).T,
        "most_lifts": np.where(planted.sum(1, keepdims=True) > planted, 1, SKIP)
        * (alive[:, None] * own_axes).max(2, initial=0),
        "footholds": poses.positions[:, feet] / units.length,
        "in_legs": in_legs,
    }
    return Balance(step, feet=feet, **{name: values.astype(np.float32) for name, values in arrays.items()})


def _stepping(creature: Creature, poses: Pose, feet: Array, own_axes: Array) -> Array:
    """By damped least squares."""
    stepping, jacobian = np.zeros((len(poses.positions), len(creature.axes), len(feet), 3)), Jacobian(creature, poses)
    for leg, (foot, axes) in enumerate(zip(feet, map(np.flatnonzero, own_axes), strict=True)):
        shifts = (
            jacobian.linear([foot], poses.positions[:, [foot]])[:, 0][..., ROOT_DOFS + axes] / creature.length_scale
        )
        turns = jacobian.angular([foot])[:, 0][..., ROOT_DOFS + axes] * FOOT_TURN
        normal = shifts.swapaxes(1, 2) @ shifts + turns.swapaxes(1, 2) @ turns + DAMPED * np.eye(len(axes))
        stepping[:, axes, leg] = np.linalg.solve(normal, shifts.swapaxes(1, 2))
    return stepping
