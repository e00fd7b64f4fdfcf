"""Random numbers. Each creature has a stream of its own, whatever the others in its group do."""

from ....solver.kernels.algebra import clamp, floor, hashed, where
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask
from .layout import TaskBatch

_DRAWS_FOR_A_SEED = 2.0**23


@stage
def uniform(batch: TaskBatch, drawing: Mask) -> Lanes:
    """From 0 to 1. Only the lanes that are `drawing` move on in their streams."""
    episode = batch.episode
    spent = episode.draws > _DRAWS_FOR_A_SEED  # float32 cannot count much further
    episode.seed += where(spent & drawing, 1.0, 0.0)
    episode.draws = where(drawing, where(spent, 0.0, episode.draws + 1.0), episode.draws)
    return hashed(episode.seed, episode.draws)


@inlined
def either_way(batch: TaskBatch, drawing: Mask) -> Lanes:
    return uniform(batch, drawing) * 2.0 - 1.0


@inlined
def any_row(batch: TaskBatch, drawing: Mask, rows: int) -> Lanes:
    return clamp(floor(uniform(batch, drawing) * rows), 0.0, rows - 1)
