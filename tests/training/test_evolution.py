import json
import subprocess
import sys
from dataclasses import replace
from itertools import count, pairwise

import numpy as np
import pytest

from support.training_runs import EVERY_KIND, train_for
from thew.addon.samples.catalogue import sample_creature
from thew.cli.main import execute
from thew.solver import ThewError, save_creature
from thew.training.learners import neat_breeder
from thew.training.learners.contest import Contest
from thew.training.learners.crowd import crowd_of
from thew.training.learners.evolution import Evolution
from thew.training.learners.genes import Genes
from thew.training.learners.genetic import Genetic
from thew.training.learners.learner import never
from thew.training.learners.neat_breeder import Neat
from thew.training.learners.neat_genome import expressed
from thew.training.learners.settings import EvolutionSettings
from thew.training.learners.shape import Shape
from thew.training.learners.strategies import Strategies
from thew.training.runs.generation import load_generation
from thew.training.runs.run import Run
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.environment import Environment
from thew.training.tasks.symmetry import Mirror

GIVEN = Mirror(np.array([1, 0, 2, 3]), np.array([1, 1, -1, 1]))
MADE = Mirror(np.array([1, 0, 2, 3]), np.array([-1, -1, 1, -1]))
TIED, UNTIED = Shape(4, 4, (GIVEN, MADE)), Shape(4, 4, None)
SENSES = np.random.default_rng(0).normal(size=(21, 4)).astype("f4")
FEW = EvolutionSettings(population=10, mutation=0.5, steps=15)


def actions(network, senses=SENSES):
    return network.run(senses, np.zeros(0))[0][-1]


@pytest.fixture(scope="module")
def environment():
    creature = sample_creature("quadruped")
    return Environment(creature, TASKS["walk"], len(SENSES), "train", threads=2)


@pytest.fixture
def grown(monkeypatch):
    """Gives a NEAT whose networks are full of hidden units."""

    def grow(shape):
        monkeypatch.setitem(neat_breeder.GROWTH, "node_add_prob", 0.8)
        rng = np.random.default_rng(0)
        neat = Neat(shape, FEW, rng)
        for _ in range(25):
            neat.select(np.array([len(each.weights) for each in neat.members(None, FEW, rng)], float), FEW, rng)
        return neat

    return grow


@pytest.mark.parametrize("shape", [TIED, UNTIED])
def test_a_crowd_does_what_each_of_its_networks_does_alone(environment, grown, shape):
    rng, genes = np.random.default_rng(0), Genes(shape, (5, 3))
    graphs = grown(shape).members(None, FEW, rng)
    assert len({each.hidden for each in graphs}) > 1
    for networks in (genes.networks(genes.noise(10, rng)), graphs):
        alone = [actions(networks[index % 10])[index] for index in range(len(SENSES))]
        assert np.std(alone, 0).min() > 0.01
        np.testing.assert_allclose(crowd_of(networks, environment.stepper)(SENSES), alone, atol=1e-5)


def test_a_graph_computes_what_its_genome_says(grown):
    def value(key):
        if key < 0:
            return SENSES[:, -1 - key]
        links = [(a, gene.weight) for (a, b), gene in genome.connections.items() if b == key and gene.enabled]
        total = sum((weight * value(a) for a, weight in links), np.full(len(SENSES), genome.nodes[key].bias))
        return total if key < 4 else np.tanh(total)

    for genome in grown(UNTIED)._genomes.values():
        np.testing.assert_allclose(actions(expressed(genome, UNTIED)).T, [value(key) for key in range(4)], atol=1e-5)


def test_tied_members_answer_a_mirrored_input_with_the_mirrored_output(grown):
    rng, genes = np.random.default_rng(0), Genes(TIED, (5, 4))
    for network in (*genes.networks(genes.noise(3, rng)), *grown(TIED).members(None, FEW, rng)):
        mirrored = actions(network, (SENSES[:, GIVEN.order] * GIVEN.signs).astype("f4"))
        np.testing.assert_allclose(mirrored, actions(network)[:, MADE.order] * MADE.signs, atol=1e-5)


@pytest.mark.parametrize("shape", [TIED, UNTIED])
def test_a_graph_that_neat_adopts_does_the_same_and_is_no_larger(grown, shape):
    neat = grown(shape)
    graph = neat.favourite()
    neat.adopt(graph)
    assert neat.favourite().hidden == graph.hidden > 3
    np.testing.assert_allclose(actions(neat.favourite()), actions(graph), atol=1e-5)


