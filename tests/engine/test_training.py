import json

import bpy
import numpy as np
import pytest

import thew
from support.engine_sessions import add_quadruped, previewed, recorded, settled, until
from thew.addon.engine.library import entry_at
from thew.addon.samples.catalogue import sample_creature
from thew.addon.ui.preview import shelf
from thew.addon.ui.preview.session import current_stage
from thew.addon.ui.train.operators import current_training
from thew.addon.ui.workbench import current_draft
from thew.training.tasks.catalogue import TASKS

pytestmark = [pytest.mark.engine, pytest.mark.usefixtures("studio")]


def learning(beyond=0):
    training = current_training()
    until(lambda: training.progress.get("row", {}).get("samples", 0) > beyond or not training.running)
    assert not training.problem
    return training


def test_only_a_task_of_several_gaits_is_first_shown_with_its_slowest():
    from thew.training.tasks.fitting import in_stages

    creature = sample_creature("quadruped")
    assert [each.gaits for each in in_stages(creature, TASKS["repertoire"])] == [("walk",), ("natural",)]
    for name in ("walk", "stand", "jump", "swim"):
        assert in_stages(creature, TASKS[name]) == [TASKS[name]]


def test_a_watched_training_gains_its_other_gaits_once_they_are_planned():
    armature = add_quadruped(12)
    armature.thew_train.skill = "REPERTOIRE"
    bpy.ops.thew.train()
    training = current_training()
    until(lambda: training.newest or not training.running)
    bpy.ops.thew.watch_training()
    client = current_stage().client
    until(lambda: client.frames or client.problem)
    assert "walk" in client.about["gaits"]
    until(lambda: "gallop" in client.about["gaits"] or client.problem)
    assert not settled().client.problem and not training.problem


def test_a_training_is_watched_changed_killed_resumed_and_stopped(tmp_path):
    from thew.training.runs.policy import load_policy
    from thew.training.runs.run import Run

    armature = add_quadruped(12)
    armature.thew_train.skill, armature.thew_train.stride = "STAND", 1.2
    bpy.ops.thew.train()
    training = learning()
    standing = training.folder
    assert (
        standing.parent == tmp_path / "thew" / "runs" / "Quadruped"
        and Run(standing).settings().task.style.stride == 1.2
    )
    bpy.ops.thew.watch_training()
    stage = settled()

    armature.thew_train.skill, armature.thew_direct.gravity, armature.thew_direct.hills = "WALK", 0.5, 0.3
    bpy.ops.thew.swap_objective()
    learning()
    until(lambda: stage.client.about["task"] == "walk")
    assert training.folder != standing and "changed world" in training.warnings()[-1]
    old, new = load_policy(standing), load_policy(training.newest[0])
    assert np.corrcoef(*(each.network.layers[1][0].ravel() for each in (old, new)))[0, 1] > 0.9  # not a fresh network
    bpy.ops.thew.leave_preview()

    training.link.child.process.kill()
    until(lambda: training.problem)
    assert "the engine stopped" in training.problem
    saved = entry_at(training.folder / "checkpoint.safetensors").samples
    arrays = Run(training.folder).checkpoint()[1]
    assert arrays["creatures/whole.gravity"][..., 2].mean() == pytest.approx(-0.5, abs=0.02)
    assert arrays["creatures/whole.height_field"].all()

    armature.thew_direct.gravity, armature.thew_direct.hills = 1, 0
    bpy.ops.thew.train(resume=str(training.folder))
    resumed = learning()
    assert resumed.progress["row"]["samples"] > saved > 0
    bpy.ops.thew.stop_training()
    assert bpy.ops.thew.wait(seconds=240) == {"FINISHED"} and not resumed.running
    assert "Stopped and saved" in resumed.outcome and not resumed.problem
    assert json.loads((training.folder / "metrics.jsonl").read_text().splitlines()[0])["samples"] <= saved

    listed = [(each.kind, each.task) for each in shelf.entries(armature, now=True)]
    runs = [(kind, task) for task in ("walk", "stand") for kind in ("best", "checkpoint")]
    assert listed == [*runs, ("shipped", "steer")]
    best = previewed(filepath=str(standing)).client.frames[-1]["turns"]
    checkpoint = previewed(filepath=str(standing / "checkpoint.safetensors")).client.frames[-1]["turns"]
    assert np.array_equal(best, checkpoint)  # it was stopped before its first test, so they are the same policy


def test_an_edited_creature_plays_its_old_policy_and_trains_on_from_it(tmp_path):
    from support.untrained import untrained_policy
    from thew.training.runs.policy import enclosing, load_policy, save_policy
    from thew.training.runs.run import Run, RunSettings

    armature = add_quadruped(12)
    policy = untrained_policy(current_draft(armature).finished_creature, TASKS["stand"])
    run = Run(tmp_path / "earlier")
    run.begin(policy.creature, RunSettings(policy.task))
    save_policy(policy, run.policy_path)
    run.save_checkpoint(*enclosing(policy, {"history": {"tests": [[policy.samples, 0.7, 0.0]]}}, {}))
    bpy.context.scene.thew.creature.heavier = 1.2
    for on_edited, times in ((True, 1.2), (False, 1)):
        armature.thew_train.on_edited = on_edited
        previewed(filepath=str(run.folder))
        assert recorded(tmp_path / "take.npz").creature.mass == pytest.approx(times * policy.creature.mass, rel=0.01)
    bpy.ops.thew.leave_preview()

    for from_scratch in (False, True):
        armature.thew_train.from_scratch = from_scratch
        bpy.ops.thew.train()
        training = current_training()
        until(lambda training=training: training.newest or training.problem)
        assert not training.problem and not training.progress  # it can be watched before it has learned anything
        assert ("earlier run earlier" in training.warm_start) != from_scratch
        assert load_policy(training.newest[0]).network.flattened().any() != from_scratch
        training.close()


def test_disabling_the_addon_ends_its_processes():
    add_quadruped()
    bpy.ops.thew.train()
    bpy.ops.thew.preview()
    processes = [current_training().link.child.process, current_stage().client.link.child.process]
    thew.unregister()
    thew.register()
    assert all(process.poll() is not None for process in processes)
