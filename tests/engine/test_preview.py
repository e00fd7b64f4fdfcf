import math

import bpy
import numpy as np
import pytest
from mathutils import Matrix, Vector

from support.commands import refusal, succeed
from support.engine_sessions import add_quadruped, previewed, recorded, rig_state, roots, settled, until
from thew.addon.engine.library import SHIPPED
from thew.addon.ui import pulse
from thew.addon.ui.direct.panel import directed_armature
from thew.addon.ui.overlay import drawing
from thew.addon.ui.overlay.frames import pose_matrices
from thew.addon.ui.preview import playing, shelf
from thew.addon.ui.preview.charts import network_columns
from thew.addon.ui.preview.session import current_stage, shown_stage
from thew.addon.ui.workbench import current_draft
from thew.solver.take import load_take

pytestmark = [pytest.mark.engine, pytest.mark.usefixtures("studio")]
POLICY = SHIPPED / "quadruped.safetensors"


def heads_at(armature, frame):
    bpy.context.scene.frame_set(frame)
    bpy.context.view_layer.update()
    return pose_matrices(armature)[:, :3, 3].copy()


def test_a_sample_plays_untrained_bakes_as_previewed_and_repeats_on_the_command_line(tmp_path):
    from thew.solver.runtime.recording import replay

    armature = add_quadruped()
    direct = armature.thew_direct
    direct.seed, direct.use_speed, direct.speed = 3, True, 0.75
    stage = previewed()
    assert roots(stage)[-1, 0] - roots(stage)[0, 0] > 0.7
    plain = recorded(tmp_path / "plain.npz")
    succeed("play", POLICY, "-o", tmp_path / "cli.npz", "--seconds", 47 / 24, "--seed", 3, "--speed", 0.75)
    assert np.array_equal(load_take(tmp_path / "cli.npz").positions, plain.positions)
    assert "no directions" in refusal("play", POLICY, "-o", tmp_path / "x.npz", "--like", tmp_path / "cli.npz")

    for frame, gravity, hills in ((10, 1, 0), (30, 0.8, 0.2)):
        direct.gravity, direct.hills = gravity, hills
        for name in ("gravity", "hills"):
            direct.keyframe_insert(name, frame=frame)
    before = roots(settled())
    bpy.context.scene.frame_set(20)
    bpy.ops.thew.shove(change=(0.3, 0, 0))
    after = roots(settled())
    assert np.array_equal(before[:20], after[:20])
    assert after[24, 1] - before[24, 1] > 0.01  # the scene's +X is its left
    seen = heads_at(armature, 40)
    assert max(drawing._activations[armature.session_uid].values()) > 0.1
    senses, *_, muscles = network_columns(stage)
    assert set(muscles.names) < {muscle.name for muscle in stage.creature.muscles}
    assert all(senses.names) and {math.copysign(1, signal) for *_, signal in muscles.links} == {-1, 1}

    take = recorded(tmp_path / "take.npz")
    assert len(take.replay["ground_changes"]) == 2
    again = replay(take)
    assert np.array_equal(again.positions, take.positions) and np.array_equal(again.rotations, take.rotations)
    assert abs(take.positions[round(39 / 24 / take.time[1]), 0] - after[39]).max() < 0.01
    succeed("play", POLICY, "-o", tmp_path / "like.npz", "--like", tmp_path / "take.npz")
    assert np.array_equal(load_take(tmp_path / "like.npz").positions, take.positions)

    bpy.ops.thew.bake_take(filepath=bpy.context.window_manager.thew_bake.filepath)
    assert current_stage() is None
    assert abs(heads_at(armature, 40) - seen).max() < 0.01


def test_leaving_saving_and_a_dead_engine_leave_the_rig_exactly_as_it_was(tmp_path):
    armature = add_quadruped(24)
    thigh, shin = armature.pose.bones["thigh.L"], armature.pose.bones["shin.L"]
    thigh.rotation_mode, thigh.rotation_euler = "YZX", (0.3, 7.0, 0.1)
    thigh.keyframe_insert("rotation_euler", frame=1)
    shin.constraints.new("LIMIT_ROTATION").use_limit_x = True
    shin.constraints.new("LIMIT_SCALE").mute = True
    bpy.context.scene.frame_set(7)
    thigh.rotation_euler.x = 0.4  # posed, and not keyed yet
    before = rig_state(armature)

    stage = previewed()
    frames, shown = roots(stage), heads_at(armature, 20)
    assert rig_state(armature) != before
    body = stage.creature.body_index["shin.L"]
    take = recorded(tmp_path / "take.npz")
    knee = np.array(stage.creature.binding.armature_from_creature) @ [
        *take.positions[round(19 / 24 / take.time[1]), body],
        1,
    ]
    assert shown[armature.pose.bones.find("shin.L")] == pytest.approx(knee, abs=0.01)

    stage.client.link.child.process.kill()
    until(lambda: stage.client.problem)
    assert "the engine stopped" in stage.client.problem
    assert np.array_equal(heads_at(armature, 20), shown)
    bpy.ops.thew.restart_preview()
    assert np.array_equal(roots(settled()), frames)

    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "during.blend"), copy=True)
    engine = stage.client.link.child.process
    bpy.ops.thew.leave_preview()
    assert rig_state(armature) == before
    assert engine.poll() is not None

    bpy.ops.thew.preview()
    engine = current_stage().client.link.child.process
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "during.blend"))
    assert engine.poll() is not None and current_stage() is None
    armature = bpy.data.objects["Quadruped"]
    armature.pose.bones["thigh.L"].rotation_euler.x = 0.4  # as ever, opening a file applies its keys
    assert rig_state(armature)[:2] == before[:2]


