"""A policy at work, as a diagram: senses, hidden units, actions and muscles. NumPy only.

A whole network is a grey smear, so each column holds the units that weigh most.
"""

from dataclasses import dataclass

import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics.muscle_paths import muscle_geometry
from ....solver.mechanics.posing import Array
from ....training.live.messages import Message

ROWS = 18
LINKS = 45  # into each column


@dataclass(frozen=True)
class Column:
    title: str
    names: list[str]
    values: Array  # -1 to 1
    links: list[tuple[int, int, int, float]]  # from a column and a row there, to a row here: a signal from -1 to 1


class Diagram:
    def __init__(self, about: Message, creature: Creature) -> None:
        self.about = about
        titles, sizes = (list(each) for each in zip(*about["columns"], strict=True))
        self.units = sum(sizes)
        actions = [name.partition("/")[2] or name for name in about["actions"]]
        names = [*map(_plain, about["senses"]), *[""] * (self.units - sizes[0] - sizes[-1]), *actions]
        links = [about.arrays[name] for name in ("sources", "targets", "weights")]
        if about["control"] == "reflex":
            titles, sizes = [*titles, "Muscles"], [*sizes, len(creature.muscles)]
            names += [muscle.name for muscle in creature.muscles]
            links = [
                np.r_[a, b] for a, b in zip(links, _reflexes(creature, about["axes"], actions, self.units), strict=True)
            ]
        sources, targets, weights = links
        given, taken = (np.bincount(ends, weights**2, sum(sizes)) for ends in (sources, targets))
        weighs, firsts = np.where(given > 0, given, 1e-6 * taken), np.cumsum([0, *sizes])
        shown = [
            first + np.sort(np.argsort(weighs[first : first + size])[-ROWS:])
            for first, size in zip(firsts, sizes, strict=False)
        ]
        self._columns = [(title, [names[u] for u in units], units) for title, units in zip(titles, shown, strict=True)]
        self._places = {int(u): (column, row) for column, units in enumerate(shown) for row, u in enumerate(units)}
        # For each column, the links into it from each column that feeds it. A memory's would else be drowned out.
        starts = [np.isin(sources, units) for units in shown]
        masks = [[start & np.isin(targets, units) for start in starts] for units in shown]
        self._bundles = [[[each[mask] for each in links] for mask in own if mask.any()] for own in masks]

    def columns(self, units: Array, activations: Array) -> list[Column]:
        shown, columns = np.r_[np.tanh(units), activations], []
        for (title, names, own), bundles in zip(self._columns, self._bundles, strict=True):
            links = []
            for sources, targets, weights in bundles:
                signals = weights * units[sources]
                signals /= max(abs(signals).max(), 1e-9)
                strongest = (i for i in np.argsort(abs(signals))[-LINKS // len(bundles) :] if signals[i])
                links += [
                    (*self._places[sources[i]], self._places[targets[i]][1], float(signals[i])) for i in strongest
                ]
            columns.append(Column(title, names, shown[own], links))
        return columns


def _plain(sense: str) -> str:
    kind, _, part = sense.partition("/")
    return kind.replace("_", " ") + f": {part}" * bool(part)


def _reflexes(creature: Creature, axes: list[str], actions: list[str], units: int) -> tuple[Array, Array, Array]:
    """As links from the actions: the reflex excites a muscle as far as a joint's target lies the way that it pulls."""
    moved = np.array(axes)[:, None] == np.array(actions)  # a grip moves no joint
    levers = (muscle_geometry(creature)[1] @ moved) * np.array([[muscle.max_force] for muscle in creature.muscles])
    levers /= np.maximum(abs(levers).max(0), 1e-12)
    muscles, columns = np.nonzero(levers)
    return units - len(actions) + columns, units + muscles, levers[muscles, columns]
