import json

import bpy
import numpy as np
import pytest

from support.bake_scenes import everything, points_of, poses
from support.engine_sessions import add_quadruped
from thew.addon.engine.library import SHIPPED
from thew.cli.main import execute

pytestmark = pytest.mark.engine
POLICY = SHIPPED / "quadruped.safetensors"


@pytest.fixture(scope="module")
def policy():
    from thew.training.runs.policy import load_policy

    return load_policy(POLICY)


def test_a_packed_herd_gets_away_clear_and_out_of_step(policy):
    from support.herds import herd_of, least_gap, most_in_time
    from thew.training.performing.herd import touches
    from thew.training.performing.herding import perform_herd

    herd = herd_of(policy.creature, 2, 4, 10)
    takes = perform_herd(policy, herd)
    assert not any(take.fall for take in takes) and min(take.positions[-1, 0, 0] for take in takes) > 3
    assert least_gap(herd, takes) > 0 and not list(touches(herd, takes))
    assert most_in_time(takes) < 0.6
    steps = np.array([take.time[1] for take in takes])
    assert np.allclose(steps / steps[0], np.sqrt(herd.sizes / herd.sizes[0]))


def test_two_that_meet_head_on_pass_each_other_and_would_else_collide(policy, monkeypatch):
    from support.herds import least_gap
    from thew.training.performing import avoidance
    from thew.training.performing.herd import Herd, HerdOrders, touches
    from thew.training.performing.herding import perform_herd

    herd = Herd(np.array([0, 4 + 0.05j]), np.array([0, np.pi]), np.array([0.9, 1.1]), np.zeros(0), HerdOrders(7))
    takes = perform_herd(policy, herd)
    assert least_gap(herd, takes) > 0 and min(take.positions[-1, 0, 0] for take in takes) > 3
    monkeypatch.setattr(avoidance, "_URGENCY", 0 * avoidance._URGENCY)
    takes = perform_herd(policy, herd)
    assert least_gap(herd, takes) < 0 and [pair[:2] for pair in touches(herd, takes)] == [(0, 1)]


@pytest.fixture
def copies(studio):
    armatures = [add_quadruped(frames=120) for _ in range(3)]
    for index, armature in enumerate(armatures):
        armature.location, armature.rotation_euler.z = (2.0 * index, 1, 0), 0.2 * index
        armature.select_set(True)
    goal = bpy.data.objects.new("Water Hole", None)
    bpy.context.scene.collection.objects.link(goal)
    goal.location = 2, -1, 0
    bpy.context.view_layer.update()
    return armatures


def check_arrived(armatures):
    ends = np.array([poses(each, [120])[0, :, :3, 3].mean(0) for each in armatures])
    assert np.linalg.norm(ends.mean(0)[:2] - [2, -1]) < 0.6
    assert all(abs(points_of(each.children[0])[:, 2].min()) < 0.03 for each in armatures)
    assert sorted(each.delta_scale.x for each in armatures) == pytest.approx([0.88, 1, 1.12])


def test_the_button_sends_the_selected_copies_to_a_goal(copies):
    before = everything(copies[0])
    with pytest.raises(RuntimeError, match="has not learned to hop"):
        bpy.ops.thew.bake_herd(gait="HOP")
    assert everything(copies[0]) == before and copies[0].delta_scale[:] == (1, 1, 1)
    bpy.ops.thew.bake_herd(goal="Water Hole")
    check_arrived(copies)


def test_the_command_does_the_same(copies, tmp_path, capfd):
    names = [each.name for each in copies]
    bpy.ops.wm.save_mainfile()
    words = ["herd", str(tmp_path / "shot.blend"), "--run", str(POLICY), "-o", str(tmp_path / "herd.blend")]
    assert execute([*words, "--loop"]) == 1 and "not in a loop" in capfd.readouterr().err
    assert execute([*words, "--goal", "water hole", "--json"]) == 0
    report = json.loads(capfd.readouterr().out)
    assert (list(report["actions"]), report["last_frame"], report["warnings"]) == (names, 120, [])
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "herd.blend"))
    check_arrived([bpy.data.objects[name] for name in names])
