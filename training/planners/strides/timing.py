"""When each foot is down, and how hard it presses. Lengths and times are in the solver's units."""

from dataclasses import dataclass

import numpy as np

from ....solver.mechanics.posing import Array

STRIDE, STRIDE_POWER = 2.3, 0.6  # animals of any size stride this far, times their speed to this power (Alexander 1976)
MARCHING_SPEED = 0.2  # below it strides shorten, but come no slower
DOUBLE_HUMP = 0.35  # in a brisk walk the load has two peaks: this much of a third harmonic (Alexander and Jayes 1980)
EARLY_PEAK = 0.22  # in a run the load rises faster than it falls: this much of a second harmonic
BRISK = 0.45


@dataclass(frozen=True)
class Timing:
    speed: float
    period: float
    footfalls: Array  # (legs,): when each lands, in strides
    duties: Array  # (legs,): the share of the stride that each is down
    lift: float = 1.0  # scales how high the feet swing
    crouch: float = 0.0  # by which the hips are lowered

    @property
    def stride(self) -> float:
        return self.speed * self.period

    @property
    def running(self) -> float:
        """0 where the legs vault, and 1 where they bounce."""
        return float(np.clip((0.57 - self.duties.mean()) / 0.14, 0, 1))

    @property
    def vigour(self) -> float:
        """Scales the movements that go with a long stride: 1 for a brisk walk's, or a longer one."""
        return min(self.stride / natural_stride(BRISK), 1.0)

    def phases(self, clock: Array) -> Array:
        """(frames, legs), in strides since each landed."""
        return np.asarray((clock[:, None] - self.footfalls) % 1)

    def stages(self, clock: Array) -> Array:
        """(frames, legs): from 0 to 1 on the ground, and on to 2 in the air."""
        phases = self.phases(clock)
        return np.where(phases < self.duties, phases / self.duties, 1 + (phases - self.duties) / (1 - self.duties))

    def loads(self, clock: Array) -> Array:
        """(frames, legs): what each bears, as a share of the mean of all. A leg that is down for less bears less."""
        down, hump = (
            np.pi * np.minimum(self.stages(clock), 1),
            DOUBLE_HUMP * (1 - self.running) * min(self.speed / BRISK, 1),
        )
        profile = np.sin(down) + EARLY_PEAK * self.running * np.sin(2 * down) + hump * np.sin(3 * down)
        return np.asarray(profile * np.pi / (2 * (1 + hump / 3) * self.duties.mean()))


def natural_stride(speed: float) -> float:
    return float(STRIDE * speed**STRIDE_POWER)


def natural_period(speed: float) -> float:
    return natural_stride(max(speed, MARCHING_SPEED)) / max(speed, MARCHING_SPEED)


def filtered(values: Array, gains: Array) -> Array:
    """Of a stride's frames, with each harmonic from the mean on multiplied by its gain, and the rest left out."""
    spectrum = np.fft.rfft(values, axis=0)[: len(gains)]
    return np.fft.irfft((spectrum.T * gains[: len(spectrum)]).T, len(values), axis=0)


def swaying(values: Array, lag: float = 0.0, harmonics: int = 2) -> Array:
    """The slow part of how they vary, `lag` strides later."""
    return filtered(values, np.r_[0, np.exp(-2j * np.pi * lag * np.arange(1, harmonics + 1))])
