"""One step of many networks: perceptrons of one shape in lanes, and graphs of any shape one by one."""

import math

from ....solver.kernels.algebra import larger
from ....solver.kernels.compiling import kernel
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.tables import Constant, Directory, Record, Table, opener
from ....solver.kernels.target import WIDTH
from ....solver.mechanics.posing import Array


class Layer(Constant):
    inputs: int
    outputs: int


class NetworkNumber(Record):
    value: Lanes


class Perceptrons(Directory):
    layers: Table[Layer]
    weights: Table[NetworkNumber]  # layer by layer: its weights (outputs, inputs), then its biases
    units: Table[NetworkNumber]  # the senses, then each layer's values


_open = opener(Perceptrons)


@kernel
def run_perceptrons(addresses: Array, first_group: int, group_end: int) -> None:
    for group in range(first_group, group_end):
        tables, first_weight, first_unit = _open(addresses, group), 0, 0
        for index in range(len(tables.layers)):
            inputs, outputs = tables.layers[index].inputs, tables.layers[index].outputs
            first_bias = first_weight + inputs * outputs
            for unit in range(outputs):
                total, row = tables.weights[first_bias + unit].value, first_weight + unit * inputs
                for each in range(inputs):
                    total += tables.weights[row + each].value * tables.units[first_unit + each].value
                if index < len(tables.layers) - 1:
                    total = larger(total, 0.0)
                tables.units[first_unit + inputs + unit].value = total
            first_weight, first_unit = first_bias + outputs, first_unit + inputs


@kernel
def run_graphs(
    units: Array,
    first_group: int,
    group_end: int,
    senses: int,
    actions: Array,
    first_biases: Array,
    biases: Array,
    first_links: Array,
    sources: Array,
    weights: Array,
) -> None:
    """Creature i has graph i, counting round. Its row of `units` begins with its senses, and has room for the rest.

    The graphs' arrays are joined end to end. `first_biases` is for each graph, and `first_links` for each bias.
    """
    for creature in range(first_group * WIDTH, min(group_end * WIDTH, len(units))):
        graph = creature % (len(first_biases) - 1)
        first, first_action = first_biases[graph], first_biases[graph + 1] - actions.shape[1]
        for unit in range(first, first_biases[graph + 1]):
            total = biases[unit]
            for link in range(first_links[unit], first_links[unit + 1]):
                total += weights[link] * units[creature, sources[link]]
            if unit < first_action:
                units[creature, senses + unit - first] = math.tanh(total)
            else:
                actions[creature, unit - first_action] = total
