"""Keeps every sense near zero mean and unit spread."""

from collections.abc import Mapping

import numpy as np

from ...solver.mechanics.posing import Array
from ..tasks.symmetry import Mirror

LEAST_SPREAD = 0.02  # a sense that never varied in training must not be magnified when it does
LARGEST_SENSE = 6.0
WILDEST_SENSE = 1e4  # before it is normalised
MEMORY = 2_000_000  # samples; early tumbling should not set the scale for good


def normalised(senses: Array, mean: Array, scale: Array, out: Array | None = None) -> Array:
    values = np.subtract(senses, mean, out=out)
    values *= scale
    # Unlike a clip, these two leave no NaN, which would spread from one creature to every weight.
    return np.asarray(np.fmin(np.fmax(values, -LARGEST_SENSE, out=values), LARGEST_SENSE, out=values))


class Normaliser:
    def __init__(self, size: int, mirror: Mirror | None) -> None:
        self.moments = np.stack([np.zeros(size), np.ones(size)])  # the mean, and the mean square
        self.counts = np.zeros(size)
        self._mirror = mirror

    @property
    def mean(self) -> Array:
        return np.asarray(self.moments[0], np.float32)

    @property
    def scale(self) -> Array:
        return np.asarray(
            1 / np.sqrt(np.maximum(self.moments[1] - self.moments[0] ** 2, 0) + LEAST_SPREAD**2), np.float32
        )

    def update(self, senses: Array) -> None:
        """`senses` is (samples, senses). A sample whose numbers went bad is left out."""
        if not abs(senses).max(initial=0) < WILDEST_SENSE:
            senses = senses[(abs(senses) < WILDEST_SENSE).all(1)]
        if not len(senses):
            return
        mean, square = senses.mean(0, float), np.square(senses).mean(0, float)
        if self._mirror:
            mean, square = (
                (mean + mean[self._mirror.order] * self._mirror.signs) / 2,
                (square + square[self._mirror.order]) / 2,
            )
        self.counts = np.minimum(self.counts + len(senses), MEMORY)
        self.moments += (np.stack([mean, square]) - self.moments) * (len(senses) / self.counts)

    def save(self) -> dict[str, Array]:
        return {"moments": self.moments, "counts": self.counts}

    def restore(self, arrays: Mapping[str, Array]) -> None:
        self.moments[...], self.counts[...] = arrays["moments"], arrays["counts"]

    def adopt(self, mean: Array, scale: Array, known: Array) -> None:
        """Take over another policy's figures for the senses that it had."""
        variance = np.maximum(scale.astype(float) ** -2 - LEAST_SPREAD**2, 0)
        self.moments[:, known], self.counts[known] = np.stack([mean, variance + mean**2])[:, known], MEMORY
