from pathlib import Path

import bpy
import pytest

from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import keyed_bones
from support.bake_takes import play_error, roaming_take, walking_take
from support.ui_window import run_in_window
from thew.addon.ui.selection import select_bones
from thew.solver.take import save_take


@pytest.fixture
def ready(addon, tmp_path):
    armature, tree = walker()
    take = walking_take(creature_of(armature, tree), 3)
    save_take(take, tmp_path / "take.npz")
    return armature, take, str(tmp_path / "take.npz")


def test_one_undo_removes_the_bake(ready):
    armature, take, path = ready
    bpy.ops.ed.undo_push(message="Start")
    assert bpy.ops.thew.bake_take("EXEC_DEFAULT", True, filepath=path, muscles="MESHES") == {"FINISHED"}
    assert play_error(armature, take, [1, 30]) < 0.001
    bpy.ops.ed.undo()
    assert bpy.data.objects["Rig"].animation_data is None
    assert (len(bpy.data.actions), len(bpy.data.objects), list(bpy.data.objects["Rig"].keys())) == (0, 2, [])


def test_the_options_reach_the_bake(ready):
    armature, _, path = ready
    bpy.ops.object.mode_set(mode="POSE")
    select_bones(armature, ["thigh.L", "shin.L"])
    bpy.ops.thew.bake_take(
        filepath=path,
        action_name="Leg",
        start_frame=7,
        use_range=True,
        begin=1,
        end=2,
        only_selected=True,
        markers=False,
    )
    action = armature.animation_data.action
    assert (action.name, tuple(action.frame_range), len(action.pose_markers)) == ("Leg", (7, 31), 0)
    assert keyed_bones(action) == {"thigh.L", "shin.L"} and armature.mode == "POSE"


def test_faults_are_plain_messages(ready, tmp_path):
    with pytest.raises(RuntimeError, match=r"^Error: .*gone\.npz does not exist\s*$"):
        bpy.ops.thew.bake_take(filepath=str(tmp_path / "gone.npz"))
    with pytest.raises(RuntimeError, match="Choose a take"):
        bpy.ops.thew.bake_take()


def test_in_a_window_it_shows_progress_cancels_bakes_and_undoes(blender_executable, tmp_path):
    armature, tree = walker(loose_feet=True)
    constrain(armature, "shin.L", "IK", "foot.L", chain_count=2)
    armature.pose.bones["shin.L"].lock_ik_x = True
    save_take(roaming_take(creature_of(armature, tree)), tmp_path / "take.npz")
    # A newer Blender's file may not open in the window's, so the session builds the rig again from this.
    (tmp_path / "bake_rigs.py").write_text(Path(constrain.__code__.co_filename).read_text())
    run_in_window(blender_executable, Path(__file__).with_name("window_session.py"), tmp_path)
    assert (tmp_path / "baked.png").exists()
