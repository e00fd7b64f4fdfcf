"""One step of a task, in the two halves that stand either side of the physics."""

from ....solver.kernels.algebra import clamp, exp, larger, splat, vector, where
from ....solver.kernels.bridge import any_lane
from ....solver.kernels.compiling import kernel, stage
from ....solver.kernels.lanes import Mask
from ....solver.mechanics.posing import Array
from ....solver.units import STEP
from .bearing import level, take_bearing
from .controls import take_actions
from .costs import cost
from .cues import follow_script
from .endings import ends
from .layout import FOLLOW, PLACE, SHIFT, Arena, open_arena
from .orders import ON_TARGET, advance_guide, draw_legs_in, give_orders, guide_feet, pose_pattern, target_miss
from .restart import restart, shove
from .senses import sense

STRIDE_TIME = 1.5  # over which velocity errors are averaged
RISING_TIME = 10.0  # that getting up may take. Were sooner always better, it would fling itself up
DRIFT_TIME = 2.0  # in which it forgets how far it has strayed from the path that it follows
PROMOTION = 0.5  # levels of ground gained by lasting an episode, or lost by failing


@kernel
def act(addresses: Array, first_group: int, group_end: int) -> None:
    for group in range(first_group, group_end):
        arena = open_arena(addresses, group)
        take_actions(arena)
        if any_lane(arena.rules.shove > 0.0):
            shove(arena)


@kernel
def conclude(addresses: Array, first_group: int, group_end: int, start_over: bool) -> None:
    """Score the step, restart those whose episodes ended (or everyone), and sense."""
    for group in range(first_group, group_end):
        arena = open_arena(addresses, group)
        fresh = splat(1.0) > 0.0
        if not start_over:
            _move_on(arena)
            fresh = score(arena)
            _renew_orders(arena, ~fresh)
        if start_over or (any_lane(fresh) and not arena.rules.directed):
            restart(arena, fresh)
        for index in range(len(arena.actions)):
            arena.actions[index].last = arena.actions[index].given
        for index in range(len(arena.feet)):
            arena.feet[index].last_load = arena.feet[index].load
        for index in range(len(arena.chosen_senses)):
            sense(arena.chosen_senses[index].index, arena, arena.chosen_senses[index].first_row)


@stage
def _move_on(arena: Arena) -> None:
    episode, bearing = arena.episode, arena.bearing
    episode.age += 1.0
    episode.steps_to_order -= 1.0
    if arena.rules.orders == FOLLOW:
        arena.cue.frame = arena.cue.next
        follow_script(arena)
        take_bearing(arena)
        forgotten = bearing.drift * ((1.0 - arena.cue.airborne) * (1 / DRIFT_TIME))
        bearing.drift += (level(bearing.velocity - arena.cue.velocity) - forgotten) * STEP
        return
    advance_guide(arena)
    guide_feet(arena)
    pose_pattern(arena)
    take_bearing(arena)
    episode.slack = larger(episode.slack - STEP / RISING_TIME, 0.0)
    draw_legs_in(arena)
    # Standing for a moment does not wipe out the time that it has spent down.
    episode.down_time = larger(episode.down_time + where(bearing.risen > 0.99, -STEP, STEP), 0.0)
    error = level(bearing.velocity) - vector(arena.guide.speed, arena.guide.sideways, 0.0)
    bearing.mean_velocity += (error - bearing.mean_velocity) * (STEP / STRIDE_TIME)


@stage
def score(arena: Arena) -> Mask:
    """Set the reward and the reason for ending, and return the lanes that end."""
    episode, legs = arena.episode, len(arena.feet)
    ending = splat(0.0)
    for index in range(len(arena.chosen_endings) - 1, -1, -1):
        ending = where(ends(arena.chosen_endings[index].index, arena, legs), index + 1.0, ending)
    lasted = ending > len(arena.chosen_endings) - 0.5
    # Fast gaits cost more at their best. At full price they would earn too little to be learned beside slow ones.
    total, leniency = splat(0.0), 1.0 / (1.0 + arena.guide.speed * arena.guide.speed)
    for index in range(len(arena.chosen_costs)):
        chosen = arena.chosen_costs[index]
        charge = clamp(cost(chosen.index, arena, legs) * chosen.weight * leniency, 0.0, 100.0)  # NaN becomes zero
        arena.costs[index].value = charge
        total += charge * larger(1.0 + (arena.rules.polish - 1.0) * chosen.discount, 0.0)
    episode.ending, episode.reward = ending, where((ending > 0.0) & ~lasted, 0.0, exp(-total))
    if arena.rules.graded:
        moved = episode.level + where(lasted, PROMOTION, where(ending > 0.0, -PROMOTION, 0.0))
        episode.level = clamp(moved, 0.0, arena.rules.graded + 1)
    return ending > 0.0


@stage
def _renew_orders(arena: Arena, going_on: Mask) -> None:
    episode = arena.episode
    due = going_on & (episode.steps_to_order < 0.5)
    if arena.rules.orders in (SHIFT, PLACE):
        episode.targets += where(due | (~going_on & (episode.ending < len(arena.chosen_endings))), 1.0, 0.0)
        episode.hits += where(due & (target_miss(arena) < ON_TARGET), 1.0, 0.0)
    give_orders(arena, due)
