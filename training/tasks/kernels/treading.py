"""Fits a stride to uneven ground: each foot clears what lies in its way and lands at its own level.

Levels are heights in the world. The body keeps its height over the lowest foot, since a leg can bend but not grow.
"""

from ....solver.kernels.algebra import Vec3, clamp, larger, length, smaller, splat, square, vector, where
from ....solver.kernels.bridge import any_lane
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Mask
from ....solver.units import STEP
from .layout import TaskBatch
from .measuring import above_ground, horizontal
from .sense_rows import put, put_horizontal

HIGHEST = 0.55  # leg lengths over the body's level: it does not try to step on to more
PROBES, PROBING = 4, 0.35  # of the way ahead of a swinging foot; and how far they reach, besides a time unit's travel
FOOT_RATE = 0.4  # at which a foot changes its level, besides the body's speed
CLIMB_RATE, FASTEST_CLIMB, PITCH_RATE = 2.5, 0.4, 1.5
MOST_STRETCH = 0.03


@inlined
def is_uneven(batch: TaskBatch) -> Mask:
    whole = batch.whole
    return whole.height_field + abs(whole.ground_normal.x) + abs(whole.ground_normal.y) + len(batch.surveys) > 0.0


@stage
def _ground(batch: TaskBatch, place: Vec3) -> Lanes:
    """Under a place that is measured from the centre of mass, in the heading frame."""
    point = batch.whole.root_to_centre + batch.reference.heading_frame @ horizontal(place)
    return batch.whole.centre.z - above_ground(batch, point)


@stage
def tread(batch: TaskBatch, advancing: bool) -> None:
    """Sets each foot's `rise`, and the body's `level`, `climb` and `slope`. On a level floor all are zero."""
    # The level is taken again after the first step, as until then the body is placed by its root.
    state, uneven, starting, level = batch.gait, is_uneven(batch), batch.episode.age < 1.5, splat(0.0)
    if any_lane(uneven):
        if advancing:
            for leg in range(len(batch.feet)):
                _follow_ground(batch, leg)
            _carry_body(batch)
        if any_lane(starting):
            level = where(uneven, _ground(batch, vector(0.0, 0.0, 0.0)), 0.0)
    afresh = starting | ~uneven
    state.level = where(afresh, level, state.level)
    state.climb, state.slope = where(afresh, 0.0, state.climb), where(afresh, 0.0, state.slope)
    for leg in range(len(batch.feet)):
        foot = batch.foot_references[leg]
        foot.floor, foot.level = where(afresh, level, foot.floor), where(afresh, level, foot.level)
        foot.under = where(afresh, level, foot.under)
        rise = clamp(foot.level - state.level - state.slope * foot.position.x, -MOST_STRETCH, HIGHEST)
        foot.rise = where(afresh, 0.0, rise)
        foot.position += vector(0.0, 0.0, foot.level - foot.under)
    batch.measured.height = where(uneven, batch.whole.centre.z - state.level, batch.measured.height)
    batch.reference.sway += vector(0.0, 0.0, state.climb)


@stage
def _follow_ground(batch: TaskBatch, leg: int) -> None:
    """Its `floor` is the ground that it stands on or is making for; its `level` also clears what lies between."""
    state, foot, now, velocity = (
        batch.gait,
        batch.foot_references[leg],
        batch.feet[leg].position,
        batch.reference.velocity,
    )
    swings, toe = (foot.phase > state.duty) & (state.stepping > 0.5), vector(batch.legs[leg].toe, 0.0, 0.0)
    landing = horizontal(batch.legs[leg].home) + velocity * ((1.0 - foot.phase + 0.5 * state.duty) / state.cadence)
    landing += foot.goal
    place, ceiling = where(swings, landing, now), state.level + HIGHEST
    floor = larger(_ground(batch, place + toe), _ground(batch, place - toe))
    floor = smaller(floor, where(swings, ceiling, batch.whole.centre.z + now.z))  # a toe may only be near a step
    stride_step, fastest = state.cadence * STEP, (FOOT_RATE + abs(velocity.x)) * STEP
    share = where(swings, stride_step / larger(0.9 - foot.phase, stride_step), 1.0)
    foot.floor += clamp((floor - foot.floor) * share, -fastest, fastest)

    foot.under, way = _ground(batch, now), horizontal(landing - now)
    way = way * smaller((PROBING + abs(velocity.x)) / larger(length(way), 1e-3), 1.0) + toe
    highest = foot.under
    for probe in range(1, PROBES + 1):
        highest = larger(highest, _ground(batch, now + way * (probe / PROBES)))
    clearing = smaller(highest, ceiling) - 0.5 * larger(foot.position.z - 0.03, 0.0)  # its swing does some of that
    wanted = where(swings, larger(foot.floor, clearing), foot.floor)
    foot.level += clamp(wanted - foot.level, -fastest, fastest)


@stage
def _carry_body(batch: TaskBatch) -> None:
    """A long body pitches with the ground between its fore and hind feet."""
    state, legs = batch.gait, len(batch.feet)
    middle, spread, tilt, lowest = splat(0.0), splat(0.05), splat(0.0), splat(1e6)
    for leg in range(legs):
        middle += batch.legs[leg].home.x * (1 / legs)
    for leg in range(legs):
        ahead = batch.legs[leg].home.x - middle
        spread, tilt = spread + square(ahead), tilt + ahead * (batch.foot_references[leg].floor - state.level)
    state.slope += (tilt / spread - state.slope) * (PITCH_RATE * STEP)
    for leg in range(legs):
        foot = batch.foot_references[leg]
        lowest = smaller(lowest, foot.floor - state.slope * foot.position.x)
    state.climb = clamp((lowest - state.level) * CLIMB_RATE, -FASTEST_CLIMB, FASTEST_CLIMB)
    state.level += state.climb * STEP


@stage
def treading(batch: TaskBatch, row: int) -> int:
    """The sense of all this, and of where it is told to look."""
    state = batch.gait
    row = put_horizontal(batch, put(batch, put(batch, row, state.climb), state.slope), state.gaze)
    for leg in range(len(batch.feet)):
        foot = batch.foot_references[leg]
        row = put(batch, put(batch, row, foot.rise), foot.floor - state.level)
    return row
