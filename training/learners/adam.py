"""Adam (Kingma and Ba, 2015), with the gradient's length capped."""

import numpy as np

from ...solver.mechanics.posing import Array

DECAYS = 0.9, 0.999
LONGEST_GRADIENT = 1.0


class Adam:
    def __init__(self, size: int, rate: float) -> None:
        self.rate, self.steps = rate, 0
        self.mean, self.square = np.zeros((2, size), np.float32)

    def change(self, gradient: Array) -> Array:
        """What to add to the weights. Nothing, for a gradient whose numbers went bad."""
        if not np.isfinite(length := float(np.sqrt(np.square(gradient).sum()))):
            return np.zeros_like(gradient)
        gradient, self.steps = gradient * (LONGEST_GRADIENT / max(length, LONGEST_GRADIENT)), self.steps + 1
        self.mean += (gradient - self.mean) * (1 - DECAYS[0])
        self.square += (np.square(gradient) - self.square) * (1 - DECAYS[1])
        first, second = (1 - decay**self.steps for decay in DECAYS)
        return np.asarray(self.mean * (-self.rate / first) / (np.sqrt(self.square * (1 / second)) + 1e-8))
