"""Each check fires on a policy built to have its fault, and on little else."""

from dataclasses import replace

import numpy as np
import pytest

from support.made_policies import linear_policy, released, shipped
from support.stored import STORED
from thew.solver import ThewError
from thew.training.evaluation.diagnosis import diagnose
from thew.training.evaluation.findings import DIAGNOSIS_NAME, read_diagnosis, save_diagnosis
from thew.training.networks.graph import Graph
from thew.training.networks.mamba import Mamba, block_shapes
from thew.training.networks.mlp import Perceptron
from thew.training.planners.stepping_pattern import PARTS
from thew.training.runs.policy import load_policy
from thew.training.tasks.catalogue import TASKS, patterned
from thew.training.tasks.task import Style

STAND = replace(TASKS["stand"], episode_steps=80, crouched_start=0.0, shove=0.0)


def found(policy, metrics=()):
    return {finding.name: finding for finding in diagnose(policy, metrics)}


def damping(action, sense):
    """Enough of a reaction to count as using its senses."""
    return -0.05 * (sense == action.replace("action/", "joint_angles/"))


def standing(task=STAND, **options):
    return linear_policy(released("quadruped"), task, **({"gains": damping} | options))


def walker(**changes):
    policy = released("quadruped")
    return replace(policy, task=replace(policy.task, episode_steps=80), **changes)


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
def test_the_shipped_policies_are_sound(name):
    assert not found(released(name))
    assert not found(shipped(name))


def test_standing_still_is_no_fault():
    assert not found(standing())


def test_an_imitation_that_keeps_far_from_its_clip():
    close = load_policy(STORED.with_name("1-skills") / "imitate.safetensors")
    assert "far_from_clip" not in found(close)
    bent = linear_policy(close, replace(close.task, endings=(), episode_steps=40), bias=2.0)
    assert "cm from the clip's" in found(bent)["far_from_clip"].seen


def test_silent_units():
    (first, bias), (second, second_bias), last = walker().network.layers
    layers = (
        (np.pad(first, ((0, 900), (0, 0))), np.pad(bias, (0, 900), constant_values=-1)),
        (np.pad(second, ((0, 0), (0, 900))), second_bias),
        last,
    )
    findings = found(walker(network=Perceptron(layers)))
    assert list(findings) == ["saturation"]
    assert "900 of 1028 units in layer 1" in findings["saturation"].seen


@pytest.mark.parametrize(("bias", "expected"), [(0.0, []), (9.0, ["saturation", "ignored_senses"])])
def test_a_grown_network_with_flattened_units(bias, expected):
    policy = standing()
    senses, actions = len(policy.sense_names), len(policy.action_names)
    angles = [policy.sense_names.index(name.replace("action/", "joint_angles/")) for name in policy.action_names]
    hidden = senses + np.arange(actions)
    links = np.int32([*angles, *hidden]), np.int32([*hidden, *hidden + actions])
    weights, biases = np.repeat(np.float32([1, -0.1]), actions), np.repeat(np.float32([bias, 0]), actions)
    assert set(found(replace(policy, network=Graph(senses, actions, biases, *links, weights)))) == set(expected)


def test_actions_beyond_their_range():
    assert "actions are stuck" in found(standing(bias=5.0))["saturation"].seen


