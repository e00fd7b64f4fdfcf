"""Which earlier run a training starts from, and playing a policy on an edited creature."""

import os
from dataclasses import replace

import numpy as np
import pytest

from support.made_policies import RELEASED, released
from support.training_runs import SETTINGS
from support.untrained import untrained_policy
from thew.cli.main import execute
from thew.solver import ThewError, load_creature, save_creature
from thew.solver.body.validation import validated
from thew.solver.take import load_take
from thew.training.performing.recasting import on_edited
from thew.training.runs.policy import enclosing, load_policy, save_policy
from thew.training.runs.run import Run
from thew.training.runs.warm_start import runs_beside, warm_start
from thew.training.tasks.catalogue import TASKS

CREATURE = released("quadruped").creature


def heavier(creature=CREATURE, times=1.1):
    bodies = (
        replace(each, mass=times * each.mass, inertia=tuple(times * value for value in each.inertia))
        for each in creature.bodies
    )
    return replace(creature, bodies=tuple(bodies))


def settings_for(task, control="reflex", **changes):
    return replace(SETTINGS, task=replace(TASKS[task], control=control), **changes)


def earlier_run(folder, settings, creature=CREATURE, test=(0.6, 0.0), age=0):
    run, policy = Run(folder), untrained_policy(creature, settings.task)
    run.begin(creature, settings)
    save_policy(policy, run.policy_path)
    run.save_checkpoint(*enclosing(policy, {"history": {"tests": [[1000, *test]]}}, {}))
    os.utime(run.policy_path, (1e9 - age,) * 2)


def chosen(folder, creature, settings):
    start = warm_start(creature, settings, runs_beside(folder / "new"))
    return start and start.folder.name


def test_the_same_skill_comes_first_then_the_most_senses_then_the_newest(tmp_path):
    for age, (name, task) in enumerate([("a", "getup"), ("c", "steer"), ("b", "steer"), ("d", "walk")]):
        earlier_run(tmp_path / name, settings_for(task), age=age)
    assert chosen(tmp_path, heavier(), settings_for("walk")) == "d"
    (tmp_path / "d" / "policy.safetensors").write_bytes(b"damaged")
    assert chosen(tmp_path, heavier(), settings_for("walk")) == "c"


def test_the_same_creature_and_task_again_starts_afresh(tmp_path):
    earlier_run(tmp_path / "stand", settings_for("stand"))
    assert chosen(tmp_path, CREATURE, settings_for("walk")) == "stand"
    earlier_run(tmp_path / "walk", settings_for("walk"), test=(0.1, 1.0))
    assert chosen(tmp_path, CREATURE, settings_for("walk", seed=1)) is None


def test_runs_that_would_not_help_are_passed_over(tmp_path):
    bones = tuple(replace(each, rest_head=tuple(1.2 * np.array(each.rest_head))) for each in CREATURE.binding.bones)
    walk = settings_for("walk")
    earlier_run(tmp_path / "same names", walk, replace(CREATURE, binding=replace(CREATURE.binding, bones=bones)))
    earlier_run(tmp_path / "biped", walk, released("biped").creature)
    earlier_run(tmp_path / "motors", settings_for("walk", "torque"))
    earlier_run(tmp_path / "memory", settings_for("walk", network="mamba"))
    earlier_run(tmp_path / "evolved", settings_for("walk", learner="es"))
    earlier_run(tmp_path / "falls", walk, test=(0.6, 0.9))
    earlier_run(tmp_path / "idle", walk, test=(0.1, 0.0))
    (tmp_path / "editor").mkdir()
    (tmp_path / "editor" / "settings.json").write_text("{}")
    assert chosen(tmp_path, heavier(), walk) is None
    assert chosen(tmp_path, heavier(), settings_for("walk", "torque")) == "motors"


def test_the_command_says_where_it_starts_unless_told_to_start_afresh(tmp_path, capfd):
    earlier_run(tmp_path / "first", settings_for("stand"))
    for name, times, words in (("warm", 1.1, []), ("cold", 1.2, ["--from-scratch"])):
        save_creature(heavier(times=times), path := tmp_path / f"{name}.json")
        options = ["--task", "stand", "--samples", "1", "--threads", "1", "-o", str(tmp_path / name)]
        assert execute(["train", str(path), *options, *words]) == 0
        assert ("starts from the earlier run first" in capfd.readouterr().err) == (name == "warm")
        assert (len(load_policy(tmp_path / name).network.layers[0][1]) == 8) == (name == "warm")


def test_a_policy_walks_on_after_an_edit_of_masses_and_muscles(tmp_path):
    first, *others = CREATURE.muscles
    halves = (replace(first, name=name, max_force=first.max_force / 2) for name in (first.name, "added"))
    save_creature(validated(replace(heavier(), muscles=(*halves, *others))), path := tmp_path / "edited.json")
    words = ["--creature", str(path), "--seconds", "5", "-o", str(tmp_path / "take.npz")]
    assert execute(["play", str(RELEASED / "quadruped.safetensors"), *words]) == 0
    take = load_take(tmp_path / "take.npz")
    assert take.creature == load_creature(path) and take.fall is None
    assert take.positions[-1, 0, 0] - take.positions[0, 0, 0] > 2 * CREATURE.height


def test_other_joints_are_named():
    *others, last = CREATURE.bodies
    moved = replace(last, pivot=tuple(np.add(last.pivot, 0.1 * CREATURE.height)))
    with pytest.raises(ThewError, match=f"joints of .*{last.name}.* are not those"):
        on_edited(released("quadruped"), replace(CREATURE, bodies=(*others, moved)))
    with pytest.raises(ThewError, match="joints of"):
        on_edited(released("quadruped"), released("biped").creature)
