"""A network of any shape without loops, as NEAT grows them. NumPy only."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from .network import Column, Wiring

MOST_UNITS = 4096


@dataclass(frozen=True)
class Graph:
    """Units are numbered: senses, hidden units (tanh), actions (linear).

    Links are in order of their targets, and come from senses or from hidden units before their target.
    """

    senses: int
    actions: int
    biases: Array  # (hidden units + actions,)
    sources: Array  # (links,)
    targets: Array
    weights: Array

    kind: ClassVar[str] = "graph"
    state_size: ClassVar[int] = 0

    @classmethod
    def of(cls, senses: int, actions: int, biases: Array, sources: Array, targets: Array, weights: Array) -> "Graph":
        """From links in any order."""
        order = np.argsort(targets, kind="stable")
        ends = sources[order].astype(np.int32), targets[order].astype(np.int32)
        return cls(senses, actions, biases.astype(np.float32), *ends, weights[order].astype(np.float32))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], senses: int, actions: int) -> "Graph":
        biases, sources, targets, weights = (arrays[f"graph.{name}"] for name in _STORED)
        units = senses + biases.size
        if not (
            biases.ndim == weights.ndim == 1
            and sources.shape == targets.shape == weights.shape
            and biases.dtype == weights.dtype == np.float32
            and sources.dtype == targets.dtype == np.int32
            and senses + actions <= units <= MOST_UNITS
            and ((sources >= 0) & (sources < np.minimum(targets, units - actions))).all()
            and ((targets >= senses) & (targets < units)).all()
            and (np.diff(targets) >= 0).all()
        ):
            raise ThewError("its links do not fit its senses and actions")
        return cls(senses, actions, biases, sources, targets, weights)

    @property
    def hidden(self) -> int:
        return len(self.biases) - self.actions

    def run(self, senses: Array, state: Array) -> tuple[list[Array], Array]:
        first_action = self.senses + self.hidden
        units = np.empty((len(senses), first_action + self.actions), np.float32)
        units[:, : self.senses] = senses
        for first, end, weight in self._stages:
            totals = units[:, :first] @ weight.T + self.biases[first - self.senses : end - self.senses]
            units[:, first:end] = np.tanh(totals) if first < first_action else totals
        return [each for each in np.split(units, [self.senses, first_action], 1) if each.shape[1]], state

    def wiring(self) -> Wiring:
        hidden = [Column("Hidden", self.hidden, "tanh")] if self.hidden else []
        columns = Column("Senses", self.senses, "sense"), *hidden, Column("Actions", self.actions, "action")
        return Wiring(columns, self.sources, self.targets, self.weights)

    def arrays(self) -> dict[str, Array]:
        return {f"graph.{name}": getattr(self, name) for name in _STORED}

    @cached_property
    def _stages(self) -> list[tuple[int, int, Array]]:
        """Runs of units that do not feed each other, each with its weights from all the units before it."""
        first_action, units = self.senses + self.hidden, self.senses + len(self.biases)
        weights, latest_source = np.zeros((units, units), np.float32), np.zeros(units, int)
        np.add.at(weights, (self.targets, self.sources), self.weights)
        np.maximum.at(latest_source, self.targets, self.sources)
        firsts = [self.senses]
        for unit in range(self.senses + 1, first_action + 1):
            if unit == first_action or latest_source[unit] >= firsts[-1]:
                firsts.append(unit)
        return [(first, end, weights[first:end, :first]) for first, end in pairwise([*firsts, units])]


_STORED = ("biases", "sources", "targets", "weights")
