"""Checks, before training, that a clip stays within the joints' ranges and speeds."""

from collections.abc import Iterator

import numpy as np

from ..body.adaptation import adapted
from ..body.check import Finding, axis_name
from ..body.creature import Clip, Creature
from ..mechanics.joint_strength import JointStrength
from ..mechanics.posing import Array
from ..mechanics.statics import driven_axes
from .fitting import joint_ranges
from .motion import Motion

NOTICED = np.radians(10)  # a joint that misses the clip by less than this is not worth a word
SWINGING = np.radians(15)  # a passive joint that the clip takes this far from the stance will not follow it
USABLE_SPEED = 0.6  # of a joint's top speed; beyond it a muscle keeps under a sixth of its force


def check_clips(creature: Creature) -> list[Finding]:
    return [finding for clip in creature.clips for finding in clip_findings(creature, clip)]


def clip_findings(creature: Creature, clip: Clip) -> list[Finding]:
    """Warnings, each naming a bone and what to do. It takes milliseconds, so a panel may call it."""
    creature = adapted(creature, clip.adaptations)[0]
    asked = np.reshape(clip.asked, (-1, 3)).T if clip.asked else extremes(np.array(clip.angles), Motion.of(clip).step)
    return [*_ranges(creature, clip, asked), *_speeds(creature, clip, asked[2]), *_passive(creature, clip, asked)]


def extremes(angles: Array, step: float) -> Array:
    """(3, joint angles): the least angle, the most, and the highest speed that lasts two frames."""
    speeds = abs(angles[2:] - angles[:-2]) / (2 * step)
    return np.array([angles.min(0), angles.max(0), speeds.max(0, initial=0)])


def _worst_of_each_joint(creature: Creature, excess: Array) -> Iterator[tuple[int, str]]:
    """The axis that is furthest above zero, with its body's name."""
    owners = creature.axis_bodies
    for body in np.unique(owners[excess > 0]):
        yield int(np.where(owners == body, excess, -np.inf).argmax()), creature.bodies[body].name


def _ranges(creature: Creature, clip: Clip, asked: Array) -> Iterator[Finding]:
    ranges, utmost = joint_ranges(creature), joint_ranges(creature, np.inf)
    beyond = (asked[:2] - ranges) * [[-1], [1]]
    for axis, name in _worst_of_each_joint(creature, beyond.max(0, initial=0) - NOTICED):
        side = int(beyond[:, axis].argmax())
        wanted, limit = np.degrees([asked[side, axis], ranges[side, axis]])
        if abs(asked[side, axis]) > abs(utmost[side, axis]) - 0.01:
            advice = "No joint turns further: key it less far round"
        elif abs(ranges[side, axis]) < 0.25 and abs(asked[1 - side, axis]) < NOTICED:
            advice = "If this joint bends the wrong way, flip it"
        else:
            advice = "Widen its range, or key it less far"
        message = f"{axis_name(creature, axis)} stops at {limit:.0f}°, but {clip.name} turns it to {wanted:.0f}°."
        yield Finding("warning", f"{message} {advice}.", name)


def _speeds(creature: Creature, clip: Clip, asked: Array) -> Iterator[Finding]:
    shares = asked / (USABLE_SPEED * JointStrength.of(creature).top_speeds)
    for axis, name in _worst_of_each_joint(creature, shares - 1.2):
        yield Finding(
            "warning",
            f"{axis_name(creature, axis)} is too slow for {clip.name}, which turns it at "
            f"{np.degrees(asked[axis]):.0f}° a second, so it will lag. Make its muscles {shares[axis]:.1f} times as "
            "fast, or give the move more frames.",
            name,
        )


def _passive(creature: Creature, clip: Clip, asked: Array) -> Iterator[Finding]:
    swings = abs(asked[:2]).max(0, initial=0) * ~driven_axes(creature)
    for axis, name in _worst_of_each_joint(creature, swings - SWINGING):
        yield Finding(
            "warning",
            f'"{name}" is passive, so it will swing by itself and not by the {np.degrees(swings[axis]):.0f}° that '
            f"{clip.name} asks for. Make the joint driven and give it muscles.",
            name,
        )
