"""One step of a task, in the two halves that stand either side of the physics."""

from ....solver.kernels.algebra import clamp, exp, larger, splat, where
from ....solver.kernels.bridge import any_lane
from ....solver.kernels.compiling import kernel, stage
from ....solver.kernels.lanes import Mask
from ....solver.mechanics.posing import Array
from ....solver.units import STEP
from .controller import take_actions
from .costs import cost
from .endings import ends
from .layout import TaskBatch, open_task_batch
from .measuring import horizontal, integrate_drift, squared
from .orders import draw_orders, target_miss
from .planners import plan
from .restart import restart
from .senses import sense
from .shoves import shove

PROMOTION = 0.5  # levels of ground gained by lasting an episode, or lost by failing
ON_TARGET = 0.05  # leg lengths


@kernel
def before_physics(addresses: Array, first_group: int, group_end: int) -> None:
    for group in range(first_group, group_end):
        batch = open_task_batch(addresses, group)
        take_actions(batch)
        if any_lane(batch.settings.shove > 0.0):
            shove(batch)


@kernel
def after_physics(addresses: Array, first_group: int, group_end: int, start_over: bool) -> None:
    """Plan, score the step, restart those whose episodes ended (or everyone), and sense."""
    for group in range(first_group, group_end):
        batch = open_task_batch(addresses, group)
        fresh = splat(1.0) > 0.0
        if not start_over:
            _advance(batch)
            fresh = _score(batch)
            _count_targets(batch, fresh)
        if start_over or (any_lane(fresh) and not batch.settings.never_restarts):
            restart(batch, fresh)
        due = ~fresh & (batch.episode.steps_to_order < 0.5)
        if any_lane(due):
            draw_orders(batch, due)
        for index in range(len(batch.actions)):
            batch.actions[index].last = batch.actions[index].given
        for index in range(len(batch.feet)):
            batch.feet[index].last_load = batch.feet[index].load
        for index in range(len(batch.chosen_senses)):
            sense(batch.chosen_senses[index].index, batch, batch.chosen_senses[index].first_row)


@stage
def _advance(batch: TaskBatch) -> None:
    episode = batch.episode
    episode.age += 1.0
    episode.steps_to_order -= 1.0
    plan(batch.settings.planner, batch, True)
    integrate_drift(batch)
    # Standing for a moment does not wipe out the time that it has spent down.
    episode.down_time = larger(episode.down_time + where(batch.measured.risen > 0.99, -STEP, STEP), 0.0)


@stage
def _score(batch: TaskBatch) -> Mask:
    """Set the reward and the reason for ending, and return the lanes that end."""
    episode, legs = batch.episode, len(batch.feet)
    ending = splat(0.0)
    for index in range(len(batch.chosen_endings) - 1, -1, -1):
        ending = where(ends(batch.chosen_endings[index].index, batch, legs), index + 1.0, ending)
    lasted = ending > len(batch.chosen_endings) - 0.5
    # Fast gaits cost more at their best. At full price they would earn too little to be learned beside slow ones.
    total, leniency = splat(0.0), 1.0 / (1.0 + squared(horizontal(batch.reference.velocity)))
    if len(batch.strokes):  # its costs allow for its speed themselves
        leniency = splat(1.0)
    for index in range(len(batch.chosen_costs)):
        chosen = batch.chosen_costs[index]
        charge = clamp(cost(chosen.index, batch, legs) * chosen.weight * leniency, 0.0, 100.0)  # NaN becomes zero
        batch.costs[index].value = charge
        total += charge * larger(1.0 + (batch.settings.polish - 1.0) * chosen.discount, 0.0)
    episode.ending, episode.reward = ending, where((ending > 0.0) & ~lasted, 0.0, exp(-total))
    episode.scored_start = episode.start
    moved = episode.level + where(lasted, PROMOTION, where(ending > 0.0, -PROMOTION, 0.0))
    lowest = where(splat(batch.settings.polish) < 1.0, 0.0, batch.settings.lowest_level)
    episode.level = clamp(moved, lowest, batch.settings.levels + 1) * (1.0 - episode.sheltered)
    return ending > 0.0


@stage
def _count_targets(batch: TaskBatch, ended: Mask) -> None:
    """An order is judged when the next is due. A failure misses it."""
    episode = batch.episode
    due = ~ended & (episode.steps_to_order < 0.5)
    episode.targets += where(due | (ended & (episode.ending < len(batch.chosen_endings))), 1.0, 0.0)
    episode.hits += where(due & (target_miss(batch) < ON_TARGET), 1.0, 0.0)
