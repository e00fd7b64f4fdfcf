"""What acts on one joint axis alone: its spring and damper, its limits, its motor and its reflex."""

import math

from ..units import DT
from .algebra import clamp, larger, smaller, splat, where
from .bridge import any_lane, wide
from .compiling import inlined, stage
from .lanes import Lanes, Mask
from .layout import Batch

STOP_RECOVERY_STEPS = 3.0  # a limit undoes an overshoot in about this many substeps, so it never bounces
HARD_STOP = math.radians(1.0)  # past a limit; catches what the last pass did not foresee
STOP_APPROACH = 0.5  # the most speed that a joint gains in a substep in which it would pass a limit
LARGEST_TURN = 0.4  # radians in a substep; the velocity products are explicit, and unstable far beyond it
MOTOR_SLIP = 0.2  # the speed error at which a speed motor gives all its strength


@wide
def allowed_speed(room: Lanes) -> Lanes:
    """The fastest approach to a limit, this far off, at which it does not push."""
    return larger(room * (1 / DT), room * (1 / (STOP_RECOVERY_STEPS * DT)))


@stage
def start_joints(batch: Batch) -> None:
    for index in range(len(batch.axes)):
        axis, joint, work = batch.joint_axes[index], batch.axes[index], batch.axis_work[index]
        resistance = axis.damping + axis.stiffness * DT
        work.torque = -(axis.stiffness * joint.angle) - resistance * joint.speed
        work.added_inertia = resistance * DT
        work.slowest, work.fastest = -allowed_speed(joint.angle - axis.lower), allowed_speed(axis.upper - joint.angle)
        work.reflex = (joint.target - joint.angle) * joint.reflex_stiffness - joint.speed * joint.reflex_damping


@stage
def linearise_joints(batch: Batch, first_pass: bool, motorised: bool, unsettled: Mask) -> None:
    """Choose which limits push in this pass, from the speeds that the pass before it found."""
    for index in range(len(batch.axes)):
        speed, work = batch.axes[index].speed, batch.axis_work[index]
        if first_pass:
            expected = speed
            over, under = work.fastest < larger(speed, 0.0), work.slowest > smaller(speed, 0.0)
        else:
            expected = speed + work.acceleration * DT
            over, under = expected > work.fastest, expected < work.slowest
        damping = where(over | under, batch.joint_axes[index].stop_damping, splat(0.0))
        # A limit that is chosen wrongly pulls. From far off it must not fling the joint at itself.
        rising, falling = larger(speed, 0.0) + STOP_APPROACH, smaller(speed, 0.0) - STOP_APPROACH
        allowed = where(over, smaller(work.fastest, rising), larger(work.slowest, falling))
        torque = work.torque + damping * (allowed - speed)
        if motorised:
            motor = batch.motors[index]
            gain = motor.speed_strength / larger(abs(motor.speed - expected), MOTOR_SLIP)
            torque += motor.torque + gain * (motor.speed - speed)
            damping += gain
        work.pass_torque = where(unsettled, torque, work.pass_torque)
        work.pass_inertia = where(unsettled, work.added_inertia + damping * DT, work.pass_inertia)


@inlined
def within_hard_stops(batch: Batch, index: int, acceleration: Lanes) -> Lanes:
    axis, joint = batch.joint_axes[index], batch.axes[index]
    least = clamp(axis.lower - HARD_STOP - joint.angle, -LARGEST_TURN, 0.0) * (1 / DT) - joint.speed
    most = clamp(axis.upper + HARD_STOP - joint.angle, 0.0, LARGEST_TURN) * (1 / DT) - joint.speed
    return clamp(acceleration, least * (1 / DT), most * (1 / DT))


@stage
def reaches_hard_stop(batch: Batch) -> bool:
    excess = splat(0.0)
    for index in range(len(batch.axes)):
        acceleration = batch.axis_work[index].acceleration
        excess += abs(acceleration - within_hard_stops(batch, index, acceleration))
    return any_lane(excess > 0.0)


@stage
def advance_joints(batch: Batch, sense_weight: float) -> Lanes:
    """Returns the sum of the squared speeds."""
    agitation = splat(0.0)
    for index in range(len(batch.axes)):
        joint, work = batch.axes[index], batch.axis_work[index]
        speed = joint.speed + work.acceleration * DT
        joint.speed = speed
        joint.angle += speed * DT
        joint.target += joint.target_speed * DT
        excess = abs(speed - clamp(speed, work.slowest, work.fastest))
        joint.stop_torque += excess * batch.joint_axes[index].stop_damping * sense_weight
        agitation += speed * speed
    return agitation
