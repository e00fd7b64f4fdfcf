"""A policy at work, as a diagram: senses, hidden units, joints and muscles. NumPy only.

A whole network is a grey smear, so each column holds the units that weigh most.
"""

from dataclasses import dataclass

import numpy as np

from ....solver.creature import Creature
from ....solver.muscle_paths import muscle_geometry
from ....solver.posing import Array
from ....training.live.messages import Message
from ....training.networks.normaliser import normalised
from ....training.tasks.sense_names import axis_names

ROWS = 18
LINKS = 45  # between two columns


@dataclass(frozen=True)
class Column:
    title: str
    names: list[str]
    values: Array  # -1 to 1
    links: list[tuple[int, int, float]]  # a row of the column before, one of this, and the signal from -1 to 1


class Network:
    def __init__(self, about: Message, creature: Creature) -> None:
        self.about, arrays = about, about.arrays
        self._layers = [(arrays[f"weight{i}"], arrays[f"bias{i}"]) for i in range(about["layers"])]
        joints = [name.partition("/")[2] for name in about["actions"]]
        axes = {name: index for index, name in enumerate(axis_names(creature))}
        forces = np.array([muscle.max_force for muscle in creature.muscles])
        # The reflex excites a muscle as far as a joint's target lies the way that it pulls.
        levers = muscle_geometry(creature)[1][:, [axes[name] for name in joints]] * forces[:, None]
        self._weights = [weight for weight, _ in self._layers] + [levers / np.maximum(abs(levers).max(0), 1e-12)]
        self._rows = [_largest(np.linalg.norm(weight, axis=0)) for weight in self._weights]
        self._rows.append(_largest(abs(levers[:, self._rows[-1]]).sum(1)))
        senses = [
            name.replace("/", ": ").replace("_", " ", name.partition("/")[0].count("_")) for name in about["senses"]
        ]
        hidden = [("Hidden", [""] * len(bias)) for _, bias in self._layers[:-1]]
        self._names = [("Senses", senses), *hidden, ("Joints", joints), ("Muscles", [m.name for m in creature.muscles])]

    def columns(self, senses: Array, activations: Array) -> list[Column]:
        values = [normalised(senses, self.about.arrays["mean"], self.about.arrays["scale"])]
        for index, (weight, bias) in enumerate(self._layers):
            total = weight @ values[-1] + bias
            values.append(np.maximum(total, 0) if index < len(self._layers) - 1 else total)
        columns = []
        for index, ((title, names), rows) in enumerate(zip(self._names, self._rows, strict=True)):
            links = []
            if index:
                before = self._rows[index - 1]
                signals = self._weights[index - 1][np.ix_(rows, before)] * values[index - 1][before]
                signals /= max(abs(signals).max(), 1e-9)
                strongest = np.unravel_index(np.argsort(abs(signals), axis=None)[-LINKS:], signals.shape)
                links = [
                    (int(a), int(b), float(signals[b, a])) for b, a in zip(*strongest, strict=True) if signals[b, a]
                ]
            shown = activations[rows] if index == len(values) else np.tanh(values[index][rows])
            columns.append(Column(title, [names[row] for row in rows], shown, links))
        return columns


def _largest(sizes: Array) -> Array:
    return np.sort(np.argsort(sizes)[-ROWS:])
