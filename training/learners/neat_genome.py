"""NEAT's genome: neat-python's, with leaner genes, and its ways to a `Graph` and back.

Its keys are neat-python's: senses count down from -1, actions up from 0, and hidden units come after those.
Where left and right are tied, a genome describes one side, and each of its units and links is expressed twice.
"""

from collections import defaultdict
from copy import copy
from graphlib import TopologicalSorter
from typing import Any, ClassVar

import numpy as np
from neat.attributes import FloatAttribute
from neat.genes import BaseGene
from neat.genome import DefaultGenome

from ..networks.graph import Graph
from .shape import Shape


class UnitGene(BaseGene):
    """Only a bias: the others that neat-python offers would never change, and breeding would spend its time on them."""

    _gene_attributes: ClassVar = [FloatAttribute("bias")]

    def distance(self, other: "UnitGene", config: Any) -> float:
        return float(abs(self.bias - other.bias) * config.compatibility_weight_coefficient)


class Genome(DefaultGenome):
    def configure_crossover(self, first: "Genome", second: "Genome", config: Any) -> None:
        # A child has the links of one parent, so it has no loops; looking for them takes longer than all the rest.
        unchecked = copy(config)
        unchecked.feed_forward = False
        super().configure_crossover(first, second, unchecked)


def expressed(genome: Genome, shape: Shape) -> Graph:
    """Hidden units that reach no action are left out."""
    links = [(*key, gene.weight) for key, gene in genome.connections.items() if gene.enabled]
    hidden = _useful_hidden_units(links, shape.actions)
    sides = 2 if shape.mirrors else 1
    first_action = shape.senses + sides * len(hidden)
    places = {key: shape.senses + sides * index for index, key in enumerate(hidden)}
    places |= {key: first_action + key for key in range(shape.actions)}
    biases = np.zeros(first_action + shape.actions)
    biases[list(places.values())] = [genome.nodes[key].bias for key in places]
    rows = np.reshape([(places.get(a, -1 - a), places[b], weight) for a, b, weight in links if b in places], (-1, 3))
    sources, targets, weights = rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2]
    if shape.mirrors:
        twins, signs = _twins(shape, len(hidden) * 2)
        biases += biases[twins] * signs
        weights = np.concatenate([weights, weights * signs[sources] * signs[targets]])
        sources, targets = np.concatenate([sources, twins[sources]]), np.concatenate([targets, twins[targets]])
    return Graph.of(shape.senses, shape.actions, biases[shape.senses :], sources, targets, weights)


def genes_of(graph: Graph, shape: Shape) -> tuple[dict[int, float], dict[tuple[int, int], float]]:
    """The biases and the weights, by key, of a genome that is expressed as this graph, or as its symmetric part."""
    first_action = graph.senses + graph.hidden
    keys = np.r_[-1 - np.arange(graph.senses), graph.actions + np.arange(graph.hidden), : graph.actions].tolist()
    biases, sources, targets = np.r_[np.zeros(graph.senses), graph.biases], graph.sources, graph.targets
    weights, units = graph.weights.astype(float), np.arange(graph.senses, len(keys))
    if shape.mirrors:
        twins, signs = _twins(shape, graph.hidden)
        hidden = biases[graph.senses : first_action]
        paired = np.array_equal(hidden[::2], hidden[1::2])
        biases[first_action:] /= 2
        weights[targets >= first_action] /= 2
        # Each link that has a twin is turned to the same side as it, and so the two become one gene.
        on_hidden = np.where(targets < first_action, targets, sources)
        direct = on_hidden < graph.senses
        turned = np.where(direct, twins[sources] * len(keys) + twins[targets] < sources * len(keys) + targets, False)
        if paired:
            weights[targets < first_action] /= 2
            turned |= ~direct & (twins[on_hidden] < on_hidden)
            units = units[(units >= first_action) | (twins[units] > units)]
        weights *= np.where(turned, signs[sources] * signs[targets], 1)
        sources, targets = np.where(turned, twins[sources], sources), np.where(turned, twins[targets], targets)
    links: dict[tuple[int, int], float] = defaultdict(float)
    for source, target, weight in zip(sources, targets, weights.tolist(), strict=True):
        links[keys[source], keys[target]] += weight
    return {keys[unit]: float(biases[unit]) for unit in units}, links


def _useful_hidden_units(links: list[tuple[int, int, float]], actions: int) -> list[int]:
    """Each after those that feed it."""
    feeders, waiting, useful = defaultdict[int, list[int]](list), list[int](), dict[int, list[int]]()
    for source, target, _ in links:
        if source >= actions:
            (waiting if target < actions else feeders[target]).append(source)
    while waiting:
        if (unit := waiting.pop()) not in useful:
            useful[unit] = feeders[unit]
            waiting += feeders[unit]
    return list(TopologicalSorter(useful).static_order())


def _twins(shape: Shape, hidden: int) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's mirror image and its sign, in a graph whose hidden units lie beside their twins."""
    assert shape.mirrors
    given, made = shape.mirrors
    twins = np.concatenate([given.order, shape.senses + (np.arange(hidden) ^ 1), shape.senses + hidden + made.order])
    return twins, np.concatenate([given.signs, np.ones(hidden), made.signs])
