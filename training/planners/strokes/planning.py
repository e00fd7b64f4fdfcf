"""From a body to its stroke: the shapes, the speed and the beat, the air that it needs, and the strength."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ....solver.body.creature import EARTH_GRAVITY, Clip, Creature
from ....solver.errors import ThewError
from ....solver.fluid import AIR_DENSITY, WATER_DENSITY
from ....solver.mechanics.inverse_kinematics import joint_angles
from ....solver.mechanics.posing import Array, pose_creature, unit
from ....solver.mechanics.rotations import turns_between
from ....solver.mechanics.statics import stance_torques
from ....solver.units import Units
from ..gaits import gaits_for
from ..legs import foot_homes
from ..stepping_pattern import AHEAD, PARTS, find_pattern
from . import wings
from .loads import Beating, joint_strengths, slipping, strengthening
from .physique import Physique, Wing
from .stroke import KINDS, LOAD, MODES, PHASES, Stroke, angles_of, harmonics_of
from .trimming import Trim, Trimmer
from .waves import FISH_WAVES, SNAKE_WAVES, Changes, Y, turned, wave

# Speeds over the square root of gravity times its length, so that creatures of any size move alike.
SWIMMING, SLITHERING, PADDLING = 0.5, 0.21, 0.2
SNAKE_SLIP, FISH_SLIP = 0.78, 0.7  # its speed over that of its wave. A wave no faster than the water pushes on nothing
WIDEST_SWEEP = 0.26  # of a tail's tip, in lengths
PADDLE_BEATS = 0.36  # in a unit of time
FASTEST_BEAT = 0.8  # in a unit of time: the muscles can follow no faster one
FLAPPING_TORQUE = 1.5  # weights at a wing's length, that swinging that wing's own mass may take
TURNING_CIRCLE, STEEPEST_BANK = 1.6, 0.5  # a radius, in lengths; radians
CRUISING = {"fly": 2.0, "paddle": 0.0, "slither": 0.0}  # heights, in sizes. Any other swims at 0.4
LEEWAY = 0.15  # of the planned beat, that a clip's may lack
WITHIN_REACH = 0.1  # radians
MOST_DROOP = 0.05  # radians, of a wing over a beat
TUCK = 0.9  # radians by which legs trail in flight
HOVERING = {"amplitude": 1.2, "feather": 1.0, "tilt": 1.8}
NEAR_GROUND = {"dihedral": 2.0, "amplitude": -0.6, "legs": 1.0}
# In flight, a unit of each mode is scaled so that it pitches, rolls and yaws about as readily.
STEERING = {"sweep": 1.8, "arch": 1.5, "tilt": 0.6, "uneven tilt": 0.5, "amplitude": 1.3, "uneven amplitude": 1.6}
_FLAPPING = ("amplitude", "feather", "incidence", "sweep", "tilt", "dihedral", "uneven amplitude", "uneven feather")
_TRIMMED = {*_FLAPPING, "uneven incidence", "uneven tilt"}
_CHOICES = {
    "side": ("amplitude", "lag", "bend", "look", "arch", "nod", "incidence", "uneven incidence"),
    "vertical": ("amplitude", "lag", "bend", "look", "arch", "nod", "incidence", "uneven incidence"),
    "wings": (*_FLAPPING, "uneven incidence", "bend", "arch"),
    "paddle": ("amplitude", "uneven amplitude", "lag", "bend", "look", "arch", "nod", "crouch", "reach"),
    "slither": ("amplitude", "lag", "bend", "look"),
    "fly": (*_FLAPPING, "uneven incidence", "uneven tilt", "bend", "arch", "nod", "crouch", "reach"),
}


@dataclass(frozen=True)
class Wish:
    kind: str  # one of KINDS, or "swim" for whichever suits the body
    pace: float = 1.0
    air: float = 0.0  # times the Earth's; zero is as thick as it needs
    clip: Clip | None = None  # whose manner it takes
    gravity: float = 1.0  # times the Earth's


@dataclass(frozen=True)
class Plan:
    stroke: Stroke
    needed_air: float


class _Poser:
    def __init__(self, body: Physique, kind: str) -> None:
        self.body, self.kind, creature = body, kind, body.creature
        self.wings: list[Wing] = body.limbs("wing") + (body.limbs("fin") if kind != "fly" else [])
        self._pattern = find_pattern(creature) if creature.legs and kind in ("paddle", "fly") else None
        if kind in ("fly", "wings") and {each.side for each in self.wings} != {1, -1}:
            limbs = "wings" if kind == "fly" else "wings or fins"
            raise ThewError(f"it has no {limbs} on both sides; give those bones the role Wing, in the Bodies panel")
        if kind == "paddle" and not creature.legs:
            raise ThewError("it has no legs to paddle with")
        if kind in ("side", "vertical", "slither") and len(body.spine) < 3:
            raise ThewError("a wave needs a spine of three bodies or more, from the head to the tail")
        self.flap = {"fly": wings.BIRD, "wings": wings.RAY}.get(kind, wings.STILL)
        if kind == "fly" and self._miss(wings.BIRD) > WITHIN_REACH:
            self.flap = min((wings.BIRD, *wings.INSECTS), key=self._miss)
        if self.flap == wings.BIRD:  # a wing that cannot straighten droops, and would beat under its belly
            self.flap = replace(self.flap, sweep=min(self._tip_elevation() + MOST_DROOP, 0))

    def _tip_elevation(self) -> float:
        """Over a beat, of its longest wing's tip as its root sees it. Radians."""
        creature, (last, tip) = self.body.creature, self.body.tip(self.kind)
        root = next(each.root for each in self.wings if last in each.bodies)
        reach = pose_creature(creature, self.angles([{}])[0]).place(creature, [last], [tip]) - root
        return float(np.arcsin(unit(reach)[..., 2]).mean())

    def _miss(self, flap: wings.Flap) -> float:
        """The mean angle by which its joints' limits keep its wings' roots from that stroke."""
        self.flap, creature, roots = flap, self.body.creature, [each.bodies[0] for each in self.wings]
        turns = self._turns(defaultdict(float))
        reached = pose_creature(creature, joint_angles(creature, turns)).rotations
        return float(np.linalg.norm(turns_between(turns[:, :1] @ reached, turns)[:, roots], axis=2).mean())

    def angles(self, wanted: list[dict[str, float]]) -> Array:
        """(each of these changes, phases, joint angles)"""
        changes = [defaultdict(float, each) for each in wanted]
        turns = np.concatenate([self._turns(each) for each in changes])
        angles = joint_angles(self.body.creature, turns).reshape(len(changes), len(PHASES), -1)
        return np.asarray(np.clip(angles + [self._legs(each) for each in changes], *self.body.creature.ranges))

    def _turns(self, changes: Changes) -> Array:
        body, creature = self.body, self.body.creature
        own = dict(zip(body.spine, wave(body, self.kind, PHASES, changes).swapaxes(0, 1), strict=True))
        tucked = turned(Y, TUCK * (1 - changes["legs"]) * (self.kind == "fly" and len(creature.legs) <= 4))
        bends = {creature.body_index[leg.bodies[0]]: tucked for leg in creature.legs}
        for wing in self.wings:
            beating = wings.flap(body, wing, self.flap, PHASES, changes).swapaxes(0, 1)
            for index, turn in zip(wing.bodies, beating, strict=True):
                parent = creature.parents[index]
                inner = beating[wing.bodies.index(parent)] if parent in wing.bodies else np.eye(3)
                bends[index] = inner.swapaxes(-1, -2) @ turn
        turns = np.tile(np.eye(3), (len(PHASES), len(creature.bodies), 1, 1))
        for index, parent in enumerate(creature.parents):
            turns[:, index] = own[index] if index in own else turns[:, parent] @ bends.get(index, np.eye(3))
        return turns

    def _legs(self, changes: Changes) -> Array:
        """A paddling foot sweeps back stretched out, and comes forward drawn up."""
        creature, pattern = self.body.creature, self._pattern
        if pattern is None:
            return np.zeros((len(PHASES), len(creature.axes)))
        parts = dict(zip(PARTS, pattern.angles.T, strict=True))
        held = 0.7 * changes["crouch"] * parts["crouch"] + 0.1 * changes["reach"] * parts["ahead"]
        if self.kind != "paddle":
            return np.tile(held, (len(PHASES), 1))
        homes = foot_homes(creature)
        footfalls = gaits_for(homes, ["trot" if len(homes) == 4 else "walk"])[0].footfalls
        beat, sides = 2 * np.pi * (PHASES[:, None] - np.array(footfalls)[pattern.legs]), np.sign(homes[pattern.legs, 1])
        size = AHEAD * pattern.reach * (1.2 + 0.3 * (changes["amplitude"] + sides * changes["uneven amplitude"]))
        drawn_up = 1.2 * (1 - np.sin(beat + 0.4 * changes["lag"]))
        return np.asarray(held + size * np.cos(beat) * parts["ahead"] + drawn_up * parts["lift"])


