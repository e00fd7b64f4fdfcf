"""A planned stroke, as a controller keeps it. Solver's units."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

import numpy as np

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.fluid import AIR_DENSITY, DEEP, DRY, WATER_DENSITY, Fluid, Scales
from ....solver.mechanics.posing import Array

# A policy stores its kind and its modes by their places here, so new ones go at the end.
KINDS = ("side", "vertical", "wings", "paddle", "slither", "fly")
SWIMS = KINDS[:4]
# What a policy can change in the stroke, each with the sign that a mirror gives it.
MODES = {
    "tempo": 1,
    **dict.fromkeys(("amplitude", "feather", "incidence", "sweep", "dihedral", "tilt"), 1),
    **dict.fromkeys(("uneven amplitude", "uneven feather", "uneven incidence", "uneven tilt"), -1),
    **dict.fromkeys(("bend", "look"), -1),
    **dict.fromkeys(("arch", "nod", "lag", "crouch", "reach"), 1),
}
BEAT, SLOW, HALFWAY, LOW, LOAD, FIRST_MODE = range(6)  # rows of `Stroke.shapes`
HARMONICS = 3
PHASES = np.arange(12) / 12  # at which a stroke is posed
REARING = 0.7  # radians by which a flier's trunk rises as it hovers
BUOYANT = 1.1  # times water's density, round a body that paddles: it has air in its lungs


@dataclass(frozen=True)
class Stroke:
    # (rows, joint angles, 1 + 2 HARMONICS): a mean, cosines and sines. BEAT is the stroke at its usual speed. SLOW is
    # added as it hovers, HALFWAY between the two, and LOW as it nears the ground. LOAD is the share of each joint's
    # strength that it takes. Then what a unit of each mode adds.
    shapes: Array
    modes: Array  # indices into MODES
    strength: Array  # (muscles,): times their own, which were sized for land
    kind: float  # an index into KINDS
    speed: float
    frequency: float
    size: float  # its length, or of a flier one wing's
    height: float  # that it cruises at, over where it stands
    turning: float  # turns in a unit of time, at most
    hurry: float = 1.0  # times its frequency, as it hovers
    air: float = 1.0  # times the Earth's
    surface: float = 0.0  # the level of the water that it paddles in
    gravity: float = 1.0  # times the Earth's

    @property
    def name(self) -> str:
        return KINDS[int(self.kind)]

    @property
    def mode_names(self) -> list[str]:
        return [list(MODES)[int(each)] for each in self.modes]

    @property
    def alternates(self) -> bool:
        """Its mirror image is itself half a beat later."""
        return self.name in ("side", "paddle", "slither")

    def medium(self, creature: Creature) -> tuple[Fluid | None, Scales | None]:
        if self.name == "slither":
            return None, Scales()
        if self.name == "paddle":
            return Fluid(self.surface * creature.length_scale, water_density=BUOYANT * WATER_DENSITY), None
        return Fluid(DRY if self.name == "fly" else DEEP, air_density=self.air * AIR_DENSITY), None

    def arrays(self) -> dict[str, Array]:
        return {name: np.atleast_1d(np.asarray(values, float)) for name, values in vars(self).items()}

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> "Stroke":
        shapes, modes, strength, *numbers = (arrays[each.name] for each in fields(cls))
        if any(each.shape != (1,) for each in numbers):
            raise ThewError("its stroke is damaged")
        return cls(shapes, modes, strength, *(float(each[0]) for each in numbers))

    def check(self, creature: Creature) -> None:
        """For one read from a file: kernels index by these sizes."""
        if not (
            self.modes.ndim == 1
            and self.modes[:1].tolist() == [0]
            and np.isin(self.modes, np.arange(len(MODES))).all()
            and self.shapes.shape == (FIRST_MODE + len(self.modes), len(creature.axes), 1 + 2 * HARMONICS)
            and self.strength.shape == (len(creature.muscles),)
            and self.kind in range(len(KINDS))
            and min(self.speed, self.frequency, self.size, self.gravity) > 0
        ):
            raise ThewError("its stroke does not fit its creature")


def harmonics_of(angles: Array, beats: int = 1) -> Array:
    """From (..., frames, joint angles), evenly spread over so many beats, to a row of `Stroke.shapes`."""
    spectrum = np.fft.rfft(angles, axis=-2).swapaxes(-1, -2) / angles.shape[-2]
    waves = np.zeros((*spectrum.shape[:-1], HARMONICS), complex)
    found = spectrum[..., beats::beats][..., :HARMONICS]
    waves[..., : found.shape[-1]] = 2 * found
    return np.concatenate([spectrum[..., :1].real, waves.real, -waves.imag], axis=-1)


def angles_of(shape: Array, phases: Array) -> Array:
    """(phases, joint angles)"""
    turns = 2 * np.pi * np.outer(phases, np.arange(1, HARMONICS + 1))
    return np.asarray(np.c_[np.ones(len(phases)), np.cos(turns), np.sin(turns)] @ shape.T)
