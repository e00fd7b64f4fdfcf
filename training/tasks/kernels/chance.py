"""Random numbers. Each creature has a stream of its own, whatever the others in its group do."""

from ....solver.kernels.algebra import hashed, where
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask
from .layout import Arena

_DRAWS_FOR_A_SEED = 2.0**23


@stage
def uniform(arena: Arena, drawing: Mask) -> Lanes:
    """From 0 to 1. Only the lanes that are `drawing` move on in their streams."""
    episode = arena.episode
    spent = episode.draws > _DRAWS_FOR_A_SEED  # float32 cannot count much further
    episode.seed += where(spent & drawing, 1.0, 0.0)
    episode.draws = where(drawing, where(spent, 0.0, episode.draws + 1.0), episode.draws)
    return hashed(episode.seed, episode.draws)


@inlined
def either_way(arena: Arena, drawing: Mask) -> Lanes:
    return uniform(arena, drawing) * 2.0 - 1.0
