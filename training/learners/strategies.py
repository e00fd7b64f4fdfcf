"""Evolution strategies (Salimans et al., 2017): opposite pairs of mutations show Adam which way is up."""

from typing import Any

import numpy as np

from ...solver.mechanics.posing import Array
from ..networks.mlp import Perceptron
from ..networks.network import Network
from .genes import Genes
from .settings import EvolutionSettings

SPREAD = 2.0  # of a gene's mutation, for each unit of `mutation`
STRIDE = 0.25  # Adam's step, as a share of that spread
MOMENTA = np.array([[0.7], [0.99]])


class Strategies:
    holds_challenges = False

    def __init__(self, genes: Genes, rng: np.random.Generator) -> None:
        self._genes, self._centre = genes, genes.first(rng)
        self._moments, self._steps = np.zeros((2, genes.count)), 0  # of the gradient, and of its square

    def members(self, champion: Network, settings: EvolutionSettings, rng: np.random.Generator) -> list[Perceptron]:
        self._noise = self._genes.noise(settings.population // 2, rng)
        nudges = self._noise * np.float32(SPREAD * settings.mutation)
        odd_one = [self._centre] * (settings.population % 2)
        return self._genes.networks(np.vstack([self._centre + nudges, self._centre - nudges, *odd_one]))

    def select(self, scores: Array, settings: EvolutionSettings, rng: np.random.Generator) -> dict[str, float]:
        # By rank, so that one lucky or fallen member cannot decide the step. Equal scores get equal ranks.
        ranks, pairs = np.searchsorted(np.sort(scores), scores) / len(scores), len(self._noise)
        # Not a matrix product, whose rounding would depend on the number of threads.
        gradient = (self._noise * (ranks[:pairs] - ranks[pairs : 2 * pairs])[:, None]).sum(0) / pairs**0.5
        self._steps += 1
        self._moments += (np.stack([gradient, gradient**2]) - self._moments) * (1 - MOMENTA)
        mean, square = self._moments / (1 - MOMENTA**self._steps)
        step = STRIDE * SPREAD * settings.mutation * mean / (np.sqrt(square) + 1e-8)
        self._centre = self._centre + step.astype(np.float32)
        return {}

    def favourite(self) -> Perceptron:
        return self._genes.networks(self._centre[None])[0]

    def adopt(self, network: Network) -> None:
        self._centre = self._genes.of(network)

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {"steps": self._steps}, {"centre": self._centre, "gradient": self._moments}

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._centre[...], self._moments[...], self._steps = arrays["centre"], arrays["gradient"], int(header["steps"])
