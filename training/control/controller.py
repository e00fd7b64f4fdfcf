"""How a policy's actions reach one creature's muscles: the reflex, the stepping pattern, and which joints it moves."""

from dataclasses import dataclass, fields
from typing import TYPE_CHECKING

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics.inverse_dynamics import axis_inertias
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array, ancestry
from ...solver.mechanics.statics import holding_activations
from ...solver.runtime import Batch
from ...solver.units import DT, Units
from ..planners.demands import TOUCHING, demands
from ..planners.reference import clip_reference
from ..planners.stepping_pattern import PARTS, find_pattern
from ..tasks.task import Task

if TYPE_CHECKING:  # Blender loads this module, and has no Numba
    from ...solver.runtime.stepper import Stepper

REFLEX_STIFFNESS = 3.0  # excitation for each radian from the target
REFLEX_DAMPING = 0.35  # at most; a light limb cannot take this much through its muscles' delay
TAIL_STIFFNESS = 1.5  # softer, so that it follows the body
LEG_REACH = 0.3  # radians for each unit of action
TRUNK_REACH = 0.12
STUNT_REACH = 0.2  # of the trunk and arms, where the whole body has to work


@dataclass(frozen=True)
class Physique:
    """Worked out once and stored with a policy, so that it plays back the same wherever it goes."""

    excitation: Array  # (muscles,): what holds the stance, with each muscle's tone
    reflex: Array  # (joint angles, 2): stiffness and damping
    reach: Array  # (joint angles,): radians for each unit of action; zero where the policy has no say
    pattern_legs: Array  # (joint angles,)
    pattern_angles: Array  # (joint angles, stepping_pattern.PARTS)
    stride_reach: Array  # (1,)

    @classmethod
    def of(cls, creature: Creature, task: Task | None = None) -> "Physique":
        units, pattern = Units.of(creature), find_pattern(creature)
        joints, tone = JointStrength.of(creature), np.array([muscle.tone for muscle in creature.muscles])
        strength, excitation = joints.greatest / units.torque, np.minimum(holding_activations(creature) + tone, 1)
        reflex, reach = _reflex(creature, units, np.maximum(strength, 1e-9)), _reach(creature, task) * (strength > 0)
        if task and task.control in ("excitation", "torque", "speed"):
            reflex[reach > 0] = 0
        if task and task.motorised:
            excitation[joints.arms[:, reach > 0].any(1)] = 0
        return cls(
            excitation=excitation,
            reflex=reflex,
            reach=reach,
            pattern_legs=pattern.legs,
            pattern_angles=pattern.angles,
            stride_reach=np.array([pattern.reach]),
        )

    @property
    def acted_axes(self) -> Array:
        return np.flatnonzero(self.reach > 0)

    def install(self, stepper: "Stepper") -> None:
        """Switch the reflex on. Its targets start out at the stance."""
        stepper.storage.write(Batch.muscles.excitation, self.excitation)
        stepper.storage.write(Batch.axes.reflex_stiffness, self.reflex[:, 0])
        stepper.storage.write(Batch.axes.reflex_damping, self.reflex[:, 1])

    def check(self, creature: Creature) -> None:
        """For one read from a file: kernels index by these numbers and do not check them."""
        axes = len(creature.axes)
        shapes = (len(creature.muscles),), (axes, 2), (axes,), (axes,), (axes, len(PARTS)), (1,)
        if tuple(getattr(self, field.name).shape for field in fields(self)) != shapes or not (
            np.isin(self.pattern_legs, np.arange(max(len(creature.legs), 1))).all() and self.stride_reach[0] > 0
        ):
            raise ThewError("its reflex and stepping pattern do not fit its creature")


def _reach(creature: Creature, task: Task | None) -> Array:
    """The policy moves the legs and the trunk. Heads, tails and arms are left to the reflex, which looks calmer."""
    in_legs = [creature.body_index[name] for leg in creature.legs for name in leg.bodies]
    carries_leg = ancestry(creature)[in_legs].any(0)
    stunt = task is not None and (task.follows or task.orders == "rise")
    helping = _helping_bodies(creature, task) if task else np.zeros(len(creature.bodies), bool)
    reach = []
    for index, axis in creature.axes:
        body = creature.bodies[index]
        if index in in_legs:
            wanted = LEG_REACH
        elif carries_leg[index] or body.role == "trunk" or not in_legs:
            wanted = STUNT_REACH if stunt else TRUNK_REACH
        else:
            wanted = STUNT_REACH * helping[index]
        reach.append(
            min(wanted, 0.3 * (axis.range[1] - axis.range[0])) if body.joint and body.joint.kind == "driven" else 0.0
        )
    return np.array(reach)


def _helping_bodies(creature: Creature, task: Task) -> Array:
    """Those outside the legs and trunk that the task has a use for."""
    roles = np.array([body.role for body in creature.bodies])
    if task.wall and len(creature.legs) < 4:
        return np.asarray(ancestry(creature)[[body.grip > 0 for body in creature.bodies]].any(0))
    if task.orders == "clip":  # arms that it leans on
        reference = clip_reference(creature, task)
        clearances = demands(creature, reference, np.linspace(0, reference.seconds, len(reference.angles))).clearances
        return np.asarray((roles == "arm") & (clearances[:, roles == "arm"] < TOUCHING * creature.length_scale).any())
    return np.asarray(np.isin(roles, ("arm", "head")) & (task.orders == "rise"))


def _reflex(creature: Creature, units: Units, strength: Array) -> Array:
    """As stiff and as well damped as each joint can be without trembling."""
    # Each body's own inertia alone, since what it carries can lag behind.
    inertia = axis_inertias(creature)[0][np.arange(len(creature.axes)), creature.axis_bodies]
    damping = np.array([axis.damping for _, axis in creature.axes]) / (units.torque * units.time)
    sluggishness = (inertia / (units.inertia * DT) * 0.5 + damping) / strength + 0.02
    stiffest = [
        TAIL_STIFFNESS if creature.bodies[index].role == "tail" else REFLEX_STIFFNESS for index, _ in creature.axes
    ]
    return np.stack([np.minimum(stiffest, 35 * sluggishness), np.minimum(REFLEX_DAMPING, 0.8 * sluggishness)], 1)
