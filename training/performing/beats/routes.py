"""One route for a run of travelling beats, with a speed and a gait for each of its points. In the solver's units."""

from dataclasses import dataclass, replace

import numpy as np

from ....solver.errors import ThewError, rounded
from ....solver.mechanics.posing import Array
from ..steering import SHUFFLE, SPACING, TURN_RATE, route_of
from .abilities import Pace
from .script import FALL, MOST_SECONDS, POSE, blaming
from .staging import Position, Staging

ACCELERATION, BRAKING = 0.17, 0.11  # a little under what the planner allows, and well under
ARRIVING = 0.12  # its speed as it reaches a mark
ROUGH_SPEED = 0.85  # the most, on stairs
NEAR_CURVE = 1.0  # from here it joins a curve where that is nearest; from farther off, at its first point
BEND_SPAN = 20  # points either side, over which a bend is measured
HIGHEST_STEP, HIGHEST_LEAP, WIDEST_LEAP = 0.25, 0.45, 1.0
SLIGHTEST_EDGE, FOOT_ROOM = 0.05, 0.15
LEAP_ROOM = 1.6  # before and after an obstacle, that belongs to its jump
ELBOW_ROOM = 0.3  # between its front and a solid that it goes up to
SKY = 1e3


@dataclass(frozen=True)
class Route:
    """Arrays have a row for each point."""

    points: Array
    beats: Array
    gaits: Array
    speeds: Array  # to order: they allow for bends and for braking
    times: Array  # at which it should pass, from the first
    rough: Array  # whether the ground changes its level near it
    level: float  # of the ground at its end
    hurdles: tuple[tuple[float, float], ...]  # how far along it each begins and ends
    stops: bool

    def end_of(self, beat: Array | int) -> Array:
        """Its last point."""
        return np.asarray(np.maximum(np.searchsorted(self.beats, beat, "right") - 1, 0))


@dataclass
class _Stretch:
    beat: int
    points: Array
    pace: Pace
    speed: float
    hurdle: tuple[float, float] | None = None
    is_open: bool = False  # it has no goal, and is as long as its time allows


def plan_route(staging: Staging, start: Position, strict: bool) -> Route:
    """From this beat to the last that travels. Unless it is `strict`, it makes the best of what cannot be done."""
    open_lengths: dict[int, float] = {}
    speeds: dict[int, float] = {}
    for _ in range(4):  # a beat's length or speed depends a little on those that follow it
        stretches = _stretches(staging, start, open_lengths, speeds)
        stops, began = staging.kinds[stretches[-1].beat + 1] != FALL, start.began
        levels = _levels(staging, start, stretches, strict)
        for stretch in stretches:
            if (deadline := staging.deadline(stretch.beat, began)) is not None:
                late = _fit_in(stretch, stretches, levels, start, stops, deadline)
                length = SPACING * len(stretch.points)
                open_lengths[stretch.beat], speeds[stretch.beat] = length - late * stretch.speed, stretch.speed
            route = _route(stretches, levels, start.speed, stops)
            began = start.time + float(route.times[route.end_of(stretch.beat)])
        if not open_lengths:
            break
    if strict:
        _require_possible(staging, start, stretches, route)
    return route