def test_kept_frames_stay_and_the_rest_is_steered_or_chases():
    armature = add_quadruped(200)
    stage = previewed()
    first = roots(stage)
    bpy.context.scene.frame_set(31)
    bpy.ops.thew.keep_frames()
    bpy.ops.thew.another_take()
    second = roots(settled())
    assert np.array_equal(first[:31], second[:31]) and not np.array_equal(first[32:], second[32:])

    quarry = bpy.data.objects.new("Quarry", None)
    bpy.context.collection.objects.link(quarry)
    for frame, place in ((1, (0, -3, 0)), (80, (2, -3, 0))):
        quarry.location = place
        quarry.keyframe_insert("location", frame=frame)
    armature.thew_direct.travel, armature.thew_direct.target = "CHASE", quarry
    chased = roots(settled())
    assert np.array_equal(first[:31], chased[:31])
    assert 0.7 < math.dist(chased[-1, :2], (3, 2)) < 1.5

    for _ in range(6):
        playing.steer(stage, 0, -1)
    assert roots(settled())[-1, 1] < -2
    armature.thew_direct.travel, armature.thew_direct.seed = "AHEAD", 0
    bpy.ops.thew.reset_preview()
    assert np.array_equal(roots(settled()), first)


def test_a_curve_and_a_keyed_leg_reach_the_solver(tmp_path):
    armature = add_quadruped(130)
    bpy.ops.curve.primitive_bezier_curve_add(location=(0.5, -1, 0), rotation=(0, 0, -1.2))
    curve, direct = bpy.context.object, armature.thew_direct
    direct.travel, direct.path, bpy.context.view_layer.objects.active = "FOLLOW", curve, armature
    stage = previewed()
    mark = curve.matrix_world @ curve.data.splines[0].bezier_points[-1].co
    assert math.dist(heads_at(armature, 130).mean(0)[:2], mark.xy) < 0.15

    leg = direct.groups["thigh.L"]
    for frame, leg.strength in ((39, 1), (40, 0.5)):
        leg.keyframe_insert("strength", frame=frame)
    settled()
    strengths = recorded(tmp_path / "take.npz").replay["input.muscles.strength"][:, 0, :, 0]
    weakened = [muscle.name for muscle, now in zip(stage.creature.muscles, strengths[-1], strict=True) if now == 0.5]
    assert (strengths[: len(strengths) * 38 // 129] == 1).all()
    bodies = {"thigh.L", "shin.L", "hind_paw.L"}
    of_the_leg = [each.name for each in stage.creature.muscles if bodies & {point.body for point in each.path}]
    assert weakened == of_the_leg and len(weakened) >= 10


def test_it_starts_from_the_rigs_place_and_pose():
    armature = add_quadruped(72)
    root = next(bone for bone in armature.pose.bones if not bone.parent)
    root.matrix = Matrix.Translation((2, 1, 0.02)) @ Matrix.Rotation(math.pi / 2, 4, "Z") @ root.matrix
    armature.pose.bones["shin.L"].rotation_quaternion = math.cos(0.1), math.sin(0.1), 0, 0
    posed = heads_at(armature, 10)
    armature.thew_direct.start = "POSE"
    stage = previewed()
    assert stage.first == 10 and not stage.client.fall
    assert abs(heads_at(armature, 10) - posed).max() < 0.02
    travelled = (heads_at(armature, 72) - posed).mean(0)
    assert travelled[0] > 1 and abs(travelled[1]) < 0.25


def test_a_ragdoll_lies_on_a_mesh_and_follows_its_edits():
    armature = add_quadruped()
    bpy.ops.mesh.primitive_plane_add(size=4, location=(0, 0, 1))
    floor = armature.thew_direct.ground = bpy.context.object
    bpy.context.view_layer.objects.active = armature
    stage = previewed(kind="RAGDOLL")
    lying = roots(stage)[-1, 2] - 1
    assert 0 < lying < 0.6 * (roots(stage)[0, 2] - 1) and not stage.ground.notes

    floor.data.transform(Matrix.Translation((0, 0, -3)))
    floor.data.update()
    bpy.context.view_layer.update()
    assert roots(settled())[-1, 2] == pytest.approx(lying - 2, abs=0.05)


def test_the_trials_play_with_their_verdict(tmp_path):
    add_quadruped()
    for kind, words in (("HOLD", "hold"), ("DROP", "comes to rest")):
        stage = previewed(kind=kind)
        assert stage.client.verdict[0] and words in stage.client.verdict[1]
    assert roots(stage)[0, 2] - roots(stage)[-1, 2] > 0.3
    assert recorded(tmp_path / "drop.npz").task == "drop"


def test_the_panel_is_told_what_was_edited_since_training():
    armature = add_quadruped()
    entry = shelf.chosen_entry(armature, now=True)

    def edits():
        shelf.edits_for(entry, current_draft(armature).creature)
        pulse.beat()
        return shelf.edits_for(entry, current_draft(armature).creature).phrases

    assert entry.path == POLICY and edits() == []
    bpy.context.scene.thew.creature.stronger = 1.5
    assert [text.split(' "')[0] for text in edits()] == ["the strength of"]


def test_what_cannot_be_played_is_refused_and_changes_nothing(tmp_path):
    bpy.ops.thew.add_sample(sample="biped")
    before = rig_state(bpy.context.object)
    (tmp_path / "bad.safetensors").write_bytes(b"\xff" * 100)
    for path, words in ((POLICY, "another rig"), (tmp_path / "bad.safetensors", "damaged"), (tmp_path, "Cannot read")):
        with pytest.raises(RuntimeError, match=words):
            bpy.ops.thew.preview(filepath=str(path))
    assert current_stage() is None and rig_state(bpy.context.object) == before


@pytest.mark.parametrize("carrier", ["parent", "constraint", "own keys"])
def test_what_animates_the_object_does_not_drag_the_preview_but_moving_it_does(carrier):
    armature = add_quadruped(24)
    mover = armature if carrier == "own keys" else bpy.data.objects.new("Mover", None)
    if carrier != "own keys":
        bpy.context.collection.objects.link(mover)
    if carrier == "parent":
        armature.parent = mover
    elif carrier == "constraint":
        armature.constraints.new("CHILD_OF").target = mover
    previewed()
    still = heads_at(armature, 20)

    def gap(frame):
        heads = heads_at(armature, frame)
        return np.array([armature.matrix_world @ Vector(head) for head in heads]) - still

    bpy.ops.thew.leave_preview()
    for frame, mover.location.y, mover.rotation_euler.z in ((1, 0, 0), (24, -3, 1)):
        for name in ("location", "rotation_euler"):
            mover.keyframe_insert(name, frame=frame)
    bpy.context.scene.frame_set(12)
    previewed()
    assert abs(gap(20)).max() < 1e-4
    mover.delta_location.z = 2
    bpy.ops.thew.wait()
    assert abs(gap(20) - (0, 0, 2)).max() < 1e-4


def test_a_script_waits_for_frames_and_takes_and_hears_of_a_failure(tmp_path):
    armature = add_quadruped()
    assert bpy.ops.thew.wait() == {"FINISHED"}
    bpy.ops.thew.preview()
    assert bpy.ops.thew.wait(seconds=0) == {"CANCELLED"}
    assert bpy.ops.thew.wait(seconds=240) == {"FINISHED"}
    first = roots(current_stage())
    armature.thew_direct.heading = 1
    bpy.ops.thew.wait()
    assert len(first) == 48 and roots(current_stage())[-1, 1] > first[-1, 1] + 0.1
    bpy.ops.thew.record_take(filepath=str(tmp_path / "take.npz"))
    bpy.ops.thew.wait()
    assert load_take(tmp_path / "take.npz").task == "steer"
    bpy.ops.thew.record_take(filepath=str(tmp_path / "take.npz" / "inside.npz"))
    with pytest.raises(RuntimeError, match="Cannot write"):
        bpy.ops.thew.wait()


def test_one_press_records_and_bakes_with_the_bake_panels_options():
    armature, _ = add_quadruped(12), previewed()
    bpy.context.window_manager.thew_bake.action_name = "In One Press"
    bpy.ops.thew.record_take(bake=True)
    bpy.ops.thew.wait()
    bpy.context.window_manager.thew_bake.action_name = ""
    assert armature.animation_data.action.name == "In One Press" and current_stage() is None
    assert tuple(armature.animation_data.action.frame_range) == (1, 12)


def test_the_panels_follow_the_selection():
    other, armature, objects = add_quadruped(12), add_quadruped(12), bpy.context.view_layer.objects
    stage, bake = previewed(), bpy.context.window_manager.thew_bake
    bpy.ops.thew.record_take()
    objects.active = other
    bpy.ops.thew.wait()
    bpy.ops.curve.primitive_bezier_curve_add()
    for objects.active, rig, is_its in (
        (bpy.context.object, armature, True),
        (other.children[0], other, False),
        (armature, armature, True),
    ):
        assert directed_armature(bpy.context) == rig
        assert shown_stage(bpy.context) is (stage if is_its else None)
        assert bake.filepath == (str(stage.client.takes[0]) if is_its else "")
