"""From performances to clips that fit together. Each starts at the origin, facing ahead. NumPy only.

Every gait's loop starts with the same foot in the middle of its stance. A start ends there, and a stop begins there.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...solver.body.creature import Creature
from ...solver.errors import ThewError
from ...solver.mechanics import rotations
from ...solver.mechanics.interpolation import runs
from ...solver.mechanics.posing import UP, Array
from ...solver.take import Take
from ...training.performing.drill_files import Drill, Drills
from ..bake.motion import planted_feet

UP_TO_SPEED = 0.9  # of the steady speed, at which a start is over
STEADY = 20  # time scales before the order to stop, from which the loop is cut
STILL = 0.05  # leg lengths in a time scale: when its bodies are slower on average, it is at rest
FADED, BREATHING = 0.15, 0.015  # after a slight move: when they have this share of their top speed, or only this speed
PAUSE = 0.7  # time scales at rest, at the end of a clip

LEAST_LEAP = 1.3  # times the longest flight of its run
_PARTS = ("start", "air", "land")


@dataclass(frozen=True)
class GameClip:
    name: str
    take: Take
    loop: bool = False
    steps: bool = False  # it is a loop of strides
    turns: bool = False
    travels: bool = True  # else it stays on its spot, and its hips carry what little it moves


def lead_leg(creature: Creature) -> int:
    """The hindmost on the left."""
    feet = np.array([creature.centres[creature.body_index[leg.foot[0]]] for leg in creature.legs])
    return int(np.lexsort((feet[:, 0], feet[:, 1] <= feet[:, 1].mean()))[0])


def cut_clips(drills: Drills) -> tuple[list[GameClip], dict[str, str]]:
    """And why each of the others is left out."""
    clips, left_out = [], dict(drills.left_out)
    for drill, take in drills.done:
        try:
            clips += list(_clips(drill, take))
        except ThewError as error:
            left_out[drill.name] = str(error)
    return clips, left_out


def _clips(drill: Drill, take: Take) -> Iterator[GameClip]:
    name, begins, end = drill.name, drill.begins, float(take.time[-1])
    if drill.kind in ("idle", "crab"):
        yield GameClip(name, _part(take, begins, end), loop=True, steps=drill.kind == "crab")
    elif drill.kind == "gait":
        yield from _gait(drill, take)
    elif drill.kind == "jump":
        yield from _jump(name, take)
    elif drill.kind == "leap":
        yield from _leap(drill, take)
    elif drill.kind == "move" and take.imitated:  # whole, so that the bones which play its keys stay in time
        yield GameClip(name, take, loop=take.imitated.cycle, turns=not take.is_one_off)
    elif drill.kind == "turn":
        yield GameClip(name, _part(take, begins, _at_rest(take, begins)), turns=True)
    else:
        last = _at_rest(take, begins)
        # What starts lying down faces nowhere, so it is placed by where it comes to stand.
        placed_by = last if take.positions[0, 0, 2] < take.positions[-1, 0, 2] * 0.7 else begins
        yield GameClip(name, _part(take, begins, last, one_off=True, placed_by=placed_by), travels=False)


def _gait(drill: Drill, take: Take) -> Iterator[GameClip]:
    ends = drill.ends or float(take.time[-1])
    steady = ends - STEADY * take.creature.time_scale
    middles = _mid_stances(take)
    middles = middles[(drill.begins < middles) & (middles < ends)]
    if (middles > steady).sum() < 2:
        raise ThewError("it takes no strides")
    places = np.array([np.interp(middles, take.time, each) for each in take.positions[:, 0, :2].T]).T
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=1) / np.diff(middles)
    started = middles[np.argmax(speeds >= UP_TO_SPEED * speeds[-1])]  # the first stride at speed begins there
    yield GameClip(drill.name, _part(take, steady, ends), loop=True, steps=True)
    yield GameClip(f"{drill.name}_start", _part(take, drill.begins, started))
    if drill.ends:
        yield GameClip(f"{drill.name}_stop", _part(take, middles[-1], _at_rest(take, ends), facing=_course(places)))


def _jump(name: str, take: Take) -> Iterator[GameClip]:
    flight = max(runs(~planted_feet(take).any(1)), key=len, default=np.zeros(0, int))
    if len(flight) < 2 or flight[-1] == len(take.time) - 1:
        raise ThewError("it does not leave the ground and land")
    leaves, lands = float(take.time[flight[0]]), float(take.time[flight[-1] + 1])
    cuts = min(_sets_off(take), leaves), leaves, lands, _at_rest(take, lands)
    for part, (begin, end) in zip(_PARTS, pairwise(cuts), strict=True):
        yield GameClip(f"{name}_{part}", _part(take, begin, end, one_off=True))


def _leap(drill: Drill, take: Take) -> Iterator[GameClip]:
    """It leaves the run's loop where that starts, and joins it there again."""
    flights = [take.time[each[[0, -1]]] for each in runs(~planted_feet(take).any(1))]
    usual = max((last - first for first, last in flights if last < drill.begins), default=0)
    leaves, lands = max((each for each in flights if each[1] >= drill.begins), key=np.ptp, default=(0, 0))
    middles = _mid_stances(take)
    before, after = middles[middles < leaves], middles[middles > lands + take.creature.time_scale]
    if lands - leaves <= LEAST_LEAP * usual or not (len(before) and len(after)):
        raise ThewError("its leap is hardly longer than a stride; train it for longer")
    for part, (begin, end) in zip(_PARTS, pairwise((before[-1], leaves, lands, after[0])), strict=True):
        yield GameClip(f"{drill.name}_{part}", _part(take, begin, end, facing=0.0))


