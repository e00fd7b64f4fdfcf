"""The rules that end an episode. The first that holds is recorded as the reason."""

from ....solver.kernels.algebra import dot, larger, splat, square, where
from ....solver.kernels.compiling import stage, switch
from ....solver.kernels.lanes import Mask
from ....solver.units import MOST_AGITATION
from .chance import uniform
from .layout import TaskBatch
from .measuring import orientation_error, squared
from .stroking import capsized, stalled

LONGEST_DOWN = 16.0  # time units: five seconds for a person
STUMBLE_TILT, STUMBLE_DROP, STUMBLE_SPEED = 0.22, 0.1, 0.16  # radians, leg lengths and speed units, from the reference


@stage
def unstable(batch: TaskBatch, legs: int) -> Mask:
    """The solver's numbers went bad."""
    return ~(batch.whole.agitation < MOST_AGITATION)


@stage
def tipped(batch: TaskBatch, legs: int) -> Mask:
    """The root leans more than 60 degrees."""
    return batch.measured.upright < 0.5


@stage
def sank(batch: TaskBatch, legs: int) -> Mask:
    """The centre of mass is under 60% of the height it should have."""
    return batch.measured.height < batch.reference.height * 0.6


@stage
def grounded(batch: TaskBatch, legs: int) -> Mask:
    """The trunk, head and arms bear over 30% of the weight."""
    load = splat(0.0)
    for index in range(len(batch.bodies)):
        load += dot(batch.bodies[index].ground_force, batch.reference.up) * batch.roles[index].vital
    return load * (1.0 - batch.reference.lying) > 0.3


@stage
def strayed(batch: TaskBatch, legs: int) -> Mask:
    """It faces more than a right angle away from its order."""
    return batch.measured.facing.x < 0.0


@stage
def lost(batch: TaskBatch, legs: int) -> Mask:
    """It has turned 80 degrees from the reference, or is a third of its height below it."""
    below = batch.reference.height - batch.measured.height
    return (square(orientation_error(batch).w) < 0.587) | (below > batch.settings.stance_centre.z * (1 / 3))


@stage
def relapsed(batch: TaskBatch, legs: int) -> Mask:
    """It had begun to rise, and has turned 50 degrees from its way up or is a fifth of its height below it.

    A beginner is let try again, or it would learn to stay just short of beginning.
    """
    below = batch.reference.height - batch.measured.height
    astray = (square(orientation_error(batch).w) < 0.82) | (below > batch.settings.stance_centre.z * 0.2)
    return astray & (batch.reference.rolling < where(splat(batch.settings.polish) > 0.6, 0.5, 0.0))


@stage
def stumbled(batch: TaskBatch, legs: int) -> Mask:
    """It has left its stride too far to save it, and would learn little from the fall. It never ends a test."""
    tilt, below = orientation_error(batch).v, batch.reference.height - batch.measured.height
    astray = (square(tilt.x) + square(tilt.y)) * (4 / STUMBLE_TILT**2) + square(below * (1 / STUMBLE_DROP))
    astray += squared(batch.measured.velocity_error) * (1 / STUMBLE_SPEED**2)
    return astray * square(larger(1.0 - batch.settings.polish, batch.settings.strictness)) > 1.0


@stage
def floored(batch: TaskBatch, legs: int) -> Mask:
    """It has not got up in time. A beginner is stopped sooner, as it learns little from lying there."""
    return batch.episode.down_time > LONGEST_DOWN * (0.35 + 0.65 * batch.settings.polish)


@stage
def time(batch: TaskBatch, legs: int) -> Mask:
    """It lasted the whole episode, or has rested a while after its move. This is no failure."""
    resting = batch.reference.over > 0.0
    rested = resting & (uniform(batch, resting) < batch.settings.resting_end)
    return rested | (batch.episode.age > batch.settings.episode_steps - 0.5)


ENDINGS = (unstable, tipped, sank, grounded, strayed, lost, stumbled, floored, stalled, capsized, relapsed, time)
ends = switch(ENDINGS)