@lru_cache(4)
def planned_stroke(creature: Creature, wish: Wish) -> Plan:
    body, units = Physique(creature), Units.of(creature)
    poser = _Poser(body, kind := body.swims_by if wish.kind == "swim" else wish.kind)
    names = _CHOICES[kind]
    hums = poser.flap.tilt > 0  # it hovers with the stroke that it cruises with
    extremes = [{}, {} if hums else HOVERING, {"legs": 1.0} if hums else NEAR_GROUND] if kind == "fly" else [{}] * 3
    rows = harmonics_of(poser.angles([*extremes, *({name: way} for name in names for way in (1.0, -1.0))]))
    modes = (rows[3::2] - rows[4::2]) / 2
    moving = abs(modes).max((1, 2)) > 0.01
    if kind in ("side", "vertical"):  # a long, swept tail fin would stir the water more than it pushes
        rows[0, :, 1:] *= min(
            WIDEST_SWEEP * body.length / max(_tip_travel(body, kind, angles_of(rows[0], PHASES)), 1e-9), 1
        )
    beat = _borrowed(creature, wish.clip, rows[0]) if wish.clip else rows[0]
    if wish.clip:
        # Keys need not push on anything. The planned beat makes up what theirs lacks.
        swing = np.arange(beat.shape[1]) > 0
        lack = 1 - (beat * rows[0] * swing).sum() / (rows[0] ** 2 * swing).sum()
        beat = beat + max(lack - LEEWAY, 0) * rows[0] * swing
        modes[0] = 0.25 * beat * swing
    size = max(each.length for each in poser.wings) if kind == "fly" else body.length
    speed, briskest = _pace(body, poser, angles_of(beat, PHASES), wish.pace)
    trim, density = Trim(beat, beat, beat, beat, speed, briskest), WATER_DENSITY
    heaviness = wish.gravity * (kind == "fly")
    if kind == "fly":
        # Wings that hum work at their joints' limits, where an uneven trim ends up lopsided.
        trims = modes[[name in _TRIMMED and (MODES[name] > 0 or not hums) for name in names]]
        trimmer = Trimmer(body, poser.wings, trims, briskest, wish.gravity)
        trim = trimmer.trimmed(beat, beat + rows[1] - rows[0], rows[2] - rows[0], speed / briskest, wish.air, hums)
        density = trim.air * AIR_DENSITY
        modes *= np.reshape([STEERING.get(name, 1) for name in names], (-1, 1, 1))
    speed, frequency = trim.speed, trim.frequency
    none = np.zeros((2, *beat.shape))  # for LOAD, and for the tempo
    slowing = trim.hover - trim.beat, trim.halfway - (trim.beat + trim.hover) / 2
    shapes = np.concatenate([[trim.beat, *slowing, trim.low - trim.hover], none, modes[moving]])

    angles, hovering = angles_of(trim.beat, PHASES), Beating(body, briskest)
    loads = [Beating(body, frequency).torques(angles, each, density, heaviness) for each in slipping(speed)]
    if kind == "fly":
        loads.append(hovering.torques(angles_of(trim.hover, PHASES), np.zeros(3), density, heaviness))
    torques: Array = loads[0] * float(kind != "slither")  # the ground guides each part of a snake, and takes the load
    gains = strengthening(body, torques if kind == "slither" else np.concatenate(loads))
    torques -= stance_torques(creature) * heaviness  # a flier's muscles hold its stance already
    shapes[LOAD] = harmonics_of(np.clip(torques / np.maximum(joint_strengths(body, gains), 1e-30), -1, 1))
    banking = math.tan(STEEPEST_BANK) * EARTH_GRAVITY * wish.gravity
    turning = banking / speed if kind == "fly" else speed / (TURNING_CIRCLE * size)
    stroke = Stroke(
        shapes,
        np.array([0, *(list(MODES).index(name) for name, moves in zip(names, moving, strict=True) if moves)]),
        gains,
        KINDS.index(kind),
        speed / units.speed,
        frequency * units.time,
        size / units.length,
        CRUISING.get(kind, 0.4) * size / units.length,
        turning * units.time / math.tau,
        briskest / frequency,
        trim.air,
        gravity=wish.gravity,
    )
    return Plan(_afloat(body, stroke) if kind == "paddle" else stroke, trim.needed_air)


