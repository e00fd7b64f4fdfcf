"""The constants of the controller, and of the planners that run step by step. A policy stores its own."""

from dataclasses import dataclass

from ..planners.stepping_pattern import LIFT


@dataclass(frozen=True)
class Tuning:
    """In the solver's units. A new field needs its old value in `runs.version_1`."""

    smoothing: float = 0.6  # the share of a new action that takes effect at once
    largest_action: float = 4.0
    lying_reach: float = 1.0  # an action moves a joint this much further while the creature is down
    arm_strength: float = 1.0  # times the creature's own, which is sized for swinging them
    # What one unit of action is worth to each kind of control.
    excitation_reach: float = 0.3
    torque_reach: float = 0.35  # of the joint's strength
    speed_reach: float = 1.0
    foot_reach: float = 0.15
    lift_reach: float = 0.6  # lifts
    firm_grip: float = 0.7  # a grip's command lies this far beyond closed or open, so exploration seldom changes it
    angle_lead: float = 0.5  # steps by which a target leads its motion, as it is held for a whole one
    torque_lead: float = 1.0  # steps by which the feed-forward does, as muscles take time to answer

    acceleration: float = 0.18
    braking: float = 0.13  # of planned strides; the pattern stops as quickly as it starts
    fastest_turn: float = 0.04  # turns in a unit of time, at a walk
    gait_change: float = 0.75  # the rate at which one gait gives way to the next
    walking_duty: float = 0.62
    slowest_stride_speed: float = 0.33  # below it strides shorten but come no slower
    pattern_lead: float = 0.12  # time by which the pattern runs ahead of the clock, as limbs lag their targets
    lift: float = LIFT  # how far the pattern's lift pose raises a foot
    running_lean: float = 0.12  # radians forwards, on two legs
    deepest_crouch: float = 1.2  # lifts
    swing_time: float = 1.6  # of a foot that is being placed; it starts after as long again, to shift the weight
    lying_crouch: float = 2.5  # lifts
    rising_time: float = 10.0  # that getting up may take. Were sooner always better, it would fling itself up
    leaning: float = 0.8  # how much of the way a stride leans into its acceleration
    pitching: float = 1.0  # the share of a lean ahead or back that tips the trunk. For the rest, the feet move
    # Leg lengths by which a stride's feet move for balance, for each unit of error in velocity or radian of tilt.
    catching: float = 0.2  # a swinging foot, towards where the body is going: ahead, and aside
    side_catching: float = 0.7
    aiming: float = 0.8  # a swinging foot, so that the trunk's tilt does not carry it off
    bracing: float = 0.2  # a planted foot, so that the leg pushes back
    clearing: float = 1.0  # a swinging foot, upwards, for each leg length by which its hip is too low
    staggering: float = 0.14  # the error in velocity from which a creature that stands takes steps
    reaching: float = 1.0  # in a climb, how far a free limb makes up for the trunk's being out of place
    settling: float = 1.0  # and one that holds on, for its hold's
    pressing: float = 0.06  # how far into the wall a limb aims that should hold on and does not

    stride_time: float = 1.5  # over which velocity errors are averaged
    drift_time: float = 2.0  # in which it forgets how far it has strayed from the reference's path
    heading_time: float = 3.0  # over which a motion's heading is averaged; at zero, it keeps the world's
    lookaheads: tuple[int, ...] = (3, 8)  # steps to the coming poses: a muscle's lag, and about half a footstep
