"""For each leg, the joint angles that carry its foot ahead, aside and up, found once by inverse kinematics.

The pattern is only a first guess at the reflex's targets. It knows nothing of weight or balance; the policy adds that.
"""

from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics.posing import Array, pose_creature, unit
from .legs import first_bends, foot_homes, foot_movers, hang, sole_points

LIFT = 0.15  # leg lengths
AHEAD = 0.38
ASIDE = 0.12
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
    solver = _FootSolver(creature)
    # Stride as far as the legs can while the hips sink a little.
    reach = next(
        (r for r in (1.0, 0.85, 0.7) if max(solver.solve((s * AHEAD * r, 0, 0.06))[1] for s in (1, -1)) < 0.05), 0.6
    )
    far = AHEAD * reach
    front, back = solver.solve((far, 0, 0.02))[0], solver.solve((-far, 0, 0.02))[0]
    angles[:, 0], angles[:, 1] = (front - back) / (2 * far), (front + back) / (2 * far**2)
    angles[:, 2] = (solver.solve((0, ASIDE, 0))[0] - solver.solve((0, -ASIDE, 0))[0]) / (2 * ASIDE)
    angles[:, 3], angles[:, 4] = solver.solve((0, 0, LIFT), levelness=0.25)[0], solver.solve((0, 0, LIFT))[0]
    for index, axes in enumerate(solver.axes):
        legs[axes] = index
    if len(creature.legs) == 2:
        _swing_arms(creature, legs, angles)
    _raise_tails(creature, angles)
    return Pattern(legs, angles, reach)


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


class _FootSolver:
    """Damped least squares within the joint limits, for all legs at once with the trunk held still."""

    def __init__(self, creature: Creature) -> None:
        self.creature, self.homes = creature, foot_homes(creature)
        soles = [sole_points(creature, leg) for leg in creature.legs]
        self.feet = [sole[0][0] for sole in soles]
        # A flat foot stays level. A paw or a tip may turn.
        self.levelness = [0.5 if len(sole) > 2 else 0.12 for sole in soles]
        self.bodies = np.array([body for body, _ in creature.axes], int)
        self.axes = [foot_movers(creature, leg, foot) for leg, foot in zip(creature.legs, self.feet, strict=True)]
        self.lower, self.upper = 0.9 * np.reshape([axis.range for _, axis in creature.axes], (-1, 2)).T

    def solve(self, move: tuple[float, float, float], levelness: float = 1.0) -> tuple[Array, float]:
        """The angles that move every foot by this many leg lengths, and the mean miss."""
        scale, angles, misses = self.creature.length_scale, np.zeros(len(self.bodies)), np.zeros(len(self.feet))
        for axes in self.axes:
            angles[axes] = first_bends(self.creature, self.lower, self.upper)[axes]
        for _ in range(25):
            pose = pose_creature(self.creature, angles)
            for leg, (axes, foot) in enumerate(zip(self.axes, self.feet, strict=True)):
                place, turn = pose.place(self.creature, foot, self.homes[leg]), pose.rotations[foot]
                miss = (self.homes[leg] - place) / scale + move
                tilt = (turn - turn.T)[[1, 2, 0], [2, 0, 1]] / 2
                levers = np.cross(pose.axes[axes], place - pose.positions[self.bodies[axes]]) / scale
                jacobian = np.vstack(
                    [levers.T, levelness * self.levelness[leg] * pose.axes[axes].T, 0.05 * np.eye(len(axes))]
                )
                error = np.r_[miss, levelness * self.levelness[leg] * tilt, -0.05 * angles[axes]]
                push = jacobian.T @ error
                free = ~(
                    ((angles[axes] <= self.lower[axes]) & (push < 0))
                    | ((angles[axes] >= self.upper[axes]) & (push > 0))
                )
                normal = jacobian[:, free].T @ jacobian[:, free] + 0.01 * np.eye(free.sum())
                angles[axes[free]] += np.clip(np.linalg.solve(normal, push[free]), -0.25, 0.25)
                misses[leg] = np.linalg.norm(miss)
            angles = np.clip(angles, self.lower, self.upper)
        return angles, float(misses.mean())
