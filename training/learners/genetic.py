"""A genetic algorithm: the best few go on unchanged beside the champion, and the rest are mutated copies of them."""

from typing import Any

import numpy as np

from ...solver.mechanics.posing import Array
from ..networks.mlp import Perceptron
from ..networks.network import Network
from .genes import Genes
from .settings import EvolutionSettings

SURVIVING = 1 / 16
BOLDNESS = 0.3, 1.5  # each copy's mutation is `mutation` times something between these


class Genetic:
    holds_challenges = True

    def __init__(self, genes: Genes, rng: np.random.Generator) -> None:
        self._genes, self._survivors = genes, genes.first(rng)[None]

    def members(self, champion: Network, settings: EvolutionSettings, rng: np.random.Generator) -> list[Perceptron]:
        parents = np.vstack([self._survivors[: _room(settings)], self._genes.of(champion)])
        copies = settings.population - len(parents)
        sizes = settings.mutation * np.exp(rng.uniform(np.log(BOLDNESS[0]), np.log(BOLDNESS[1]), (copies, 1)))
        children = parents[np.arange(copies) % len(parents)] + self._genes.noise(copies, rng) * sizes.astype("f4")
        self._rows = np.vstack([parents, children])
        return self._genes.networks(self._rows)

    def select(self, scores: Array, settings: EvolutionSettings, rng: np.random.Generator) -> dict[str, float]:
        self._survivors = self._rows[np.argsort(-scores, kind="stable")[: _room(settings)]]
        return {}

    def favourite(self) -> Perceptron:
        return self._genes.networks(self._survivors[:1])[0]

    def adopt(self, network: Network) -> None:
        self._survivors = self._genes.of(network)[None]

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {}, {"survivors": self._survivors}

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._survivors = arrays["survivors"].astype(np.float32).reshape(-1, self._genes.count)


def _room(settings: EvolutionSettings) -> int:
    return max(round(settings.population * SURVIVING), 2)
