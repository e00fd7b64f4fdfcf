"""From a policy's actions to the reflex's targets, the muscles or the motors, and the grips."""

from ....solver.kernels.algebra import clamp, splat, where
from ....solver.kernels.compiling import stage
from .layout import FEET, REFLEX, RISE, SPEED, TORQUE, Arena

SMOOTHING = 0.6  # the share of a new action that takes effect at once
LARGEST_ACTION = 4.0
LYING_REACH = 2.5  # an action moves a joint this much further while the creature is down
# What one unit of action is worth to each kind of control.
EXCITATION_REACH = 0.3
TORQUE_REACH = 0.35  # of the joint's strength
SPEED_REACH = 1.0
FOOT_REACH = 0.15
LIFT_REACH = 0.6  # lifts
FIRM_GRIP = 0.7  # a grip's command lies this far beyond closed or open, so that exploration seldom changes it


@stage
def take_actions(arena: Arena) -> None:
    for index in range(len(arena.actions)):
        action = arena.actions[index]
        action.given = clamp(action.given, -LARGEST_ACTION, LARGEST_ACTION)
        action.smoothed += (action.given - action.smoothed) * SMOOTHING
    _drive_joints(arena)
    for index in range(len(arena.drives)):
        drive = arena.drives[index]
        wanted = drive.rest + arena.actions[index].smoothed * EXCITATION_REACH
        arena.muscles[drive.muscle].excitation = clamp(wanted, 0.0, 1.0)
    _grip(arena)


@stage
def _drive_joints(arena: Arena) -> None:
    control, freedom = arena.rules.control, splat(1.0)
    if arena.rules.orders == RISE:
        freedom += (1.0 - arena.bearing.risen) * (LYING_REACH - 1)
    for index in range(len(arena.axes)):
        pattern, target, motor = arena.patterns[index], arena.pattern_angles[index].value, arena.motors[index]
        if pattern.action >= 0:
            action = arena.actions[pattern.action].smoothed
            if control == REFLEX:
                target += action * pattern.reach * freedom
            elif control == TORQUE:
                torque = pattern.stance_torque + action * pattern.strength * TORQUE_REACH
                motor.torque = clamp(torque, -pattern.strength, pattern.strength)
            elif control == SPEED:
                motor.speed, motor.speed_strength = action * SPEED_REACH, pattern.strength
        elif control == FEET and pattern.acted:
            first = arena.legs[pattern.leg].place_action
            ahead, aside = arena.actions[first].smoothed * FOOT_REACH, arena.actions[first + 1].smoothed * FOOT_REACH
            target += (pattern.ahead + pattern.arc * (2.0 * arena.feet[pattern.leg].pattern.x + ahead)) * ahead
            target += pattern.aside * aside + pattern.lift * arena.actions[first + 2].smoothed * LIFT_REACH
        arena.axes[index].target = target
    if control in (TORQUE, SPEED):
        arena.whole.motorised = splat(1.0)


@stage
def _grip(arena: Arena) -> None:
    """Left alone, a foot holds on while it should stand, and a hand is open."""
    for index in range(len(arena.roles)):
        role = arena.roles[index]
        if role.grip_action >= 0:
            habit = splat(-FIRM_GRIP)
            if role.leg >= 0:
                habit = where(arena.feet[role.leg].swing > 1e-3, habit, 1 + FIRM_GRIP)
            arena.bodies[index].grip = clamp(habit + arena.actions[role.grip_action].smoothed, 0.0, 1.0)
