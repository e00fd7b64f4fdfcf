"""What every network offers once it is trained. NumPy only."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

import numpy as np

from ...solver.mechanics.posing import Array


@dataclass(frozen=True)
class Column:
    title: str
    size: int
    activation: Literal["sense", "relu", "tanh", "memory", "action"]


@dataclass(frozen=True)
class Wiring:
    """Units are numbered through the columns, senses first and actions last. A link may skip columns."""

    columns: tuple[Column, ...]
    sources: Array  # (links,)
    targets: Array
    weights: Array

    def units_of(self, column: int) -> slice:
        sizes = [each.size for each in self.columns]
        first = sum(sizes[:column])
        return slice(first, first + sizes[column])


class Network(Protocol):
    kind: ClassVar[str]

    @property
    def state_size(self) -> int:
        """How many numbers it remembers from step to step. They are zero when an episode begins."""

    def run(self, senses: Array, state: Array) -> tuple[list[Array], Array]:
        """From normalised senses (count, senses) and the state: the values in each column, and the next state."""

    def wiring(self) -> Wiring: ...

    def arrays(self) -> dict[str, Array]:
        """All that `kinds.network_from` needs to make it again."""


def dense_wiring(columns: list[Column], blocks: list[tuple[int, int, Array]]) -> Wiring:
    """Each block is a source column, a target column, and the weights (targets, sources) between them."""
    firsts = np.cumsum([0, *(each.size for each in columns)])
    links = []
    for source, target, weight in blocks:
        targets, sources = np.indices(weight.shape).reshape(2, -1)
        links.append((sources + firsts[source], targets + firsts[target], weight.ravel()))
    sources, targets, weights = (np.concatenate(each) for each in zip(*links, strict=True))
    return Wiring(tuple(columns), sources, targets, weights)
