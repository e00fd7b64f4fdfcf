"""NEAT (Stanley and Miikkulainen, 2002), bred by neat-python. Its state is kept as plain arrays, never pickled."""

import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from neat import DefaultConnectionGene, DefaultReproduction, DefaultSpeciesSet, DefaultStagnation
from neat.genome import DefaultGenomeConfig
from neat.reporting import ReporterSet
from neat.species import Species

from ...solver.mechanics.posing import Array
from ..networks.graph import Graph
from ..networks.network import Network
from .neat_genome import Genome, UnitGene, expressed, genes_of
from .settings import EvolutionSettings
from .shape import Shape

FIRST_LINKS = 40
MEMBERS_IN_A_SPECIES = 40  # the threshold between species is steered to keep about this,
SPECIES = 2, 8  # within these; every genome is compared with every species
WEIGHT_SPREAD = 0.35  # of a gene's mutation, for each unit of `mutation`
GROWTH = {"conn_add_prob": 0.9, "conn_delete_prob": 0.3, "node_add_prob": 0.03, "node_delete_prob": 0.02}
MUTATING = 0.5  # the share of a child's genes
SURVIVING = 0.2
PATIENCE = 40  # generations that a species may go without a new best


class _Reproduction(DefaultReproduction):
    @staticmethod
    def compute_spawn(fitnesses: list[float], sizes: list[int], population: int, least: int) -> list[int]:
        """Exactly `population` in all, which neat-python's own can miss by more than it can mend."""
        wanted = np.array(DefaultReproduction.compute_spawn(fitnesses, sizes, population, least), float)
        bounds = np.round(np.cumsum(wanted) / wanted.sum() * (population - least * len(sizes)))
        return [least + int(each) for each in np.diff(bounds, prepend=0)]


