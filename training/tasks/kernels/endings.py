"""The rules that end an episode. The first that holds is recorded as the reason."""

from ....solver.kernels.algebra import dot, splat, square
from ....solver.kernels.compiling import stage, switch
from ....solver.kernels.lanes import Mask
from ....solver.units import MOST_AGITATION
from .chance import uniform
from .cues import turn_from_cue
from .layout import Arena

LONGEST_DOWN = 16.0  # time units: five seconds for a person


@stage
def unstable(arena: Arena, legs: int) -> Mask:
    """The solver's numbers went bad."""
    return ~(arena.whole.agitation < MOST_AGITATION)


@stage
def tipped(arena: Arena, legs: int) -> Mask:
    """The root leans more than 60 degrees."""
    return arena.bearing.upright < 0.5


@stage
def sank(arena: Arena, legs: int) -> Mask:
    """The centre of mass is under 60% of the height it should have."""
    rules = arena.rules
    return arena.bearing.height < (rules.stance_centre.z - (rules.crouch + arena.episode.crouch) * rules.lift) * 0.6


@stage
def grounded(arena: Arena, legs: int) -> Mask:
    """The trunk, head and arms bear over 30% of the weight."""
    load = splat(0.0)
    for index in range(len(arena.bodies)):
        load += dot(arena.bodies[index].ground_force, arena.guide.up) * arena.roles[index].vital
    return load * (1.0 - arena.cue.lying) > 0.3


@stage
def strayed(arena: Arena, legs: int) -> Mask:
    """It faces more than a right angle away from its order."""
    return arena.bearing.facing.x < 0.0


@stage
def lost(arena: Arena, legs: int) -> Mask:
    """It has turned 80 degrees from the motion that it follows, or is a third of its height below it."""
    below = arena.cue.height - arena.bearing.height
    return (square(turn_from_cue(arena).w) < 0.587) | (below > arena.rules.stance_centre.z * (1 / 3))


@stage
def floored(arena: Arena, legs: int) -> Mask:
    """It has not got up in time. A beginner is stopped sooner, as it learns little from lying there."""
    return arena.episode.down_time > LONGEST_DOWN * (0.35 + 0.65 * arena.rules.polish)


@stage
def time(arena: Arena, legs: int) -> Mask:
    """It lasted the whole episode, or has rested a while after its move. This is no failure."""
    resting = arena.cue.over > 0.0
    rested = resting & (uniform(arena, resting) < arena.rules.resting_end)
    return rested | (arena.episode.age > arena.rules.episode_steps - 0.5)


ENDINGS = (unstable, tipped, sank, grounded, strayed, lost, floored, time)
ends = switch(ENDINGS)
