import bpy
import numpy as np
import pytest

from support.engine_sessions import add_quadruped, previewed, recorded, roots, settled
from thew.addon.engine.library import SHIPPED, creature_of
from thew.addon.ui.preview import shelf
from thew.addon.ui.preview.charts import network_columns
from thew.addon.ui.preview.ghosts import Figure, ghosts_in
from thew.training.evaluation.findings import Finding, save_diagnosis
from thew.training.tasks.catalogue import TASKS

pytestmark = [pytest.mark.engine, pytest.mark.usefixtures("studio")]
POLICY = SHIPPED / "quadruped.safetensors"


def test_a_run_from_elsewhere_shows_its_diagnosis_its_generation_and_any_network(tmp_path_factory):
    from support.untrained import untrained_policy
    from thew.training.runs.generation import Generation, save_generation
    from thew.training.runs.policy import save_policy

    run, creature = tmp_path_factory.mktemp("elsewhere"), creature_of(POLICY)
    champion, *members = (untrained_policy(creature, TASKS["getup"], "graph", seed) for seed in range(3))
    save_policy(untrained_policy(creature, TASKS["getup"], "mamba"), run / "policy.safetensors")
    save_generation(Generation(7, champion, tuple(members), (0.5, 0.1)), run / "generation.safetensors")
    save_diagnosis([finding := Finding("crouching", "It crouches", "Seen.", "Advice.")], run)
    (run / "settings.json").write_text("{}")
    armature = add_quadruped(12)
    bpy.ops.thew.add_run(filepath=str(run))
    assert shelf.chosen_entry(armature, now=True).findings == (finding,)

    stage = previewed()
    assert [each.title for each in network_columns(stage)] == ["Senses", "Hidden", "Memory", "Actions", "Muscles"]
    assert {source for source, *_ in network_columns(stage)[3].links} == {1, 2}
    lying = stage.client.frames[0]["turns"]
    bpy.ops.thew.reset_preview()
    assert abs(settled().client.frames[0]["turns"] - lying).max() > 0.2  # another fall

    bpy.ops.thew.show_generation()
    about, frame = settled().client.about, stage.client.frames[-1]
    bpy.context.scene.frame_set(12)
    assert about["generation"] == 7 and {link[0] for link in network_columns(stage)[2].links} == {0, 1}
    left, right = ghosts_in(frame, creature, about["clip"], about["scores"])
    assert (left.label, right.label) == ("0.50", "0.10") and left.root[1] > frame["root"][1] + 0.2 > right.root[1] + 0.4
    assert not np.array_equal(left.turns, right.turns)
    assert Figure(creature).posed(left.root, left.turns)[0][:, 2].min() == pytest.approx(0, abs=0.02)
    bpy.ops.thew.show_generation()
    assert not settled().client.about["scores"] and "member_roots" not in stage.client.frames[-1]


def test_a_policy_file_alone_gives_a_rig_that_plays_and_bakes(tmp_path):
    bpy.ops.thew.add_sample(sample="biped")
    with pytest.raises(RuntimeError, match="From a Policy File"):
        bpy.ops.thew.add_run(filepath=str(POLICY))
    bpy.context.scene.frame_end = 48
    bpy.ops.thew.add_run(filepath=str(POLICY), new_rig=True)
    stage, skin = previewed(), bpy.context.object.children[0]
    frame = stage.client.frames[-1]
    assert roots(stage)[-1, 0] > 0.5
    recorded(tmp_path / "take.npz")
    bpy.ops.thew.bake_take(filepath=str(tmp_path / "take.npz"))
    bpy.context.scene.frame_set(48)
    shown = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.array([shown.matrix_world @ vertex.co for vertex in shown.data.vertices])
    assert abs(points - Figure(stage.creature).posed(frame["root"], frame["turns"])[0]).max() < 0.01
