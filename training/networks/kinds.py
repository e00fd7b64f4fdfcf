"""Networks from their stored arrays. NumPy only."""

from collections.abc import Callable, Mapping

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from .graph import Graph
from .mamba import Mamba
from .mlp import Perceptron
from .network import Network

_READERS: dict[str, Callable[[Mapping[str, Array], int, int], Network]] = {
    Perceptron.kind: Perceptron.from_arrays,
    Mamba.kind: Mamba.from_arrays,
    Graph.kind: Graph.from_arrays,
}


def network_from(kind: str, arrays: Mapping[str, Array], senses: int, actions: int) -> Network:
    """Checks every size and index, so the arrays may come from anywhere."""
    if kind not in _READERS:
        raise ThewError(f"this Thew cannot play a network of the kind {kind[:40]!r}")
    try:
        return _READERS[kind](arrays, senses, actions)
    except KeyError as missing:
        raise ThewError(f"it is damaged: it lacks {missing}") from None
