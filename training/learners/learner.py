"""What the trainer needs of a learner."""

from collections.abc import Callable
from typing import Any, Protocol

from ...solver.mechanics.posing import Array
from ..networks.network import Network
from ..networks.normaliser import Normaliser

Checker = Callable[[], None]  # long work calls it often, and it raises if that work is to be abandoned


def never() -> None:
    """The checker that abandons nothing."""


class Experience(Protocol):
    """Of one update, as (steps, creatures)."""

    @property
    def rewards(self) -> Array: ...
    @property
    def endings(self) -> Array: ...


class Learner(Protocol):
    normaliser: Normaliser
    updates: int
    patience: int  # how many times a task's usual samples it usually needs

    @property
    def samples(self) -> int: ...

    def improve(self, check: Checker = never) -> tuple[Experience, dict[str, float]]:
        """One update, and its figures for the metrics. If `check` raises, the learner is left as it was."""

    def network(self) -> Network:
        """The one that it would offer now."""

    def adopt(self, network: Network, head_start: float = 0.0) -> None:
        """Start from these weights, which fit its senses and actions, and are worth that share of a training."""

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """JSON and tensors: all that the next update depends on, apart from the environment and the normaliser."""

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None: ...
