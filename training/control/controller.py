"""Turns a reference into muscle excitation: feed-forward, a reflex, and the policy's offsets to its targets."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.roles import roles_of
from ...solver.errors import ThewError
from ...solver.mechanics.inverse_dynamics import axis_inertias
from ...solver.mechanics.joint_strength import JointStrength
from ...solver.mechanics.posing import Array, ancestry
from ...solver.mechanics.statics import holding_activations, stance_torques
from ...solver.motion.motion import Motion
from ...solver.units import DT, STEP, Units
from ..planners.demands import demands
from ..planners.gaits import Gait
from ..planners.stepping_pattern import PARTS, find_pattern
from ..planners.strides.idling import IDLE_PARTS
from ..planners.strides.planning import Manner, build_and_habits, chosen_gaits, planned_strides
from ..planners.strokes.stroke import BEAT, FIRST_MODE, Stroke
from .stride_tables import StrideTables
from .tuning import Tuning

if TYPE_CHECKING:  # Blender loads this module, and has no Numba
    from ...solver.runtime.stepper import Stepper

REFLEX_STIFFNESS = 3.0  # excitation for each radian from the target
REFLEX_DAMPING = 0.35  # at most; a light limb cannot take this much through its muscles' delay
TAIL_STIFFNESS = 1.5  # softer, so that it follows the body
LEG_REACH = 0.3  # radians for each unit of action
TRUNK_REACH = 0.12
STUNT_REACH = 0.2  # of the trunk and arms, where the whole body has to work
FIRMER, FIRMEST = (1.4, 1.3), (2.5, 2.2)  # times the stiffness and the damping
MUSCLE_LAG = 0.15  # time, of a muscle that is nearly slack
MOST_DAMPED = 3.0  # times what a body's own inertia allows: water and air add to that
# A body on many legs does not topple like a pendulum, and placing its feet as if it did only trips it.
MANY_LEGS: dict[str, Any] = {
    "fastest_turn": 0.033,
    "pitching": 0.0,
    "catching": 0.0,
    "side_catching": 0.3,
    "aiming": 0.0,
    "bracing": 0.0,
    "clearing": 1.5,
}
MOST_LOOKAHEAD = 64  # steps


@dataclass(frozen=True)
class Controller:
    """Worked out once and stored with a policy, so that it plays back the same wherever it goes."""

    ARRAYS: ClassVar = ("excitation", "reflex", "reach", "pattern_legs", "pattern_angles", "stride_reach", "idle")

    tuning: Tuning
    gaits: tuple[Gait, ...]
    excitation: Array  # (muscles,): what holds the stance, with each muscle's tone
    reflex: Array  # (joint angles, 2): stiffness and damping
    reach: Array  # (joint angles,): radians for each unit of action; zero where the policy has no say
    pattern_legs: Array  # (joint angles,)
    pattern_angles: Array  # (joint angles, stepping_pattern.PARTS)
    stride_reach: Array  # (1,)
    idle: Array  # (joint angles, idling.IDLE_PARTS)
    strides: StrideTables | None = None  # in place of the stepping pattern
    stroke: Stroke | None = None  # likewise, for a creature that swims, slithers or flies

    @classmethod
    def of(
        cls,
        creature: Creature,
        control: str = "reflex",
        gaits: tuple[Gait, ...] = (),
        tuning: Tuning = Tuning(),  # noqa: B008
        whole_body: bool = False,
        helpers: Array | bool = False,
    ) -> "Controller":
        """`helpers` marks the bodies outside the legs and trunk that the policy moves too."""
        units, pattern = Units.of(creature), find_pattern(creature)
        joints, tone = _muscles(creature, tuning), np.array([muscle.tone for muscle in creature.muscles])
        strength, excitation = joints.greatest / units.torque, np.minimum(holding_activations(creature) + tone, 1)
        excitation /= arm_gains(creature, tuning.arm_strength)
        reflex = _reflex(creature, units, np.maximum(strength, 1e-9))
        reach = _reach(creature, whole_body, np.broadcast_to(helpers, len(creature.bodies))) * (strength > 0)
        if control in ("excitation", "torque", "speed"):
            reflex[reach > 0] = 0
        if control in ("torque", "speed"):
            excitation[joints.arms[:, reach > 0].any(1)] = 0
        arrays = excitation, reflex, reach, pattern.legs, pattern.angles, np.array([pattern.reach])
        return cls(tuning, gaits, *arrays, idle=np.zeros((len(reach), len(IDLE_PARTS))))

    def with_strides(self, creature: Creature, manner: Manner) -> "Controller":
        """With gaits that are planned for this body. Their speeds allow for its legs' reach already."""
        build, planned = build_and_habits(creature)[0], planned_strides(creature, manner)
        # A stride is followed more firmly than a pattern, and most of all where the policy cannot help.
        reflex = self.reflex * np.where(self.reach[:, None] > 0, FIRMER, FIRMEST)
        # Its targets move on within a step, so they need no lead for that.
        tuning = replace(self.tuning, angle_lead=0.0, torque_lead=0.4, **({} if build.is_biped else MANY_LEGS))
        firmer = replace(self, reflex=reflex, tuning=tuning)
        strides = StrideTables.of(build, planned, partial(firmer.targets, creature))
        return replace(firmer, gaits=chosen_gaits(creature, manner), stride_reach=np.ones(1), strides=strides)

    def with_stroke(self, creature: Creature, stroke: Stroke) -> "Controller":
        """The reflex is as firm as the stroke's stronger muscles let it be. Its one gait has no steps."""
        units, joints = Units.of(creature), JointStrength.of(creature)
        strength = replace(joints, forces=joints.forces * stroke.strength).greatest / units.torque
        reflex = _reflex(creature, units, np.maximum(strength, 1e-9), tails=REFLEX_STIFFNESS)
        in_leg = np.array([[creature.bodies[body].role == "leg"] for body in creature.axis_bodies])
        reflex = np.where(in_leg, reflex * FIRMEST, _unfluttering(reflex * FIRMER))
        tone = np.array([muscle.tone for muscle in creature.muscles])
        moved = abs(stroke.shapes[[BEAT, *range(FIRST_MODE, len(stroke.shapes))]]).max((0, 2))
        speeds = 0.5 * stroke.speed, stroke.speed, 1.3 * stroke.speed
        return replace(
            self,
            gaits=(Gait("walk", (0.0,) * len(creature.legs), 0.5, 1.0, 1.0, speeds),),
            excitation=(tone + (self.excitation - tone) * stroke.gravity * (stroke.name == "fly")) / stroke.strength,
            reflex=reflex,
            reach=moved * (strength > 0),
            stride_reach=np.ones(1),
            stroke=stroke,
        )

    @property
    def acted_axes(self) -> Array:
        return np.flatnonzero(self.reach > 0)

    def gains(self, creature: Creature) -> Array:
        """(muscles,): how many times its own strength each has."""
        return self.stroke.strength if self.stroke else arm_gains(creature, self.tuning.arm_strength)

    def install(self, stepper: "Stepper") -> None:
        """Switch the reflex on. Its targets start out at the stance."""
        from ...solver.runtime import Batch

        if self.stroke:
            fluid, scales = self.stroke.medium(stepper.creature)
            stepper.scenery.set_fluid(fluid)
            stepper.scenery.set_scales(scales)
        stepper.storage.write(Batch.muscles.excitation, self.excitation)
        stepper.storage.write(Batch.axes.reflex_stiffness, self.reflex[:, 0])
        stepper.storage.write(Batch.axes.reflex_damping, self.reflex[:, 1])

    def targets(self, creature: Creature, motion: Motion, times: Array) -> Array:
        """Where the reflex must aim for the muscles to give the torques that the motion demands."""
        step = STEP * creature.time_scale
        soon = demands(creature, motion, times + self.tuning.torque_lead * step)
        wanted = soon.torques - stance_torques(creature)  # the muscles hold the stance already
        available = _muscles(creature, self.tuning).available(soon.frames.angles, soon.speeds, wanted)
        stiffness, damping = self.reflex.T
        excitation = np.clip(wanted / np.maximum(available, 1e-12), -1, 1) + damping * soon.speeds * creature.time_scale
        offsets = np.divide(excitation, stiffness, out=np.zeros_like(excitation), where=stiffness > 0)
        return np.asarray(motion.at(times + self.tuning.angle_lead * step).angles + offsets)

    def check(self, creature: Creature) -> None:
        """For one read from a file: kernels index by these numbers and do not check them."""
        axes = len(creature.axes)
        shapes = (
            (len(creature.muscles),),
            (axes, 2),
            (axes,),
            (axes,),
            (axes, len(PARTS)),
            (1,),
            (axes, len(IDLE_PARTS)),
        )
        if tuple(getattr(self, name).shape for name in self.ARRAYS) != shapes or not (
            np.isin(self.pattern_legs, np.arange(max(len(creature.legs), 1))).all() and self.stride_reach[0] > 0
        ):
            raise ThewError("its reflex and stepping pattern do not fit its creature")
        if {len(gait.footfalls) for gait in self.gaits} != {len(creature.legs)}:
            raise ThewError("its gaits do not fit its creature")
        if self.stroke:
            self.stroke.check(creature)
        if self.strides:
            self.strides.check(creature, len(self.gaits))
        spans = len(self.tuning.lookaheads), *self.tuning.lookaheads, self.tuning.heading_time / STEP
        if not 0 <= min(spans) <= max(spans) <= MOST_LOOKAHEAD:
            raise ThewError(f"it must look from 0 to {MOST_LOOKAHEAD} steps ahead")


