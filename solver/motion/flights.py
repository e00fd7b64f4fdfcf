"""Retimes keyed jumps so that they fall at 1 g, and lowers those that the legs could not reach."""

from collections.abc import Iterator

import numpy as np

from ..body.creature import EARTH_GRAVITY, Creature
from ..errors import rounded
from ..mechanics.clip_poses import centres_of_mass
from ..mechanics.interpolation import runs
from ..mechanics.joint_strength import JointStrength
from ..mechanics.posing import Array
from .footing import NEAR_GROUND, ContactSpheres
from .sketch import Sketch, even_times, through

LONGEST_HOP, HIGHEST_HOP = 0.7, 0.15  # time scales, leg lengths: the hop of a running stride keeps its timing
# An arc's height goes with the square of its time. This power of the error in gravity changes the two least, as ratios.
TIME_SHARE = 0.4
# Radians: the work of a joint in a keyed jump, over its strength. It turns five times as far, but weakens with speed.
PUSH_OFF = 0.31
FASTEST_DROP = 0.7  # g, with the feet on the ground
CROUCH = 0.35  # leg lengths by which that work first lifts the body


def _jumps(creature: Creature, sketch: Sketch, planted: Array, heights: Array) -> Iterator[tuple[Array, Array]]:
    """Each jump's frames from take-off to landing, and how far the centre of mass is above the line between those."""
    lowest, length = ContactSpheres.of(creature).bottoms(creature, sketch.poses)[..., 2].min(1), creature.length_scale
    for gap in runs(~planted.any(1)):
        if gap[0] > 0 and gap[-1] < len(planted) - 1 and np.median(lowest[gap]) > NEAR_GROUND * length:
            frames = np.arange(gap[0] - 1, gap[-1] + 2)
            rises = heights[frames] - np.linspace(heights[frames[0]], heights[frames[-1]], len(frames))
            is_long = len(gap) * sketch.step > LONGEST_HOP * creature.time_scale
            if rises.max() > HIGHEST_HOP * length or (is_long and not sketch.cycle):
                yield frames, rises


def highest_arc(creature: Creature) -> float:
    """Metres that the legs can throw the centre of mass, from the work that their joints do in one push."""
    at_rest = np.zeros((1, len(creature.axes)))
    strengths = np.minimum(*JointStrength.of(creature).each_way(at_rest, at_rest))[0]
    owners = creature.axis_bodies
    joints = [creature.body_index[name] for leg in creature.legs for name in leg.bodies]
    work = PUSH_OFF * sum(strengths[owners == body].max(initial=0) for body in joints)
    return float(
        max(work / (creature.mass * EARTH_GRAVITY) - CROUCH * creature.length_scale, 0.1 * creature.length_scale)
    )


def _unhurried(creature: Creature, sketch: Sketch, planted: Array, heights: Array) -> Array:
    """How many times longer each frame must last for the feet to keep some weight on them. A cycle keeps its beat."""
    reach = max(round(0.25 * creature.time_scale / sketch.step), 1)
    if sketch.cycle or not creature.legs or len(heights) <= 2 * reach:
        return np.ones(len(heights) - 1)

    def windows(values: Array, half: int) -> Array:
        return np.lib.stride_tricks.sliding_window_view(np.pad(values, half, "edge"), 2 * half + 1)

    dropping = -windows(heights, reach)[:, [0, reach, -1]] @ (1, -2, 1) / (reach * sketch.step) ** 2
    dropping *= windows(planted.all(1), reach).all(1)
    paces = np.sqrt(np.clip(dropping / (FASTEST_DROP * EARTH_GRAVITY), 1, 4))
    return np.asarray(windows(windows(paces, 2 * reach).max(1), reach).mean(1)[:-1])


def ballistic(creature: Creature, sketch: Sketch, planted: Array) -> tuple[Sketch, Array]:
    """With each jump's time and height changed to those of a fall at 1 g, and no higher than the legs can jump."""
    heights, positions = centres_of_mass(creature, sketch.poses)[:, 2], sketch.positions.copy()
    paces, highest, planted = _unhurried(creature, sketch, planted, heights), highest_arc(creature), planted.copy()
    unhurried = paces.copy()
    for frames, rises in _jumps(creature, sketch, planted, heights):
        seconds, share = (len(frames) - 1) * sketch.step, np.linspace(0, 1, len(frames))
        gravity = max(8 * rises.max() / seconds**2 / EARTH_GRAVITY, 0.1)
        arc = EARTH_GRAVITY * (gravity**TIME_SHARE * seconds) ** 2 / 8
        too_high, arc = arc > highest, min(arc, highest)
        pace = np.sqrt(8 * arc / EARTH_GRAVITY) / seconds
        push = np.arange(max(frames[0] - round(creature.time_scale / sketch.step), 0), frames[0] + 1)
        push = push[heights[push].argmin() :]
        paces[push], paces[frames[:-1]], unhurried[np.r_[push, frames[:-1]]] = 1, pace, 1
        if too_high:  # it needs every leg that it crouched on, to the last
            planted[push] |= planted[push[0]]
        positions[frames, :, 2] += (4 * arc * share * (1 - share) - rises)[:, None]
        faults = [f"fell at {rounded(gravity)} g"] * bool(abs(np.log(gravity)) > 0.1)
        faults += ["was higher than these legs can jump"] * bool(too_high)
        if faults:
            sketch = sketch.noting(
                f"The jump at {frames[0] * sketch.step:.2f} s {' and '.join(faults)}. It now lasts "
                f"{pace * seconds:.2f} s (was {seconds:.2f}) and rises {rounded(arc)} m (was {rounded(rises.max())})."
                + " It pushes off with every leg that it crouched on; stronger ones would jump higher."
                * bool(too_high)
            )
    if (added := (unhurried - 1).sum() * sketch.step) > 0.02:
        sketch = sketch.noting(f"Gave it {added:.2f} s more where the body dropped faster than it could fall.")
    if (paces == 1).all():
        return sketch, planted
    times = np.r_[0, np.cumsum(paces)] * sketch.step
    nearest = np.round(np.interp(even_times(times[-1]), times, np.arange(len(times)))).astype(int)
    return through(sketch, times, slice(None), positions=positions), planted[nearest]