def _stretches(
    staging: Staging, start: Position, lengths: dict[int, float], speeds: dict[int, float]
) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    place, way, units = start.place, np.exp(1j * start.heading), staging.abilities.units
    while staging.travels(index := start.beat + len(stretches)):
        beat, hurdle = staging.beats[index], None
        with blaming(index, beat):
            pace = staging.abilities.pace(staging.kinds[index])
            speed = max(pace.usual * beat.pace, pace.slowest) if beat.speed is None else beat.speed / units.speed
            if not 0.85 * pace.slowest <= speed <= 1.05 * pace.fastest:
                span = f"{rounded(pace.slowest * units.speed)} to {rounded(pace.fastest * units.speed)} m/s"
                raise ThewError(f"it does that at {span}, not {beat.speed:g}")
            if beat.along:
                corners = _joined(place, route_of(staging.script.curves[beat.along][:, :2] / units.length))
            elif beat.to or beat.over:
                corners, hurdle = _towards(staging, start, index, place, way)
            elif (goal := staging.pose_after(index)) is not None:
                corners = np.array([place, goal])
            elif (deadline := staging.deadline(index, start.time)) is None:
                raise ThewError("say where it goes, with `to` or `along`, or for how long, with `seconds` or `frame`")
            else:
                length = lengths.get(index, speed * (deadline - start.time))
                corners = np.array([place, place + way * max(length, SPACING)])
            if abs(np.diff(corners)).sum() > MOST_SECONDS / units.time * pace.fastest:
                raise ThewError(f"it is too far to go in {MOST_SECONDS:g} seconds")
        points = route_of(np.c_[corners.real, corners.imag])[1:]
        is_open = not (beat.along or beat.to or beat.over or staging.kinds[index + 1] == POSE)
        stretches.append(_Stretch(index, points, pace, speeds.get(index, speed), hurdle, is_open))
        last_step = points[-1] - (points[-BEND_SPAN // 4] if len(points) > BEND_SPAN else place)
        place, way = points[-1], last_step / abs(last_step) if abs(last_step) > SPACING else way
    return stretches


def _joined(place: complex, curve: Array) -> Array:
    nearest = int((abs(curve - place) + 0.02 * SPACING * np.arange(len(curve))).argmin())
    if abs(curve[nearest] - place) > NEAR_CURVE:
        return np.r_[place, curve]
    return np.r_[place, curve[min(nearest + round(NEAR_CURVE / SPACING), len(curve) - 1) :]]


def _towards(
    staging: Staging, start: Position, index: int, place: complex, way: complex
) -> tuple[Array, tuple[float, float] | None]:
    """Straight to a mark, up to a solid, or over one."""
    beat, following = staging.beats[index], staging.beats[index + 1 :][:1]
    name = beat.to or beat.over
    goal, solid = complex(*staging.place_of(name, start.time)[:2]), staging.solid(name)
    if beat.leaps and beat.to:
        return np.array([place, goal]), _edge(staging, start, name, place, goal)
    if not solid:
        if beat.over:
            raise ThewError(f'"{name}" is not among the solids, so there is nothing to jump over')
        return np.array([place, goal]), None
    way = (goal - place) / abs(goal - place) if abs(goal - place) > SPACING else way
    distances = np.arange(0, min(2 * abs(goal - place) + 2 * WIDEST_LEAP, SKY), SPACING)
    under = distances[np.isfinite(staging.tops(solid, place + way * distances, SKY, start.time))]
    if not len(under):
        raise ThewError(f'the way to the origin of "{name}" does not cross it; put its origin in its middle')
    if beat.over:
        return np.array([place, place + way * (under[-1] + LEAP_ROOM)]), (under[0], under[-1])
    creature = staging.abilities.context.creature
    front = (
        creature.centres[:, 0].max() - np.average(creature.centres[:, 0], 0, creature.masses)
    ) / creature.length_scale
    room = LEAP_ROOM if following and following[0].over == name else front + ELBOW_ROOM
    return np.array([place, place + way * max(under[0] - room, 0)]), None


def _edge(staging: Staging, start: Position, name: str, place: complex, goal: complex) -> tuple[float, float]:
    """How far along the way the ground rises or drops most, give or take a foot."""
    distances = np.arange(0, min(abs(goal - place), SKY) + 2 * SPACING, SPACING)
    points, reach = place + np.exp(1j * np.angle(goal - place)) * distances, start.level + 4 * HIGHEST_LEAP
    tops = [staging.tops(solid, points, reach, start.time) for solid in staging.shot.solids]
    rises = np.diff(np.max([np.zeros(len(points)), *tops], 0))
    at = int(abs(rises).argmax())
    if abs(rises[at]) < SLIGHTEST_EDGE:
        raise ThewError(f'no solid has an edge on the way to "{name}", so there is nothing to jump on to or off')
    if -rises[at] > HIGHEST_LEAP:
        raise ThewError(
            f"the drop is {staging.metres(-rises[at])}, and it jumps down {staging.metres(HIGHEST_LEAP)} at most"
        )
    return distances[at] - FOOT_ROOM, distances[at] + FOOT_ROOM


def _levels(staging: Staging, start: Position, stretches: list[_Stretch], strict: bool) -> Array:
    """Of the ground at each point. Whatever is overhead is passed under, and whatever moves is not counted on."""
    headroom, level, levels = (
        staging.abilities.context.creature.height / staging.abilities.units.length,
        start.level,
        [],
    )
    still = staging.still_solids
    for stretch in stretches:
        beat = staging.beats[stretch.beat]
        for points in np.array_split(stretch.points, len(stretch.points) // BEND_SPAN + 1):
            for solid in still if strict and len(points) > 1 else ():
                if staging.blocks(solid, points, level + headroom):
                    with blaming(stretch.beat, beat):
                        raise ThewError(f'"{solid.name}" is in its way; lead it round by a curve')
            found = [staging.tops(solid, points, level + headroom, start.time) for solid in still]
            tops = np.array([np.zeros(len(points)), *found])
            for own, which in zip(tops.max(0), tops.argmax(0), strict=True):
                name, rise = still[which - 1].name if which else "", own - level
                is_hurdle = beat.leaps and (name == beat.over or not beat.over)
                if strict and rise > (most := HIGHEST_LEAP if is_hurdle else HIGHEST_STEP):
                    can, advice = ("leaps", "lower it") if is_hurdle else ("steps up", "lead it round, or jump over it")
                    high, limit = staging.metres(rise), staging.metres(most)
                    with blaming(stretch.beat, beat):
                        raise ThewError(f'"{name}" is {high} high, and it {can} {limit} at most; {advice}')
                level = level if is_hurdle and beat.over else own
                levels.append(level)
    return np.array(levels)


def _route(stretches: list[_Stretch], levels: Array, first_speed: float, stops: bool) -> Route:
    counts = [len(each.points) for each in stretches]
    points, firsts = np.concatenate([each.points for each in stretches]), np.cumsum([0, *counts])
    padded = np.pad(points, BEND_SPAN, "reflect", reflect_type="odd")
    chords = padded[BEND_SPAN:] - padded[:-BEND_SPAN]
    bends = abs(np.angle(chords[BEND_SPAN:] * chords[:-BEND_SPAN].conj())) / (BEND_SPAN * SPACING)
    around = np.pad(levels, BEND_SPAN, "edge")
    rough = abs(around[2 * BEND_SPAN :] - around[: -2 * BEND_SPAN]) > 0.05
    rough &= np.repeat([not each.hurdle for each in stretches], counts)
    near_edges = np.convolve(rough, np.ones(2 * BEND_SPAN + 1))[BEND_SPAN:-BEND_SPAN] > 0  # feet reach ahead
    speeds = np.repeat([each.speed for each in stretches], counts)
    speeds = np.minimum(speeds, np.maximum(np.sqrt(TURN_RATE / (bends + 1e-9)), SHUFFLE))
    speeds = np.where(rough, np.minimum(speeds, ROUGH_SPEED), speeds)
    speeds[-1] = min(speeds[-1], ARRIVING) if stops else speeds[-1]
    gains = 2 * SPACING * np.arange(len(points))  # of the squared speed, for each unit of acceleration
    braked = np.minimum.accumulate((speeds**2 + BRAKING * gains)[::-1])[::-1] - BRAKING * gains
    before = np.minimum.accumulate(np.r_[first_speed**2 + ACCELERATION * SPACING, braked - ACCELERATION * gains])[1:]
    times = np.cumsum(SPACING / np.sqrt(before + ACCELERATION * gains))
    hurdles = tuple(
        (first * SPACING + each.hurdle[0], first * SPACING + each.hurdle[1])
        for first, each in zip(firsts, stretches, strict=False)
        if each.hurdle
    )
    beats, gaits = (
        np.repeat(column, counts) for column in zip(*((each.beat, each.pace.gait) for each in stretches), strict=True)
    )
    return Route(points, beats, gaits, np.sqrt(braked), times, near_edges, float(levels[-1]), hurdles, stops)


def _fit_in(
    stretch: _Stretch, stretches: list[_Stretch], levels: Array, start: Position, stops: bool, deadline: float
) -> float:
    """Sets the stretch's speed so that it ends on time, if it has a goal. Returns how late it still is."""

    def lateness() -> float:
        route = _route(stretches, levels, start.speed, stops)
        return start.time + float(route.times[route.end_of(stretch.beat)]) - deadline

    slow, fast = stretch.pace.slowest, stretch.pace.fastest
    for _ in range(0 if stretch.is_open else 14):
        stretch.speed = (slow + fast) / 2
        slow, fast = (stretch.speed, fast) if lateness() > 0 else (slow, stretch.speed)
    return lateness()


def _require_possible(staging: Staging, start: Position, stretches: list[_Stretch], route: Route) -> None:
    began, hurdles = start.began, iter(route.hurdles)
    for stretch in stretches:
        beat, end = staging.beats[stretch.beat], start.time + float(route.times[route.end_of(stretch.beat)])
        with blaming(stretch.beat, beat):
            if (deadline := staging.deadline(stretch.beat, began)) is not None:
                require_time_left(staging, began, deadline)
                if not stretch.is_open:
                    _require_on_time(staging, stretch, began, end, deadline)
            if stretch.hurdle:
                _require_leapable(staging, stretch, route, *next(hurdles))
        began = end


def require_time_left(staging: Staging, began: float, deadline: float) -> None:
    if deadline <= began:
        first = staging.frame_at(began)
        raise ThewError(f"it cannot be over by frame {staging.frame_at(deadline)}, as it begins at frame {first}")


def _require_on_time(staging: Staging, stretch: _Stretch, began: float, end: float, deadline: float) -> None:
    beat, way = staging.beats[stretch.beat], staging.metres(SPACING * len(stretch.points))
    if beat.speed is not None:
        raise ThewError("its goal and its time fix its speed, so leave out `speed`")
    if abs(staging.frame_at(end) - staging.frame_at(deadline)) > 1:
        limit, advice = (
            ("fastest", "a faster gait") if end > deadline else ("slowest", "a slower gait, or a stand before it")
        )
        takes = f"{(end - began) * staging.abilities.units.time:.1f} s, until frame {staging.frame_at(end)}"
        raise ThewError(f"at its {limit} the {way} take {takes}; allow that, or choose {advice}")


def _require_leapable(staging: Staging, stretch: _Stretch, route: Route, near: float, far: float) -> None:
    name = staging.beats[stretch.beat].over or staging.beats[stretch.beat].to
    if far - near > WIDEST_LEAP:
        raise ThewError(
            f'"{name}" is {staging.metres(far - near)} across, and it leaps {staging.metres(WIDEST_LEAP)} at most'
        )
    point = min(round(near / SPACING), len(route.times) - 2)
    if SPACING / (route.times[point + 1] - route.times[point]) < 0.9 * stretch.pace.slowest:
        before, after = (staging.metres(stretch.pace.slowest**2 / (2 * rate) + 1) for rate in (ACCELERATION, BRAKING))
        raise ThewError(
            f'to leap "{name}" it needs about {before} of straight run-up, and {after} beyond it to stop in'
        )


def after(start: Position, route: Route) -> Position:
    """Where it should be once it has gone the whole way."""
    time, way = start.time + float(route.times[-1]), route.points[-1] - route.points[-min(5, len(route.points))]
    heading = float(np.angle(way)) if way else start.heading
    return replace(
        start,
        beat=int(route.beats[-1]) + 1,
        began=time,
        time=time,
        place=route.points[-1],
        level=route.level,
        heading=heading,
    )
