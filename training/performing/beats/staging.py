"""A shot's beats with their meanings, in the solver's units. Places on the ground are complex numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....solver.errors import ThewError, listed, rounded
from ....solver.mechanics.clip_poses import centres_of_mass
from ....solver.mechanics.posing import Array
from ....solver.solids import Solid, cast_rays, top_below
from ...planners.gaits import LEAP
from ...planners.strides.build import Build
from ..shot import Shot
from .abilities import Abilities
from .acting import keyed_axes
from .script import CLIMB, FALL, HOVER, POSE, STAND, Beat, Script, blaming

_TIMES, _ACTING = ("seconds", "frame"), ("look_at", "crouch", "tired")
_KEYS = {
    STAND: (*_TIMES, *_ACTING),
    FALL: _TIMES,
    POSE: ("frame",),
    CLIMB: ("over", "to"),
    LEAP: ("over", "to", "speed", "look_at"),
}
_GAIT_KEYS = ("along", "to", "speed", *_TIMES, *_ACTING)


class Site(NamedTuple):
    """Where a climb begins."""

    place: complex  # of the stance's origin
    level: float
    heading: float
    height: float  # of the wall


@dataclass(frozen=True)
class Position:
    """Of the creature, between two beats or within one."""

    beat: int
    began: float  # when that beat did
    time: float
    place: complex
    level: float  # of the ground there
    heading: float  # radians
    speed: float = 0.0
    height: float = 0.0  # over where it would stand on the floor
    site: Site | None = None  # once it has come to the wall that it is to climb


@dataclass(frozen=True, eq=False)
class Staging:
    shot: Shot
    abilities: Abilities

    @property
    def script(self) -> Script:
        assert self.shot.script
        return self.shot.script

    @property
    def beats(self) -> tuple[Beat, ...]:
        return self.script.beats

    @cached_property
    def kinds(self) -> list[str]:
        """What each beat does, and then "" for the end. A key that means nothing to its beat is refused."""
        kinds, abilities = [], self.abilities
        if self.script.keyed and not abilities.walks:
            raise ThewError(f"a creature that learned to {abilities.cruises[0]} cannot perform your keys; use Follow")
        keyed = keyed_axes(abilities.context.creature, self.script)
        for index, beat in enumerate(self.beats):
            with blaming(index, beat):
                kinds.append(kind := abilities.meaning(beat))
                clip = next((each for each in abilities.context.creature.clips if each.name == kind), None)
                taken = _GAIT_KEYS if kind in abilities.gaits else _KEYS.get(kind, _TIMES * bool(clip and clip.cycle))
                if kind in abilities.cruises:
                    taken = ("along", "to", "speed") * (kind not in (STAND, HOVER)) + _TIMES
                if idle := [key for key in beat.given if key not in taken]:
                    raise ThewError(f"it takes no {listed(idle)}" + f", only {listed(list(taken), 9)}" * bool(taken))
                if {*_ACTING} & {*beat.given} and not abilities.context.controller.strides:
                    raise ThewError(
                        "only a policy with planned strides can look, crouch or be tired; train a repertoire"
                    )
                if (
                    beat.look_at
                    and keyed[abilities.context.creature.axis_bodies == Build(abilities.context.creature).head].any()
                ):
                    raise ThewError("its head performs your keys, so it cannot look at something too")
        return [*kinds, ""]

    def travels(self, index: int) -> bool:
        return self.kinds[index] in (LEAP, *self.abilities.gaits)

    def cruises(self, index: int) -> bool:
        return self.kinds[index] in self.abilities.cruises

    @cached_property
    def standing(self) -> float:
        """The height of its centre of mass in the stance."""
        creature = self.abilities.context.creature
        return float(np.average(creature.centres[:, 2], 0, creature.masses)) / creature.length_scale

    def pose_after(self, index: int) -> complex | None:
        """Where the centre of mass is in the pose that the next beat takes, if it takes one."""
        if self.kinds[index + 1] != POSE or not (keys := self.script.keys):
            return None
        creature = self.abilities.context.creature
        centre = centres_of_mass(creature, keys.poses(creature, [self.beats[index + 1].frame or 0]))[0]
        return complex(*centre[:2] / creature.length_scale)

    def mark_before(self, index: int) -> complex | None:
        """Where the beat before this one went, if to a mark that stays where it is."""
        name = self.beats[index - 1].to if index else ""
        if not name or self.solid(name) or np.ptp(self.script.places[name], axis=0).any():
            return None
        return complex(*self.place_of(name, 0)[:2])

    def deadline(self, index: int, began: float) -> float | None:
        beat, unit = self.beats[index], self.abilities.units.time
        if beat.frame is not None:
            return (beat.frame - self.script.first_frame) / self.shot.rate / unit
        return None if beat.seconds is None else began + beat.seconds / unit

    def frame_at(self, time: float) -> int:
        return self.script.first_frame + round(time * self.abilities.units.time * self.shot.rate)

    def place_of(self, name: str, time: float) -> Array:
        places = self.script.places[name]
        frame = min(self.frame_at(time) - self.script.first_frame, len(places) - 1)
        return np.asarray(places[frame] / self.abilities.units.length)

    @property
    def still_solids(self) -> list[Solid]:
        return [solid for solid in self.shot.solids if len(solid.times) == 1 and not solid.mass]

    def solid(self, name: str) -> Solid | None:
        return next((each for each in self.shot.solids if each.name == name), None)

    def tops(self, solid: Solid, places: Array, below: Array | float, time: float) -> Array:
        """Its height at each place, or minus infinity."""
        units = self.abilities.units
        points = np.c_[places.real, places.imag, np.broadcast_to(below, len(places))] * units.length
        return np.asarray(top_below([solid], points, time * units.time) / units.length)

    def blocks(self, solid: Solid, places: Array, height: float) -> bool:
        """Whether the line through these places, at this height, passes through it."""
        points = np.c_[places.real, places.imag, np.full(len(places), height)] * self.abilities.units.length
        return bool((cast_rays([solid], points, np.gradient(points, axis=0)) <= 1).any())

    def metres(self, length: float) -> str:
        return f"{rounded(length * self.abilities.units.length)} m"
