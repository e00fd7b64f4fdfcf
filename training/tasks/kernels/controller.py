"""From a policy's actions to the reflex's targets, the muscles or the motors, and the grips."""

from ....solver.kernels.algebra import clamp, splat, where
from ....solver.kernels.compiling import stage
from .clambering import close_holds
from .layout import FEET, REFLEX, SPEED, TORQUE, TaskBatch
from .stroking import shape_stroke


@stage
def take_actions(batch: TaskBatch) -> None:
    tuning = batch.tuning
    for index in range(len(batch.actions)):
        action = batch.actions[index]
        action.given = clamp(action.given, -tuning.largest_action, tuning.largest_action)
        action.smoothed += (action.given - action.smoothed) * tuning.smoothing
    if len(batch.strokes):
        shape_stroke(batch)
    _drive_joints(batch)
    for index in range(len(batch.drives)):
        drive = batch.drives[index]
        wanted = drive.rest + batch.actions[index].smoothed * tuning.excitation_reach
        batch.muscles[drive.muscle].excitation = clamp(wanted, 0.0, 1.0)
    _grip(batch)
    close_holds(batch)


@stage
def _drive_joints(batch: TaskBatch) -> None:
    control, tuning = batch.settings.control, batch.tuning
    freedom = 1.0 + (1.0 - batch.measured.risen) * (tuning.lying_reach - 1.0) + batch.reference.rolling
    for index in range(len(batch.axes)):
        pattern, target, motor = batch.patterns[index], batch.joint_references[index].target, batch.motors[index]
        if pattern.action >= 0:
            action = batch.actions[pattern.action].smoothed
            if control == REFLEX:
                target += action * pattern.reach * freedom
            elif control == TORQUE:
                torque = pattern.stance_torque + action * pattern.strength * tuning.torque_reach
                motor.torque = clamp(torque, -pattern.strength, pattern.strength)
            elif control == SPEED:
                motor.speed, motor.speed_strength = action * tuning.speed_reach, pattern.strength
        elif control == FEET and pattern.acted:
            first, planned = batch.legs[pattern.leg].place_action, batch.foot_references[pattern.leg].pattern.x
            ahead = batch.actions[first].smoothed * tuning.foot_reach
            aside = batch.actions[first + 1].smoothed * tuning.foot_reach
            target += (pattern.ahead + pattern.arc * (2.0 * planned + ahead)) * ahead
            target += pattern.aside * aside + pattern.lift * batch.actions[first + 2].smoothed * tuning.lift_reach
        batch.axes[index].target, batch.axes[index].target_speed = target, batch.joint_references[index].target_speed
    if control in (TORQUE, SPEED):
        batch.whole.motorised = splat(1.0)


@stage
def _grip(batch: TaskBatch) -> None:
    """Left alone, a foot holds on while it should stand, and a hand is open."""
    for index in range(len(batch.roles)):
        role = batch.roles[index]
        if role.grip_action >= 0:
            habit = -batch.tuning.firm_grip
            if role.leg >= 0:
                habit = where(batch.foot_references[role.leg].swing > 1e-3, habit, 1.0 - habit)
            batch.bodies[index].grip = clamp(habit + batch.actions[role.grip_action].smoothed, 0.0, 1.0)
