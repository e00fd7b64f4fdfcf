"""`thew eval` and `thew compare`, on policies that differ in known ways."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from support.made_policies import released
from thew.cli.main import execute
from thew.solver.files.schema import to_data
from thew.solver.runtime import Batch
from thew.training.evaluation import differences
from thew.training.evaluation.held_out import HeldOut
from thew.training.networks.mlp import Perceptron
from thew.training.performing.playback import environment_for
from thew.training.runs.policy import save_policy
from thew.training.runs.run import Run, RunSettings
from thew.training.studies.fixed_joints import with_fixed_joints

BRIEF = ("--episodes", "8", "--seconds", "2")


def shaken(policy, size, seed):
    *layers, (weight, bias) = policy.network.layers
    noise = np.random.default_rng(seed).normal(0, size, bias.shape).astype(np.float32)
    return replace(policy, network=Perceptron((*layers, (weight, bias + noise))))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, policy = tmp_path_factory.mktemp("runs"), released("biped")
    for name, size, epochs in (("good", 0.01, 2), ("bad", 1.0, 7)):
        for seed in range(5):
            run, settings = Run(folder / name / f"seed-{seed}"), RunSettings(policy.task, seed)
            run.save_settings(replace(settings, ppo=replace(settings.ppo, epochs=epochs)))
            run.save_metrics([{"samples": 1e3, "score": 0.1}, {"samples": 2e3, "score": 0.5}])
            save_policy(shaken(policy, size, seed), run.policy_path)
    return folder


@pytest.fixture
def thew(capfd):
    def thew(*arguments, status=0):
        assert execute([*map(str, arguments)]) == status
        return capfd.readouterr()[status != 0]

    return thew


def test_a_clear_winner(thew, runs, tmp_path):
    found = json.loads(thew("compare", runs / "bad", runs / "good", *BRIEF, "--json", "-o", tmp_path / "plot.png"))
    bad, good = found["a"], found["b"]
    assert (found["better"], found["warnings"]) == ("b", [])
    assert found["contrast"]["a_beats_b"]["value"] == 0
    assert good["score"]["value"] == pytest.approx(np.mean(sorted(good["scores"])[1:4]))
    assert bad["score"]["interval"][1] < good["score"]["interval"][0]
    assert (good["falls"], sum(bad["falls"].values())) == ({}, pytest.approx(bad["fall_rate"]))
    assert bad["fall_rate"] > 0.3
    assert found["differences"] == [{"topic": "settings", "what": "ppo.epochs", "part": "", "a": "7", "b": "2"}]
    assert json.loads(thew("eval", good["runs"][3], *BRIEF, "--json"))["score"] == good["scores"][3]
    colours = {colour for _, colour in Image.open(tmp_path / "plot.png").convert("RGB").getcolors(10**6)}
    assert {(0x00, 0x72, 0xB2), (0xD5, 0x5E, 0x00)} <= colours


def test_too_few_seeds_and_copies_that_pass_for_more(thew, runs, tmp_path):
    for name in "abcde":
        save_policy(released("biped"), tmp_path / f"{name}.safetensors")
    text = thew("compare", tmp_path, runs / "bad" / "seed-[01]", *BRIEF)
    assert text.count("has the same weights") == 4
    assert text.splitlines()[-1].startswith("Too few seeds to tell: A has 1 and B has 2.")


def test_other_tasks_and_mixed_groups_are_warned_of(thew, runs, tmp_path):
    policy = released("biped")
    save_policy(replace(policy, task=replace(policy.task, costs={"speed": 1.0})), tmp_path / "easy.safetensors")
    warnings = json.loads(thew("compare", runs / "*" / "seed-0", tmp_path, *BRIEF, "--json"))["warnings"]
    assert warnings[0] == "The runs of A differ in more than their seeds: settings ppo.epochs."
    assert warnings[1].startswith("The tasks differ")


def test_wrong_groups(thew, runs, tmp_path):
    assert "is on both sides" in thew("compare", runs, runs / "bad", status=1)
    assert "holds no run" in thew("compare", runs, tmp_path, status=1)
    assert "does not exist" in thew("compare", runs, tmp_path / "lost", status=1)


def test_every_kind_of_difference_is_listed():
    one = released("quadruped")
    stiff = with_fixed_joints(one.creature, ["shin.L", "shin.R"])
    stiff = replace(stiff, name="Other", muscles=(replace(stiff.muscles[0], max_force=1.0), *stiff.muscles[1:]))
    (first, bias), (second, _), last = one.network.layers
    network = Perceptron(((first[:9], bias[:9]), (second[:, :9], bias), last))
    other = replace(one, creature=stiff, network=network, task=replace(one.task, pace=2.0))
    found = differences.between(*([differences.facts_of(each, None, 5)] for each in (one, other)))
    rows = {(topic, subject): (a, b) for topic, subject, a, b in differences.summarised(found)}
    assert rows["body", "joint.kind: shin.L, shin.R"] == ("driven", "fixed")
    assert rows["muscles", "count"] == ("52", "48")
    assert rows["muscles", f"max_force: {stiff.muscles[0].name}"][1] == "1"
    assert rows["network", "hidden units"] == ("128 + 128", "9 + 128")
    assert rows["task", "pace"] == ("1", "2")
    assert sum(each.what == "muscles" and (each.a, each.b) == ("present", "none") for each in found) == 4
    assert not [each for each in found if each.what in ("mass in kg", "name")]


def test_eval_on_slopes_with_its_diagnosis(thew, runs):
    run = runs / "good" / "seed-0"
    flat, sloped = (json.loads(thew("eval", run, *BRIEF, "--json", *more)) for more in ((), ("--slopes", 0.2, 0.3)))
    assert sloped["score"] < flat["score"] - 0.05
    assert (sloped["test"], sloped["diagnosis"]) == (to_data(HeldOut(8, 2.0, 0, (0.2, 0.3))), [])
    assert "It falls more often than not" in thew("eval", runs / "bad" / "seed-1", *BRIEF)
    assert "least and the most" in thew("eval", run, "--slopes", 0.3, 0.2, status=1)


def test_held_out_slopes_are_as_steep_as_asked():
    policy = released("quadruped")
    policy = replace(policy, task=HeldOut(slopes=(0.05, 0.08)).applied_to(policy.task))
    environment = environment_for(policy, 64, "test")
    environment.reset()
    normals = environment.storage.read(Batch.whole.ground_normal)[:, 0]
    gradients = np.hypot(*normals[:, :2].T) / normals[:, 2]
    assert 0.0499 < gradients.min() < 0.055 < 0.075 < gradients.max() < 0.0801
    assert len({tuple(signs) for signs in np.sign(normals[:, :2])}) == 4
