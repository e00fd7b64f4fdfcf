"""The rules that end an episode. The first that holds is recorded as the reason."""

from ....solver.kernels.algebra import splat
from ....solver.kernels.compiling import stage, switch
from ....solver.kernels.lanes import Mask
from ....solver.stepper import MOST_AGITATION
from .layout import Arena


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
        load += arena.bodies[index].ground_force.z * arena.roles[index].vital
    return load > 0.3


@stage
def strayed(arena: Arena, legs: int) -> Mask:
    """It faces more than a right angle away from its order."""
    return arena.bearing.facing.x < 0.0


@stage
def time(arena: Arena, legs: int) -> Mask:
    """It lasted the whole episode. This is no failure."""
    return arena.episode.age > arena.rules.episode_steps - 0.5


ENDINGS = (unstable, tipped, sank, grounded, strayed, time)
ends = switch(ENDINGS)