def _mid_stances(take: Take) -> Array:
    """The times of the lead leg's."""
    return take.time[[run[len(run) // 2] for run in runs(planted_feet(take)[:, lead_leg(take.creature)]) if run[0]]]


def _course(places: Array) -> float:
    return float(np.angle(complex(*(places[-1] - places[-2]))))


def _pace(take: Take) -> Array:
    """Of its bodies on average, from each sample to the next."""
    creature, moves = take.creature, np.linalg.norm(np.diff(take.positions, axis=0), axis=-1).mean(1)
    return moves / np.diff(take.time) * creature.time_scale / creature.length_scale


def _sets_off(take: Take) -> float:
    """After it has settled from the stance."""
    moving = (_pace(take) > 2 * STILL) & (take.time[1:] > take.creature.time_scale)
    return max(float(take.time[moving.argmax()]) - PAUSE * take.creature.time_scale, 0.0)


def _at_rest(take: Take, after: float) -> float:
    pace = _pace(take) * (take.time[1:] > after)
    stirs = take.time[1:][pace > np.clip(FADED * pace.max(), BREATHING, STILL)].max(initial=after)
    return min(float(stirs) + PAUSE * take.creature.time_scale, float(take.time[-1]))


def _part(
    take: Take,
    begin: float,
    end: float,
    one_off: bool = False,
    placed_by: float | None = None,
    facing: float | None = None,
) -> Take:
    """Moved so that at its beginning, or at another time, it is where it stands in the stance."""
    first, last, anchor = np.searchsorted(take.time, [begin, end, begin if placed_by is None else placed_by])
    rows, anchor = slice(first, max(last, first + 1) + 1), min(anchor, len(take.time) - 1)
    facing = float(np.angle(rotations.headings(take.rotations[anchor, 0]))) if facing is None else facing
    turn, level = rotations.from_vector(-facing * UP), np.array([1, 1, 0])
    positions = rotations.rotate(turn, take.positions[rows] - take.positions[anchor, 0] * level)
    return replace(
        take,
        time=take.time[rows] - take.time[first],
        positions=positions + take.creature.pivots[0] * level,
        rotations=rotations.product(turn, take.rotations[rows]),
        activations=take.activations[rows],
        contacts=take.contacts[rows],
        one_off=one_off,
    )
