"""The pushes that teach a creature to keep its balance."""

from ....solver.kernels.algebra import circle, floor, vector, where, zero_vector
from ....solver.kernels.compiling import stage
from ....solver.units import STEP
from .chance import uniform
from .layout import TaskBatch

SHOVE_STEPS = 3
STEPS_BETWEEN_SHOVES = 100.0


@stage
def shove(batch: TaskBatch) -> None:
    """Now and then, push the root from a random side for a moment."""
    episode, root = batch.episode, batch.bodies[0]
    episode.steps_to_shove -= 1.0
    begins, over = abs(episode.steps_to_shove) < 0.5, episode.steps_to_shove < 0.5 - SHOVE_STEPS
    sine, cosine = circle(uniform(batch, begins))
    force = (0.3 + 0.7 * uniform(batch, begins)) * batch.settings.shove * (1 / (SHOVE_STEPS * STEP))
    root.push = where(begins, vector(cosine, sine, 0.0) * force, where(over, zero_vector(), root.push))
    wait = floor((0.5 + uniform(batch, over)) * STEPS_BETWEEN_SHOVES)
    episode.steps_to_shove = where(over, wait, episode.steps_to_shove)
    batch.whole.pushed = abs(root.push.x) + abs(root.push.y)
