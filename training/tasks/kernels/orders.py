"""What each creature is told to do, and the guide that eases it into a new order."""

import math

from ....solver.kernels.algebra import (
    Quat,
    Vec3,
    circle,
    clamp,
    floor,
    fraction,
    larger,
    length,
    smaller,
    splat,
    sqrt,
    square,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes, Mask, Real
from ....solver.units import STEP
from .bearing import foot_place, level, squared
from .chance import either_way, uniform
from .layout import PLACE, RISE, SHIFT, TRAVEL, Arena

ACCELERATION = 0.18
WALKING_DUTY = 0.62
FASTEST_TURN = 0.04  # turns in a unit of time, at a walk
SLOWEST_STRIDE_SPEED = 0.33  # below it strides shorten but come no slower
LYING_CROUCH = 2.5  # lifts
GAIT_CHANGE = 0.75  # the rate at which one gait gives way to the next
PATTERN_LEAD = 0.12  # time by which the pattern runs ahead of the clock, as limbs lag their targets
FARTHEST_SHIFT = 0.3
FARTHEST_STEP = 0.25
ON_TARGET = 0.05
SWING_TIME = 1.6  # of a foot that is being placed; it starts after as long again, to shift the weight


@wide
def approach(value: Lanes, goal: Real, most: Real) -> Lanes:
    return value + clamp(goal - value, -most, most)  # type: ignore[operator]


@wide
def ease(progress: Lanes) -> Lanes:
    return square(progress) * (3.0 - 2.0 * progress)


@wide
def is_index(value: Lanes, index: Real) -> Mask:
    return abs(value - index) < 0.5


@wide
def arch(progress: Lanes) -> Lanes:
    return circle(progress * 0.5)[0]


@wide
def tipping(up: Vec3) -> Quat:
    """The least turn that takes the world's z to `up`."""
    scale = sqrt(2.0 + 2.0 * up.z)
    return Quat(scale * 0.5, vector(-up.y, up.x, 0.0) * (1.0 / scale))


@stage
def give_orders(arena: Arena, due: Mask) -> None:
    rules, order, episode = arena.rules, arena.order, arena.episode
    wait = rules.order_steps
    if rules.orders == TRAVEL:
        _order_travel(arena, due)
        wait *= 0.5 + uniform(arena, due)
    elif rules.orders in (SHIFT, PLACE):
        leg = floor(uniform(arena, due) * len(arena.feet))
        sine, cosine = circle(uniform(arena, due))
        anywhere = vector(cosine, sine, 0.0) * sqrt(uniform(arena, due))
        if rules.orders == SHIFT:
            _order_shift(arena, due, leg, anywhere)
        else:
            _order_placement(arena, due, leg, anywhere)
        order.leg = where(due, leg, order.leg)
    episode.steps_to_order = where(due, floor(wait), episode.steps_to_order)


@stage
def _order_travel(arena: Arena, due: Mask) -> None:
    rules, order = arena.rules, arena.order
    gait, share = floor(uniform(arena, due) * len(arena.gaits)), uniform(arena, due)
    speed = splat(0.0)
    for index in range(len(arena.gaits)):
        model = arena.gaits[index]
        anywhere = model.slowest + (model.fastest - model.slowest) * share
        speed = where(is_index(gait, index), model.usual + (anywhere - model.usual) * rules.speed_spread, speed)
    halts = uniform(arena, due) < rules.halting
    # Only at the first gait, the walk, does it go sideways, backwards or round on the spot.
    crabs = (uniform(arena, due) < 0.4) & (gait < 0.5) & (rules.sideways > 0.0)
    speed = where(crabs, either_way(arena, due) * rules.sideways, speed)
    sideways = where(crabs, either_way(arena, due) * rules.sideways * 0.4, 0.0)  # or the legs would cross
    heading = order.heading + either_way(arena, due) * rules.turning
    order.speed = where(due, where(halts, 0.0, speed * rules.pace), order.speed)
    order.sideways = where(due, where(halts, 0.0, sideways * rules.pace), order.sideways)
    order.heading = where(due, where(halts, arena.guide.heading, heading), order.heading)
    order.gait = where(due, where(halts, 0.0, gait), order.gait)


@stage
def _order_shift(arena: Arena, due: Mask, leg: Lanes, anywhere: Vec3) -> None:
    """Over one foot, or to a point between the feet."""
    foot, extent = zero_vector(), zero_vector()
    for index in range(len(arena.legs)):
        home = level(arena.legs[index].home)
        foot = where(is_index(leg, index), home, foot)
        extent = vector(larger(extent.x, abs(home.x)), larger(extent.y, abs(home.y)), 0.0)
    between = vector(anywhere.x * extent.x, anywhere.y * extent.y, 0.0) * 0.7
    goal = where(uniform(arena, due) < 0.6, foot * 0.9, between)
    goal *= smaller(FARTHEST_SHIFT / larger(length(goal), 1e-6), 1.0)
    arena.order.weight = where(due, goal, arena.order.weight)


@stage
def _order_placement(arena: Arena, due: Mask, leg: Lanes, anywhere: Vec3) -> None:
    for index in range(len(arena.feet)):
        foot, home = arena.feet[index], arena.legs[index].home
        # Outwards more than inwards, where it would tread on the other foot.
        aside = abs(anywhere.y) * where(home.y < 0.0, -0.6, 0.6)
        foot.start = where(due, foot.goal, foot.start)
        foot.goal = where(due & is_index(leg, index), vector(anywhere.x, aside, 0.0) * FARTHEST_STEP, foot.goal)


@stage
def target_miss(arena: Arena) -> Lanes:
    """How far the weight, or the foot being placed, is from its target."""
    if arena.rules.orders == SHIFT:
        return length(arena.bearing.place - arena.order.weight)
    miss = splat(0.0)
    for index in range(len(arena.feet)):
        foot = arena.feet[index]
        off = foot_place(arena, index) - foot.goal
        miss = where(is_index(arena.order.leg, index), sqrt(squared(off) + square(foot.height)), miss)
    return miss


@stage
def advance_guide(arena: Arena) -> None:
    order, guide = arena.order, arena.guide
    guide.speed = approach(guide.speed, order.speed, ACCELERATION * STEP)
    guide.sideways = approach(guide.sideways, order.sideways, ACCELERATION * STEP)
    remaining = fraction(order.heading - guide.heading + 0.5) - 0.5
    limit = FASTEST_TURN / larger(guide.speed * 2.0, 1.0)
    guide.turning = approach(guide.turning, clamp(remaining * 0.6, -limit, limit), FASTEST_TURN * STEP)
    guide.heading = fraction(guide.heading + guide.turning * STEP)
    speed = sqrt(square(guide.speed) + square(guide.sideways))
    guide.stepping = approach(guide.stepping, where((speed > 0.01) | (abs(remaining) > 0.01), 1.0, 0.0), STEP)
    guide.weight += (order.weight - guide.weight) * STEP
    change_gait(arena, splat(GAIT_CHANGE * STEP))
    guide.clock = fraction(guide.clock + where(guide.stepping > 0.0, guide.cadence * STEP, 0.0))
    arena.episode.crouch = larger(arena.episode.crouch - 0.5 * STEP, 0.0)


@stage
def draw_legs_in(arena: Arena) -> None:
    """While it is down the pattern is a deep crouch, which brings the feet towards where they must go."""
    if arena.rules.orders == RISE:
        arena.episode.crouch = (1.0 - arena.bearing.risen) * LYING_CROUCH
        arena.cue.over = where((arena.bearing.risen > 0.99) & (arena.episode.slack < 0.01), 1.0, 0.0)
        pose_pattern(arena)


@stage
def _gait_for(arena: Arena, speed: Lanes) -> Lanes:
    """The ordered gait, once the speed suits it; until then the natural one for the speed."""
    chosen, least_misfit = arena.order.gait, splat(1e6)
    for index in range(len(arena.gaits)):
        gait = arena.gaits[index]
        ordered = is_index(arena.order.gait, index)
        suits = ordered & (speed > gait.slowest * 0.85) & (speed < gait.fastest * 1.1)
        misfit = where(suits, -1.0, abs(speed - gait.usual) + where(gait.natural > 0.0, 0.0, 10.0))
        chosen, least_misfit = where(misfit < least_misfit, splat(index), chosen), smaller(misfit, least_misfit)
    return chosen


@stage
def change_gait(arena: Arena, share: Lanes) -> None:
    guide = arena.guide
    speed = sqrt(square(guide.speed) + square(guide.sideways))
    current = _gait_for(arena, speed / arena.rules.pace)
    for index in range(len(arena.gaits)):
        gait, blend = arena.gaits[index], where(is_index(current, index), share, 0.0)
        # Well under a fast gait's own speeds, as when it sets off, its feet stay down longer and lift less.
        dawdling = clamp(1.5 - 1.5 * speed / (gait.slowest * arena.rules.pace), 0.0, 1.0)
        guide.duty += (gait.duty + larger(WALKING_DUTY - gait.duty, 0.0) * dawdling - guide.duty) * blend
        guide.stride += (gait.stride - guide.stride) * blend
        guide.lift += (gait.lift * (1.0 - 0.3 * dawdling) - guide.lift) * blend
        for leg in range(len(arena.feet)):
            foot, wanted = arena.feet[leg], arena.footfalls[index * len(arena.feet) + leg].phase
            foot.footfall = fraction(foot.footfall + (fraction(wanted - foot.footfall + 0.5) - 0.5) * blend)
    guide.cadence = sqrt(larger(speed, SLOWEST_STRIDE_SPEED * arena.rules.pace)) / larger(guide.stride, 0.1)


@stage
def guide_feet(arena: Arena) -> None:
    """Where each foot should be now, and the stepping pattern that would roughly put it there."""
    guide, rules = arena.guide, arena.rules
    sine, cosine = circle(guide.heading * 0.5)
    guide.frame = tipping(guide.up) * Quat(cosine, vector(0.0, 0.0, sine))
    guide.running = clamp((WALKING_DUTY - guide.duty) * 3.5 + 0.1, 0.0, 1.0) * guide.stepping
    mean_guide = zero_vector()
    if rules.orders == PLACE:
        elapsed = (rules.order_steps - arena.episode.steps_to_order) * STEP
        progress = clamp(elapsed * (1 / SWING_TIME) - 1.0, 0.0, 1.0)
        for index in range(len(arena.feet)):
            foot, chosen = arena.feet[index], is_index(arena.order.leg, index)
            foot.guide = foot.start + (foot.goal - foot.start) * ease(progress)
            foot.swing = where(chosen, arch(progress), 0.0)
            foot.phase = where(chosen, smaller(elapsed * (0.4 / SWING_TIME), 1.0), 0.0)
            mean_guide += foot.guide * (1 / len(arena.feet))
    for index in range(len(arena.feet)):
        foot, home = arena.feet[index], arena.legs[index].home
        if rules.orders == PLACE:
            foot.pattern = foot.guide - mean_guide + vector(0.0, 0.0, foot.swing * guide.lift)
            continue
        foot.phase = fraction(guide.clock - foot.footfall)
        foot.swing = arch(larger(foot.phase - guide.duty, 0.0) / (1.0 - guide.duty)) * guide.stepping
        phase = fraction(foot.phase + guide.cadence * PATTERN_LEAD)
        progress = larger(phase - guide.duty, 0.0) / (1.0 - guide.duty)
        turning = guide.turning * (2 * math.pi)
        stride = vector(guide.speed - turning * home.y, guide.sideways + turning * home.x, 0.0) * (1.0 / guide.cadence)
        # Over the ground the foot stands, then makes a whole stride, starting and ending at rest.
        travel = stride * (ease(progress) - phase + guide.duty * 0.5) + vector(0.0, 0.0, arch(progress) * guide.lift)
        foot.pattern = travel * guide.stepping - guide.weight


@stage
def pose_pattern(arena: Arena) -> None:
    if len(arena.feet):
        for index in range(len(arena.axes)):
            pattern, axis = arena.patterns[index], arena.joint_axes[index]
            foot = arena.feet[pattern.leg].pattern
            angle = (pattern.ahead + pattern.arc * foot.x) * foot.x + pattern.aside * foot.y + pattern.lift * foot.z
            angle += (
                pattern.crouch * (arena.rules.crouch + arena.episode.crouch) + pattern.running * arena.guide.running
            )
            arena.pattern_angles[index].value = clamp(angle, axis.lower, axis.upper)