@pytest.mark.parametrize("kind", [Strategies, Genetic, Neat])
def test_each_breeder_finds_a_simple_rule(kind):
    rng, settings = np.random.default_rng(0), EvolutionSettings(population=30, mutation=0.1)
    breeder = Neat(UNTIED, settings, rng) if kind is Neat else kind(Genes(UNTIED, ()), rng)

    def error(network):
        return np.square(actions(network) - SENSES[:, ::-1] / 2).mean()

    before = error(breeder.favourite())
    for _ in range(40):
        members = breeder.members(breeder.favourite(), settings, rng)
        breeder.select(-np.array([error(each) for each in members]), settings, rng)
    assert error(breeder.favourite()) < before / 4


def test_equals_get_equal_scores_whatever_went_before(environment):
    contest, still = Contest(environment, 30), np.zeros((environment.count, len(environment.action_names)))
    first = contest.hold(lambda senses: still, 10, np.random.default_rng(0), 0, never)
    other = contest.hold(lambda senses: still + 1, 10, np.random.default_rng(1), 0, never)
    again = contest.hold(lambda senses: still, 10, np.random.default_rng(0), 0, never)
    assert len(set(first.scores)) == 1
    assert first.scores[0] > other.scores[0]
    assert first.rewards[:, 0].sum() != first.rewards[:, 10].sum()  # its two courses
    np.testing.assert_array_equal(first.rewards, again.rewards)


def test_the_champion_gives_way_only_to_one_that_beats_it_on_the_fixed_courses(environment, monkeypatch):
    monkeypatch.setattr("thew.training.learners.evolution.GENERATIONS_BETWEEN_CHALLENGES", 1)
    genetic = Genetic(Genes(Shape.of(environment, True), ()), np.random.default_rng(0))
    learner, champions, scores = Evolution(environment, replace(FEW, mutation=0.2), 0, genetic), [], []
    for _ in range(10):
        learner.improve()
        champions.append(learner.network())
        scores.append(learner._compare([champions[-1]] * 8, learner._chance(2), never).scores[0])
    replaced = [new is not old for old, new in pairwise(champions)]
    assert any(replaced) and not all(replaced)
    assert list(np.sign(np.diff(scores))) == replaced


@pytest.mark.parametrize("kind", ["es", "ga", "neat"])
def test_population_and_mutation_change_mid_run_and_the_run_keeps_them(tmp_path, kind):
    sizes, changes = [], iter([(40, None), (None, 0.3), (8, None), (None, None)])

    def adjust(training, row):
        sizes.append((len(training.learner.ranking), row["mutation"]))
        training.adjust(*next(changes))

    train_for(4, tmp_path, EVERY_KIND[kind], attend=adjust)
    assert sizes == [(11, 0.1), (40, 0.1), (40, 0.3), (8, 0.3)]
    assert Run(tmp_path).settings() == EVERY_KIND[kind].adjusted(8, 0.3)
    generation = load_generation(tmp_path)
    assert (generation.number, len(generation.members)) == (4, 8)
    assert generation.scores[0] == max(generation.scores) > generation.scores[-1]
    senses = generation.champion.mean[None] + 0.1
    assert len({member.actor().act(senses).tobytes() for member in generation.members}) > 4


def test_a_generation_that_is_interrupted_leaves_no_trace(tmp_path):
    settings, asked = EVERY_KIND["neat"], count()
    whole = train_for(4, tmp_path / "whole", settings)
    train_for(4, tmp_path / "broken", settings, interrupted=lambda: next(asked) > 45)
    assert Run(tmp_path / "broken").checkpoint()[0]["learner"]["updates"] == 1
    resumed = train_for(3, tmp_path / "broken", settings, resume=True)
    np.testing.assert_array_equal(whole["links"], resumed["links"])


def test_evolution_from_the_command_line_needs_no_pytorch_and_leaves_a_report(tmp_path, capsys):
    save_creature(sample_creature("quadruped"), tmp_path / "creature.json")
    start = ["train", str(tmp_path / "creature.json"), "--task", "walk", "-o", str(tmp_path / "run")]
    arguments = [*start, "--learner", "neat", "--population", "12", "--samples", "5000", "--threads", "1"]
    code = f"import sys; from thew.cli.main import execute; assert execute({arguments}) == 0\n"
    code += "assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert "fall_rate" in json.loads((tmp_path / "run" / "report.json").read_text())
    assert Run(tmp_path / "run").metrics()[0]["population"] == 12
    assert execute([*start, "--resume", "--learner", "ga"]) == 1
    assert "another learner" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda: EVERY_KIND["mlp"].adjusted(mutation=0.2), "mutation is for the learners es, ga and neat"),
        (lambda: EVERY_KIND["es"].adjusted(population=2).check(), "population must be from 8"),
        (lambda: replace(EVERY_KIND["es"], network="mamba").check(), "only ppo"),
        (lambda: replace(EVERY_KIND["es"], learner="nea").check(), 'did you mean "neat"'),
    ],
)
def test_settings_that_make_no_sense_are_refused(change, words):
    with pytest.raises(ThewError, match=words):
        change()