class Neat:
    holds_challenges = True

    def __init__(self, shape: Shape, settings: EvolutionSettings, rng: np.random.Generator) -> None:
        self._shape, silent = shape, ReporterSet()
        self._config = SimpleNamespace(genome_type=Genome, genome_config=_genome_config(shape))
        patience = {"species_fitness_func": "mean", "max_stagnation": PATIENCE, "species_elitism": 2}
        selection = {"elitism": 1, "survival_threshold": SURVIVING, "min_species_size": 1}
        stagnation = DefaultStagnation(DefaultStagnation.parse_config(patience), silent)
        self._reproduction = _Reproduction(DefaultReproduction.parse_config(selection), silent, stagnation)
        self._species = DefaultSpeciesSet(DefaultSpeciesSet.parse_config({"compatibility_threshold": 2.5}), silent)
        self._config.genome_config.innovation_tracker = self._reproduction.innovation_tracker
        self._generation, self._genomes = 0, dict[int, Genome]()
        pairs = rng.permutation(shape.senses * shape.actions)[:FIRST_LINKS].tolist()
        links = {(-1 - pair // shape.actions, pair % shape.actions): 0.0 for pair in pairs}
        self._found(dict.fromkeys(range(shape.actions), 0.0), links)

    def _found(self, biases: Mapping[int, float], weights: Mapping[tuple[int, int], float]) -> None:
        """Start from one genome. The first selection breeds a population from it."""
        links = [(*key, number, weight, True) for number, (key, weight) in enumerate(weights.items(), 1)]
        self._genomes, self._species.species = {0: _genome(0, biases.items(), links)}, {}
        self._reproduction.innovation_tracker.global_counter = len(links)
        self._species.speciate(self._config, self._genomes, 0)

    def members(self, champion: Network, settings: EvolutionSettings, rng: np.random.Generator) -> list[Graph]:
        """A change of population takes a generation to breed; meanwhile some run twice, or not at all."""
        graphs = [expressed(genome, self._shape) for genome in self._genomes.values()]
        return [graphs[index % len(graphs)] for index in range(settings.population)]

    def select(self, scores: Array, settings: EvolutionSettings, rng: np.random.Generator) -> dict[str, float]:
        genomes, species, config = list(self._genomes.values()), self._species, self._config
        for index, genome in enumerate(genomes):
            genome.fitness = float(scores[index] if index < len(scores) else scores.min())
        units, links = genomes[int(scores.argmax()) % len(genomes)].size()
        figures = {"species": len(species.species), "hidden_units": units - self._shape.actions, "links": links}

        ranked = sorted(species.species.values(), key=lambda each: -max(each.get_fitnesses()))
        species.species = {each.key: each for each in ranked[: settings.population // 4]}  # each needs room to breed
        crowded = len(ranked) > np.clip(settings.population / MEMBERS_IN_A_SPECIES, *SPECIES)
        species.species_set_config.compatibility_threshold *= 1.05 if crowded else 0.98
        for name in ("weight_init_stdev", "weight_mutate_power", "bias_mutate_power"):
            setattr(config.genome_config, name, WEIGHT_SPREAD * settings.mutation)
        self._continue_numbering()
        with _seeded(rng):
            self._genomes = self._reproduction.reproduce(config, species, settings.population, self._generation)
        self._generation += 1
        species.speciate(config, self._genomes, self._generation)
        self._reproduction.ancestors.clear()  # these two would grow without end
        for each in species.species.values():
            each.fitness_history = [max(each.fitness_history, default=0.0)]
        return figures

    def _continue_numbering(self) -> None:
        """From the keys that are in use, so that no counter has to be stored."""
        self._reproduction.genome_indexer = count(max(self._genomes) + 1)
        self._species.indexer = count(max(self._species.species) + 1)
        self._config.genome_config.node_indexer = count(max(max(each.nodes) for each in self._genomes.values()) + 1)

    def favourite(self) -> Graph:
        return expressed(next(iter(self._genomes.values())), self._shape)

    def adopt(self, network: Network) -> None:
        assert isinstance(network, Graph)
        self._found(*genes_of(network, self._shape))

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        genomes = self._genomes.items()
        units = [(key, unit, gene.bias) for key, genome in genomes for unit, gene in genome.nodes.items()]
        links = [
            (key, *gene.key, gene.innovation, gene.weight, gene.enabled)
            for key, genome in genomes
            for gene in genome.connections.values()
        ]
        header = {
            "generation": self._generation,
            "innovations": self._reproduction.innovation_tracker.global_counter,
            "threshold": self._species.species_set_config.compatibility_threshold,
            "species": [
                [each.key, each.last_improved, each.fitness_history, each.representative.key, list(each.members)]
                for each in self._species.species.values()
            ],
        }
        return header, {"units": np.array(units, float), "links": np.array(links, float).reshape(-1, 6)}

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        rows: dict[int, tuple[list[Any], list[Any]]] = {}
        for key, *row in arrays["units"].tolist():
            rows.setdefault(int(key), ([], []))[0].append(row)
        for key, *row in arrays["links"].tolist():
            rows[int(key)][1].append(row)
        self._genomes = {key: _genome(key, *each) for key, each in rows.items()}
        for genome in self._genomes.values():
            _require_sound(genome, self._shape)
        self._generation = int(header["generation"])
        self._reproduction.innovation_tracker.global_counter = int(header["innovations"])
        self._species.species_set_config.compatibility_threshold = float(header["threshold"])
        self._species.species = {}
        for key, last_improved, history, representative, members in header["species"]:
            each = self._species.species[int(key)] = Species(int(key), int(last_improved))
            each.update(self._genomes[representative], {member: self._genomes[member] for member in members})
            each.fitness_history = [float(score) for score in history]
        self._continue_numbering()


def _genome(key: int, units: Any, links: Any) -> Genome:
    """From rows of (key, bias) and of (source, target, innovation, weight, enabled)."""
    genome = Genome(key)
    for unit, bias in units:
        gene = genome.nodes[int(unit)] = UnitGene(int(unit))
        gene.bias = bias
    for source, target, innovation, weight, enabled in links:
        link = DefaultConnectionGene((int(source), int(target)), int(innovation))
        link.weight, link.enabled, genome.connections[link.key] = weight, bool(enabled), link
    return genome


def _require_sound(genome: Genome, shape: Shape) -> None:
    """The kernel does not check what it is given."""
    hidden = {key for key in genome.nodes if key >= shape.actions}
    if genome.nodes.keys() - hidden != set(range(shape.actions)) or not all(
        (-shape.senses <= source < 0 or source in hidden) and target in genome.nodes
        for source, target in genome.connections
    ):
        raise ValueError("a link joins units that are not there")
    expressed(genome, shape)  # raises at a loop


def _genome_config(shape: Shape) -> DefaultGenomeConfig:
    """The spreads are set for each generation."""
    number = {"init_mean": 0, "init_stdev": 0, "replace_rate": 0, "mutate_rate": MUTATING, "mutate_power": 0}
    number |= {"min_value": -30, "max_value": 30}
    return DefaultGenomeConfig(
        {
            "node_gene_type": UnitGene,
            "connection_gene_type": DefaultConnectionGene,
            "num_inputs": shape.senses,
            "num_outputs": shape.actions,
            "num_hidden": 0,
            "feed_forward": "true",
            "single_structural_mutation": "false",
            "compatibility_disjoint_coefficient": 1,
            "compatibility_weight_coefficient": 2,
            "enabled_default": "true",
            "enabled_mutate_rate": 0,
            **GROWTH,
            **{f"{gene}_{name}": value for gene in ("weight", "bias") for name, value in number.items()},
        }
    )


@contextmanager
def _seeded(rng: np.random.Generator) -> Iterator[None]:
    """neat-python draws from Python's one shared generator."""
    before = random.getstate()
    random.seed(int(rng.integers(2**62)))
    try:
        yield
    finally:
        random.setstate(before)
