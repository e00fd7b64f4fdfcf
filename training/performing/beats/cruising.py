"""Beats for a creature that swims, slithers or flies. They become its pilot's directions, one after another."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np

from ....solver.body.creature import Creature
from ....solver.errors import ThewError, listed, matching
from ....solver.mechanics.posing import Array
from ....solver.units import Units
from ...planners.strokes.stroke import SWIMS, Stroke
from ...runs.policy import Policy
from ...tasks.skills.stroking import SPEEDS
from ..performer import Performer
from ..piloting import SPACING
from ..shot import FOLLOW, Shot, key_of
from .script import MOST_SECONDS, STAND, Beat, Script, blaming, plain
from .search import Played

HOVER = "hover"
RESTING_SECONDS = 2.0  # if the beat does not say
PATIENCE = 3.0  # times as long as it should take, after which it is not going to arrive
ATTEMPTS = 12
_TIMES = "seconds", "frame"


class Cruise:
    """Refuses beats that cannot be done."""

    def __init__(self, creature: Creature, skill: str, stroke: Stroke, shot: Shot) -> None:
        assert shot.script
        self._shot, self._script, self._skill = shot, shot.script, skill
        self._lands = stroke.name not in SWIMS
        units, place = Units.of(creature), np.average(creature.centres, 0, creature.masses)
        self._usual, self._size, self._standing = stroke.speed * units.speed, stroke.size * units.length, place[2]
        if shot.script.keyed or any(beat.is_pose for beat in shot.script.beats):
            raise ThewError(f"a creature that learned to {skill} cannot perform your keys in a shot; use Follow")
        self._kinds, self._ways, seconds = list[str](), list[Array | None](), 0.0
        place = place if shot.start is None else (shot.start[0] @ [*place, 1])[:3]
        for index, beat in enumerate(shot.script.beats):
            with blaming(index, beat):
                self._kinds.append(kind := matching("beat", plain(beat.do), [skill, STAND, HOVER]))
                taken = ("along", "to", "speed", *_TIMES) if kind == skill else _TIMES
                if idle := [key for key in beat.given if key not in taken]:
                    raise ThewError(f"it takes no {listed(idle)}, only {listed(list(taken), 9)}")
                self._ways.append(way := _way(shot.script, beat, place))
                seconds += self._seconds(beat, kind, way, seconds)
                place = place if way is None else way[-1]
        if seconds > MOST_SECONDS:
            raise ThewError(f"its beats take {seconds:.0f} s, and a shot lasts at most {MOST_SECONDS:g}")
        self._frames = round(min(PATIENCE * seconds + 10 * RESTING_SECONDS, MOST_SECONDS) * shot.rate)

    def _allowed(self, beat: Beat, began: float) -> float | None:
        return beat.seconds if beat.frame is None else (beat.frame - self._script.first_frame) / self._shot.rate - began

    def _seconds(self, beat: Beat, kind: str, way: Array | None, began: float) -> float:
        allowed, (slowest, fastest) = self._allowed(beat, began), np.multiply(SPEEDS, self._usual)
        if allowed is not None and allowed <= 0:
            raise ThewError(
                f"it begins at frame {self._script.first_frame + round(began * self._shot.rate)}; end it later"
            )
        if beat.speed is not None and not slowest <= beat.speed <= fastest:
            raise ThewError(f"it does that at {slowest:.2g} to {fastest:.2g} m/s, not {beat.speed:g}")
        if way is None:
            if allowed is None and kind == self._skill:
                raise ThewError("say where it goes, with `to` or `along`, or for how long, with `seconds` or `frame`")
            return allowed or RESTING_SECONDS
        length = _length(way)
        if allowed is not None and not length / fastest <= allowed <= length / slowest:
            raise ThewError(
                f"the {length:.2g} m take it {length / fastest:.2g} to {length / slowest:.2g} s; allow that"
            )
        return allowed or length / (beat.speed or self._usual)

    def run(self, policy: Policy, progress: Callable[[float], None] = lambda share: None) -> Played:
        """The first take with no fault, or else the one that gets farthest."""
        takes = []
        for attempt in range(ATTEMPTS):
            takes.append(self._attempt(policy, attempt, progress))
            if not takes[-1].faults:
                break
        return replace(max(takes, key=lambda each: (not each.faults, each.frames[-1][1])), variants=len(takes))

    def _attempt(self, policy: Policy, attempt: int, progress: Callable[[float], None]) -> Played:
        cues = self._shot.cues[np.minimum(np.arange(self._frames + 1), len(self._shot.cues) - 1)]
        cues["seed"] += attempt * 1000  # clear of those that Another Take goes on to
        shot = replace(self._shot, cues=cues, heights=np.full(len(cues), np.nan), paths={})
        performer, edges, faults = Performer(policy.creature, policy, shot), [0], []
        for index, beat in enumerate(self._script.beats):
            end, arrived = self._perform(performer, index, edges[-1])
            edges.append(end)
            progress((index + 1) / len(self._kinds))
            if performer.fall or not arrived:
                faults.append(
                    f"In beat {index + 1} ({beat.do}) it {'loses control' if performer.fall else 'never gets there'}."
                )
                break
        shot, kept = performer.shot, slice(max(edges[-1], 1) + 1)
        performer.redirect(replace(shot, cues=shot.cues[kept], heights=shot.every_height[kept]))
        frames = [
            (self._script.first_frame + first, self._script.first_frame + last) for first, last in pairwise(edges)
        ]
        return Played(replace(performer.take(), task="shot", one_off=True), frames, faults, 1)

    def _perform(self, performer: Performer, index: int, first: int) -> tuple[int, bool]:
        """Returns the frame at which the beat is over, and whether it arrived."""
        beat, kind, way, rate = self._script.beats[index], self._kinds[index], self._ways[index], self._shot.rate
        allowed, place = self._allowed(beat, first / rate), performer.centre(first)
        if way is None:
            height = 0.0 if kind == STAND and self._lands else max(place[2] - self._standing, 0)
            path = np.array([place, place + 1e3 * self._size * performer.facing]) if kind == self._skill else None
            is_down = height < SPACING * self._size and kind != STAND  # so it goes to its usual height
            _direct(performer, first, path, beat.speed or self._usual, np.nan if is_down else height)
            end = min(first + max(round((allowed or RESTING_SECONDS) * rate), 1), self._frames)
            performer.centre(end)
            return end, True
        # One path through the beats that follow, so that it brakes only at the last.
        following = [np.asarray(each) for each in takewhile(lambda each: each is not None, self._ways[index + 1 :])]
        path, length = np.vstack([place, way[1:], *following]), _length(np.vstack([place, way[1:]]))
        for frame in range(first, self._frames):
            along = (performer.steered.point or 0) * SPACING * self._size * (frame > first)
            if frame > first and (performer.steered.arrived or (following and along >= length) or performer.fall):
                return frame, True
            if not (frame - first) % round(rate / 2 + 0.5):
                left = None if allowed is None else max(allowed - (frame - first) / rate, 1 / rate)
                speed = np.clip((length - along) / left, *np.multiply(SPEEDS, self._usual)) if left else beat.speed
                _direct(performer, frame, path, speed or self._usual, np.nan)
            performer.centre(frame + 1)
        return self._frames, False


def _way(script: Script, beat: Beat, place: Array) -> Array | None:
    goal = script.curves[beat.along] if beat.along else script.places[beat.to][:1] if beat.to else None
    return None if goal is None else np.vstack([place, goal])


def _length(way: Array) -> float:
    return float(np.linalg.norm(np.diff(way, axis=0), axis=1).sum())


def _direct(performer: Performer, frame: int, path: Array | None, speed: float, height: float) -> None:
    """From this frame on. With no path it stays where it is."""
    shot = performer.shot
    cues, heights, paths = shot.cues.copy(), shot.every_height.copy(), {} if path is None else {key_of(path): path}
    cues["travel"][frame:], cues["path"][frame:], cues["speed"][frame:] = FOLLOW, next(iter(paths), 0), speed
    heights[frame:] = height
    performer.redirect(replace(shot, cues=cues, heights=heights, paths=shot.paths | paths))