def _tip_travel(body: Physique, kind: str, angles: Array) -> float:
    """From one end of a beat to the other: of its tail, or of a wing."""
    creature, (last, tip) = body.creature, body.tip(kind)
    places = pose_creature(creature, angles).place(creature, [last], [tip])
    return float(np.linalg.norm(places - places[:, 0], axis=2).max())


def _pace(body: Physique, poser: _Poser, angles: Array, pace: float) -> tuple[float, float]:
    """Its speed and its frequency; a flier's at its briskest."""
    creature, kind, scale = body.creature, poser.kind, pace * math.sqrt(EARTH_GRAVITY * body.length)
    if kind == "slither":
        return SLITHERING * scale, SLITHERING * scale * SNAKE_WAVES / (SNAKE_SLIP * body.length)
    if kind == "paddle":
        return PADDLING * pace * Units.of(creature).speed, PADDLE_BEATS * pace / creature.time_scale
    stride = max(_tip_travel(body, kind, angles), 0.05 * body.length) / wings.STROUHAL
    fastest = FASTEST_BEAT / creature.time_scale
    if kind != "fly":
        stride = stride if kind == "wings" else FISH_SLIP * body.length / FISH_WAVES
        return SWIMMING * scale, min(SWIMMING * scale / stride, fastest)
    longest = max(poser.wings, key=lambda each: each.length)
    spreads = np.array([body.hulls[each].half_size[0] ** 2 / 5 for each in longest.bodies])
    inertia = creature.masses[longest.bodies] @ ((longest.outer * longest.length) ** 2 + spreads)
    torque = FLAPPING_TORQUE * creature.mass * EARTH_GRAVITY * longest.length
    frequency = min(pace * math.sqrt(torque / (inertia * wings.BIRD.root)) / math.tau, fastest)
    return frequency * stride, frequency


def _afloat(body: Physique, stroke: Stroke) -> Stroke:
    """With water deep enough for its legs, and just over its back when it has risen by its `height`."""
    creature = body.creature
    back = max(body.skin(each)[:, 2].max() for each in body.spine if creature.bodies[each].role == "trunk" or not each)
    return replace(stroke, height=0.5, surface=0.5 + back / creature.length_scale)


def _borrowed(creature: Creature, clip: Clip, planned: Array) -> Array:
    """The clip's own beat, in step with the planned one, which its modes were made for."""
    angles = np.array(clip.angles)[: len(clip.angles) - clip.cycle]
    power = (abs(np.fft.rfft(angles, axis=0)[1:]) ** 2) @ np.linalg.norm(planned[:, 1:], axis=1)
    if len(angles) < 4 or power.max() < 1e-3 * len(angles) ** 2:
        raise ThewError(f'"{clip.name}" has no beat to take a manner from')
    own = harmonics_of(angles, 1 + int(power.argmax()))
    shifted = (harmonics_of(angles_of(own, PHASES + shift)) for shift in np.arange(48) / 48)
    return max(shifted, key=lambda each: float((each * planned)[:, 1:].sum()))