def arm_gains(creature: Creature, factor: float) -> Array:
    """(muscles,): `factor` for those that mostly move an arm or the girdle that it hangs from, and else 1."""
    if factor == 1 or not creature.muscles:
        return np.ones(len(creature.muscles))
    moved = creature.axis_bodies[abs(JointStrength.of(creature).arms).argmax(1)]
    return np.where(roles_of(creature)[moved] == "arm", factor, 1.0)


def _muscles(creature: Creature, tuning: Tuning) -> JointStrength:
    joints = JointStrength.of(creature)
    return replace(joints, forces=joints.forces * arm_gains(creature, tuning.arm_strength))


def _unfluttering(reflex: Array) -> Array:
    """With no ground to steady it, a joint rings unless its damping outweighs its stiffness times its muscles' lag."""
    damping = np.clip(MUSCLE_LAG * reflex[:, 0], reflex[:, 1], MOST_DAMPED * reflex[:, 1])
    return np.stack([np.minimum(reflex[:, 0], damping / MUSCLE_LAG), damping], 1)


def _reach(creature: Creature, whole_body: bool, helpers: Array) -> Array:
    """The policy moves the legs and the trunk. All else is left to the reflex, which looks calmer."""
    in_legs = [creature.body_index[name] for leg in creature.legs for name in leg.bodies]
    carries_leg = ancestry(creature)[in_legs].any(0)
    reach = []
    for index, axis in creature.axes:
        body = creature.bodies[index]
        if index in creature.toes or body.role == "girdle":
            wanted = 0.0
        elif index in in_legs:
            wanted = LEG_REACH
        elif carries_leg[index] or body.role == "trunk" or not in_legs:
            wanted = STUNT_REACH if whole_body else TRUNK_REACH
        else:
            wanted = STUNT_REACH * helpers[index]
        reach.append(
            min(wanted, 0.3 * (axis.range[1] - axis.range[0])) if body.joint and body.joint.kind == "driven" else 0.0
        )
    return np.array(reach)


def _reflex(creature: Creature, units: Units, strength: Array, tails: float = TAIL_STIFFNESS) -> Array:
    """As stiff and as well damped as each joint can be without trembling."""
    # Each body's own inertia alone, since what it carries can lag behind.
    inertia = axis_inertias(creature)[0][np.arange(len(creature.axes)), creature.axis_bodies]
    damping = np.array([axis.damping for _, axis in creature.axes]) / (units.torque * units.time)
    sluggishness = (inertia / (units.inertia * DT) * 0.5 + damping) / strength + 0.02
    stiffest = [tails if creature.bodies[index].role == "tail" else REFLEX_STIFFNESS for index, _ in creature.axes]
    return np.stack([np.minimum(stiffest, 35 * sluggishness), np.minimum(REFLEX_DAMPING, 0.8 * sluggishness)], 1)