def test_a_network_with_memory_is_judged_like_any_other():
    layers, random = walker().network.layers, np.random.default_rng(0)
    shapes = block_shapes(len(layers[0][1]), 8, 4, 3, 2)
    block = {name: np.float32(0.05) * random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    assert not found(walker(network=Mamba(layers, block)))
    deaf = ((layers[0][0] * 0, abs(layers[0][1])), *layers[1:])
    assert "ignored_senses" in found(walker(network=Mamba(deaf, block)))


def test_following_the_clock_alone_is_ignoring_the_senses():
    policy = walker()
    (first, bias), *later = policy.network.layers
    kept = np.float32([name.startswith(("clock", "order", "gait")) for name in policy.sense_names])
    assert "ignored_senses" in found(walker(network=Perceptron(((first * kept, bias), *later))))


def test_slamming():
    def contrary(action, sense):
        return damping(action, sense) - 8.0 * (sense == action.replace("action/", "last_action/"))

    findings = found(standing(gains=contrary, bias=0.1))
    assert "slamming" in findings
    assert "muscles" in findings["slamming"].title


def test_living_on_a_limit():
    policy = standing()
    chest = policy.creature.bodies[policy.creature.body_index["chest"]]
    narrow = replace(chest.joint, axes=tuple(replace(axis, range=(-0.08, 0.08)) for axis in chest.joint.axes))
    bodies = tuple(replace(body, joint=narrow) if body is chest else body for body in policy.creature.bodies)
    creature = replace(policy.creature, bodies=bodies)
    assert not found(standing(creature=creature))
    findings = found(
        standing(creature=creature, bias=[3.0 * (name == "action/chest:0") for name in policy.action_names])
    )
    assert list(findings) == ["joint_limits"]
    assert "holds chest against" in findings["joint_limits"].seen


def test_a_crouch_is_a_fault_unless_it_was_asked_for():
    controller = released("quadruped").controller
    lowering = (
        controller.pattern_angles[controller.acted_axes, PARTS.index("crouch")]
        / controller.reach[controller.acted_axes]
    )
    assert list(found(standing(bias=1.2 * lowering))) == ["crouching"]
    assert not found(standing(replace(STAND, style=Style(crouch=1.0))))


def test_lying_low_and_running_out_of_time_are_not_faults_where_the_task_means_them():
    assert "crouching" not in found(standing(replace(TASKS["getup"], endings=(), episode_steps=60)))
    hop = replace(TASKS["jump"], heights=(0.05, 0.05), distances=(0.0, 0.0))
    assert not found(standing(hop)).keys() & {"crouching", "one_ending", "falling", "diving"}


def test_diving_is_told_from_falling_over():
    biped, task = released("biped"), replace(patterned(TASKS["walk"]), costs={"speed": 3.0})
    ankles = np.array([name.startswith("action/foot") and name.endswith(":0") for name in biped.action_names])
    forwards, idle, backwards = (found(linear_policy(biped, task, bias=lean * ankles)) for lean in (-1, 0, 1))
    assert "diving" in forwards
    assert "diving" not in idle | backwards
    assert "falling" in idle


def test_one_rule_ending_everything():
    findings = found(linear_policy(released("biped"), replace(STAND, endings=("tipped",), episode_steps=300), bias=0.5))
    assert findings["one_ending"].seen.startswith('"tipped" ends 32 of 32 episodes')


def test_never_getting_up_is_a_fault_though_a_clock_ends_it():
    finding = found(linear_policy(released("biped"), patterned(TASKS["getup"])))["one_ending"]
    assert finding.seen.startswith('"floored" ends') and "another seed" in finding.advice


def test_a_term_that_never_varies():
    def log(name, values):
        return [{f"term/{name}": value} for value in values]

    lifting = standing(replace(STAND, costs=STAND.costs | {"lift": 1.0}))
    assert '"lift" is always 0' in found(lifting, log("lift", [0.0] * 9))["constant_term"].seen
    assert not found(lifting, log("lift", [0.3, 0.2, 0.1, 0.0, 0.0]))  # it has learned to avoid that cost
    assert not found(standing(), log("bump", [0.0] * 9))  # the task came with it

    monster = released("monster")
    tethered = replace(monster.task, episode_steps=80, costs=monster.task.costs | {"weight_target": 1000.0})
    assert '"weight_target" is always 100' in found(replace(monster, task=tethered))["constant_term"].seen


def test_the_findings_are_kept_for_the_panel(tmp_path):
    assert read_diagnosis(tmp_path) is None
    findings = diagnose(standing(gains=lambda action, sense: 0.0))
    save_diagnosis(findings, tmp_path)
    assert [finding.title for finding in read_diagnosis(tmp_path)] == ["It ignores its senses"]
    (tmp_path / DIAGNOSIS_NAME).write_text('{"format": "thew-diagnosis", "version": 1, "findings": 3}')
    with pytest.raises(ThewError, match=r"diagnosis\.json: findings: expected a list"):
        read_diagnosis(tmp_path)
