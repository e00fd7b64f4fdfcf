"""A network at work on a batch of creatures, with whatever it remembers of each. NumPy only."""

import numpy as np

from ...solver.mechanics.posing import Array
from .network import Network
from .normaliser import normalised


class Actor:
    """`state` is (count, numbers). Acting replaces it and never changes it, so to go back, assign an earlier one."""

    def __init__(self, network: Network, mean: Array, scale: Array, count: int) -> None:
        self.network, self._mean, self._scale = network, mean, scale
        self.state: Array = np.zeros((count, network.state_size), np.float32)
        self._columns: list[Array] = []

    def act(self, senses: Array, fresh: Array | None = None) -> Array:
        """Its best guess, with no exploration noise. It first forgets the creatures for which `fresh` is not zero."""
        state = self.state
        if fresh is not None and state.size and fresh.any():
            state = np.where(fresh[:, None] != 0, np.float32(0), state)
        self._columns, self.state = self.network.run(normalised(senses, self._mean, self._scale), state)
        return self._columns[-1]

    def units(self) -> Array:
        """(count, units): each unit's value in the last act, numbered as in `network.wiring()`."""
        return np.hstack(self._columns)
