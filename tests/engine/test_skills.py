import bpy
import numpy as np
import pytest

from support.engine_sessions import add_quadruped, previewed, settled, until
from thew.addon.settings.training import chosen_task
from thew.addon.ui.preview import shelf
from thew.addon.ui.preview.session import current_stage
from thew.addon.ui.train.forecast import creature_to_train, shown_forecast
from thew.addon.ui.train.operators import current_training
from thew.addon.ui.workbench import current_draft
from thew.solver.body.creature_file import load_creature
from thew.training.learners.settings import LEARNERS, NETWORKS
from thew.training.tasks.catalogue import TASKS, learnable
from thew.training.tasks.task import CONTROLS

pytestmark = pytest.mark.usefixtures("studio")


def forecast_of(armature):
    forecast = shown_forecast(armature, current_draft(armature))
    until(lambda: forecast.finished)
    return forecast


def key_a_nod(armature):
    """Through a constraint, as on a control rig."""
    neck, head = armature.pose.bones["neck"], armature.pose.bones["head"]
    for frame, angle in ((1, 0), (6, 0.3), (11, 0)):
        neck.rotation_quaternion = np.cos(angle / 2), np.sin(angle / 2), 0, 0
        neck.keyframe_insert("rotation_quaternion", frame=frame)
    copy = head.constraints.new("COPY_ROTATION")
    copy.target, copy.subtarget, copy.owner_space, copy.target_space = armature, "neck", "LOCAL", "LOCAL"
    armature.animation_data.action.name = "Nod"
    return armature.animation_data.action


def test_the_panel_offers_every_skill_learner_network_and_control_at_its_default():
    armature = add_quadruped()
    settings, creature = armature.thew_train, current_draft(armature).creature
    for name, known in (("skill", TASKS), ("learner", LEARNERS), ("network", NETWORKS), ("control", CONTROLS)):
        assert {item.lower() for item in settings.bl_rna.properties[name].enum_items.keys()} == set(known)  # noqa: SIM118
    for name, task in TASKS.items():
        settings.skill = name.upper()
        assert chosen_task(armature, creature) == learnable(task, False, 4)
    settings.skill, settings.jump_height, settings.jump_distance = "JUMP", 0.2, 0.3
    task = chosen_task(armature, creature)
    assert np.multiply((task.heights[1], task.distances[1]), creature.length_scale) == pytest.approx(
        (0.2, 0.3), abs=1e-3
    )


def test_a_weak_creature_is_told_before_training_that_it_cannot_flip():
    bpy.ops.thew.add_sample(sample="biped")
    armature = bpy.context.object
    armature.thew_train.skill, bpy.context.scene.thew.creature.stronger = "BACKFLIP", 0.3
    assert "more strength" in forecast_of(armature).objections[0].message
    bpy.context.scene.thew.creature.stronger = 3
    assert not forecast_of(armature).objections


def test_an_empty_action_gets_a_clear_message():
    armature = add_quadruped()
    armature.thew_train.skill = "IMITATE"
    with pytest.raises(RuntimeError, match="Choose the action"):
        bpy.ops.thew.train()
    armature.thew_train.clip = bpy.data.actions.new("Blank")
    assert "is empty" in forecast_of(armature).problem


def test_several_actions_become_the_clips_of_one_task():
    armature = add_quadruped(12)
    settings, nod = armature.thew_train, key_a_nod(armature)
    settings.skill, settings.clip, settings.clip_2, settings.clip_4 = "IMITATE", nod, nod, nod.copy()
    settings.clip_4.name = "Bow"
    assert not forecast_of(armature).problem
    creature = creature_to_train(armature, current_draft(armature))
    assert chosen_task(armature, creature).clips == tuple(clip.name for clip in creature.clips) == ("Nod", "Bow")


@pytest.mark.engine
def test_an_action_is_exported_and_evolved_on_with_a_population_that_changes(tmp_path):
    armature = add_quadruped(12)
    settings = armature.thew_train
    settings.skill, settings.clip, settings.closeness = "IMITATE", key_a_nod(armature), 0.9
    settings.learner, settings.population = "GA", 8
    previewed()  # which turns the rig's constraints off
    assert not forecast_of(armature).problem
    bpy.ops.thew.leave_preview()
    bpy.ops.thew.export_creature(filepath=str(tmp_path / "creature.json"))
    creature = load_creature(tmp_path / "creature.json")
    (clip,) = creature.clips
    of_head = [body == creature.body_index["head"] for body, _ in creature.axes]
    assert clip.name == "Nod" and np.ptp(np.array(clip.angles)[:, of_head], axis=0).max() > 0.15

    bpy.ops.thew.train()
    training = current_training()
    until(lambda: training.progress or not training.running)
    assert not training.problem and training.progress["task"]["style"]["closeness"] == 0.9
    assert (training.progress["learner"], training.progress["row"]["population"]) == ("ga", 8)
    settings.population, settings.mutation = 12, 0.05
    until(lambda: training.progress["row"]["population"] == 12 or not training.running)
    bpy.ops.thew.watch_training()
    stage = current_stage()
    until(lambda: stage.client.frames or stage.client.problem)
    first = stage.client.about["samples"]
    until(lambda: stage.client.about["samples"] > first or stage.client.problem)
    bpy.ops.thew.stop_training()
    until(lambda: not training.running)
    assert not training.problem and training.progress["row"]["mutation"] == 0.05
    entry = shelf.chosen_entry(armature, now=True)
    assert entry.label == "imitate-Nod-1" and entry.findings is not None
    client = settled().client
    assert client.policy == entry.path
    assert client.about["clip"] == "Nod" and client.about["evolved"] and "clip_turns" in client.frames[-1]
