"""For each leg, the joint angles that carry its foot ahead, aside and up, found once by inverse kinematics.

The pattern is only a first guess at the reflex's targets. It knows nothing of weight or balance; the policy adds that.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...solver.body.creature import Creature
from ...solver.mechanics.inverse_kinematics import inverse_kinematics
from ...solver.mechanics.jacobian import Jacobian
from ...solver.mechanics.posing import Array, Pose, pose_creature, unit
from .legs import first_bends, foot_homes, foot_movers, hang, sole_points

LIFT = 0.15  # leg lengths
AHEAD = 0.38
ASIDE = 0.12
TWIST = 0.2  # radians
REACHES = (1.0, 0.85, 0.7, 0.6)  # shares of AHEAD, to try in turn
ARM_SWING = 0.8  # radians at the shoulder for each leg length that a foot travels
RUNNING_ELBOW = 1.2  # radians
RUNNING_TAIL = 0.8  # radians, if it hangs straight down
# The angles for: a leg length ahead, its square, a leg length aside, a lift, a crouch as deep, and running.
PARTS = ("ahead", "arc", "aside", "lift", "crouch", "running")


@dataclass(frozen=True)
class Pattern:
    legs: Array  # (joint angles,): whose foot each one follows
    angles: Array  # (joint angles, PARTS)
    reach: float  # the share of AHEAD that the legs can stride


def find_pattern(creature: Creature) -> Pattern:
    legs, angles = np.zeros(len(creature.axes), int), np.zeros((len(creature.axes), len(PARTS)))
    if not creature.legs:
        return Pattern(legs, angles, 1.0)
    # Stride as far as the legs can while the hips sink a little.
    strides = [(way * AHEAD * reach, 0, 0.06) for reach in REACHES[:-1] for way in (1, -1)]
    reach = REACHES[int(np.r_[_moving_feet(creature, strides)[1].reshape(-1, 2).max(1) < 0.05, True].argmax())]
    far = AHEAD * reach
    moves = [(far, 0, 0.02), (-far, 0, 0.02), (0, ASIDE, 0), (0, -ASIDE, 0), (0, 0, LIFT)]
    front, back, left, right, angles[:, 4] = _moving_feet(creature, moves)[0]
    angles[:, 0], angles[:, 1] = (front - back) / (2 * far), (front + back) / (2 * far**2)
    angles[:, 2], angles[:, 3] = (left - right) / (2 * ASIDE), _moving_feet(creature, [(0, 0, LIFT)], 0.25)[0][0]
    for index, leg in enumerate(creature.legs):
        legs[foot_movers(creature, leg, sole_points(creature, leg)[0][0])] = index
    if len(creature.legs) == 2:
        _swing_arms(creature, legs, angles)
    _raise_tails(creature, angles)
    return Pattern(legs, angles, reach)


def foot_twists(creature: Creature) -> Array:
    """(joint angles,): those that turn every foot by a radian about the vertical, as nearly as they can."""
    left, right = _moving_feet(creature, np.zeros((2, 3)), twists=np.array([TWIST, -TWIST]))[0]
    return np.asarray((left - right) / (2 * TWIST))


def _raise_tails(creature: Creature, angles: Array) -> None:
    """A tail that droops streams out behind in a run."""
    for index, (body, axis) in enumerate(creature.axes):
        if creature.bodies[body].role == "tail" != creature.bodies[creature.parents[body]].role:
            angles[index, 5] = RUNNING_TAIL * unit(axis.direction)[1] * max(-hang(creature, body)[2], 0)


def _swing_arms(creature: Creature, legs: Array, angles: Array) -> None:
    """Each shoulder follows the foot of the other side, and elbows bend for running."""
    homes = foot_homes(creature)
    for index, (body, axis) in enumerate(creature.axes):
        arm, parent = creature.bodies[body], creature.bodies[creature.parents[body]]
        if arm.role == "arm" and parent.role != "arm" and arm.joint and arm.joint.kind == "driven":
            hanging = hang(creature, body)
            legs[index] = np.argmin(homes[:, 1] * np.sign(arm.pivot[1]))
            angles[index, 0] = ARM_SWING * np.cross(unit(axis.direction), hanging)[0] * max(-hanging[2], 0)
        elif (
            arm.role == parent.role == "arm" and creature.bodies[creature.parents[creature.parents[body]]].role != "arm"
        ):
            hanging = unit(np.subtract(arm.centre, arm.pivot))
            angles[index, 5] = RUNNING_ELBOW * np.cross(unit(axis.direction), hanging)[0] * max(-hanging[2], 0)


def _moving_feet(
    creature: Creature, moves: ArrayLike, levelness: float = 1.0, twists: Array | None = None
) -> tuple[Array, Array]:
    """For each of `moves`, in leg lengths: the angles that move every foot so with the trunk still, and the miss."""
    soles, homes = [sole_points(creature, leg) for leg in creature.legs], foot_homes(creature)
    feet, scale, limits = [sole[0][0] for sole in soles], creature.length_scale, 0.9 * creature.ranges
    # A flat foot stays level. A paw or a tip may turn.
    levels = levelness * np.array([[0.5 if len(sole) > 2 else 0.12] for sole in soles])
    free = np.concatenate([foot_movers(creature, *each) for each in zip(creature.legs, feet, strict=True)])
    wanted = homes + np.array(moves)[:, None] * scale
    angles = np.zeros((len(wanted), len(creature.axes)))
    angles[:, free] = first_bends(creature, *limits)[free]

    def goals(pose: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
        places, turns = pose.place(creature, feet, homes), pose.rotations[:, feet]
        yield (wanted - places) / scale, jacobian.linear(feet, places) / scale
        tilts = (turns - turns.swapaxes(2, 3))[..., [1, 2, 0], [2, 0, 1]] / 2
        tilts = tilts if twists is None else tilts + twists[:, None, None] * (0, 0, 1)
        yield levels * tilts, levels[..., None] * jacobian.angular(feet)

    start = creature.pivots[0], (1, 0, 0, 0), angles
    angles = inverse_kinematics(creature, goals, start, free, limits, damping=0.0125, restraint=0.0025, iterations=25)[
        1
    ]
    misses = pose_creature(creature, angles).place(creature, feet, homes) - wanted
    return angles, np.linalg.norm(misses, axis=2).mean(1) / scale
