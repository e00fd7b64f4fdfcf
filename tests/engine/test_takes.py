"""The list of takes: names, notes, stars, ghosts, performing again, deleting, and moving with the project."""

import shutil
import sys

import bpy
import numpy as np
import pytest

from support.bake_rigs import creature_of, walker
from support.bake_scenes import poses
from support.bake_takes import flipping_take, walking_take
from support.engine_sessions import add_quadruped, previewed, roots, settled
from thew.addon.engine import takes
from thew.addon.engine.library import SHIPPED
from thew.addon.ui.takes import listing
from thew.addon.ui.takes.ghosts import shown_ghosts
from thew.solver.take import save_take


def rows(armature):
    listing.listed(armature, now=True)
    return {row.name: row for row in bpy.context.window_manager.thew_takes.rows}


@pytest.fixture
def project(addon, tmp_path):
    """Two takes of a walker, beside one of another rig and a file that is no take."""
    armature, tree = walker()
    creature, folder = creature_of(armature, tree), tmp_path / "film" / "thew" / "takes"
    folder.mkdir(parents=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "film" / "shot.blend"))
    save_take(walking_take(creature, 1), folder / "walk.npz")
    save_take(flipping_take(creature, seconds=0.5), folder / "flip.npz")
    stranger, tree = walker(extra={"tail": ("hips", (0, 0.1, 0.9), (0, 0.4, 0.8))})
    save_take(flipping_take(creature_of(stranger, tree | {"tail": "hips"}), seconds=0.1), folder / "other.npz")
    (folder / "junk.npz").write_text("no take")
    bpy.context.view_layer.objects.active = armature
    return armature, folder


def test_what_is_said_of_a_take_moves_with_the_project_and_names_its_bake(project, tmp_path):
    armature, _ = project
    assert set(rows(armature)) == {"walk", "flip"}
    row, note = rows(armature)["walk"], 'Too "slow" \\ {0} 100%'
    row.name, row.note, row.starred = "Héros/1", note, True
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(shutil.move(tmp_path / "film", tmp_path / "moved")) + "/shot.blend")
    armature, manager = bpy.data.objects["Rig"], bpy.context.window_manager
    assert [(name, row.note, row.starred) for name, row in sorted(rows(armature).items())] == [
        ("Héros/1", note, True),
        ("flip", "", False),
    ]
    manager.thew_takes.index = list(rows(armature)).index("Héros/1")
    assert manager.thew_bake.filepath == str(tmp_path / "moved" / "thew" / "takes" / "walk.npz")
    bpy.ops.thew.bake_take(filepath=manager.thew_bake.filepath)
    assert armature.animation_data.action.name == "Héros/1"


def test_a_thumbnail_shows_the_take_and_a_ghost_plays_where_its_bake_does(project):
    armature, folder = project
    walk, flip = (takes.glance_at(folder / f"{name}.npz").pixels for name in ("walk", "flip"))
    assert 0.02 < (walk[..., 0] > 0.9).mean() < 0.3 and abs(walk - flip).mean() > 0.01
    armature.location, armature.rotation_euler.z = (3, 1, 0), 1.0
    takes.change_card(folder / "walk.npz", first_frame=10)
    rows(armature)["walk"].ghost = True
    bpy.ops.thew.bake_take(filepath=str(folder / "walk.npz"), start_frame=10)
    hips = poses(armature, [25], ["hips"])[0, 0, :, 3]
    ((_, ghost, place),) = shown_ghosts(bpy.context.scene)
    assert ghost.label == "walk" and np.allclose(place @ [*ghost.root, 1], hips, atol=0.01)


def test_a_deleted_take_and_a_card_that_cannot_be_read_are_kept(project):
    armature, folder = project
    (folder / "flip.card.json").write_text('{"format": "thew-take-card", "version": 9}')
    rows(armature)["flip"].note = "lost"
    assert "version" in listing.listed_at(folder / "flip.npz").problem
    (folder / "deleted").mkdir()
    (folder / "deleted" / "flip.npz").write_text("precious")
    bpy.context.window_manager.thew_takes.index = list(rows(armature)).index("flip")
    bpy.ops.thew.delete_take()
    assert set(rows(armature)) == {"walk"} and not bpy.context.window_manager.thew_bake.filepath
    assert (folder / "deleted" / "flip.npz").read_text() == "precious" and takes.glance_at(
        folder / "deleted" / "flip2.npz"
    )
    assert '"version": 9' in (folder / "deleted" / "flip2.card.json").read_text()
    with pytest.raises(RuntimeError, match="holds no directions"):
        bpy.ops.thew.perform_again()


@pytest.mark.engine
def test_a_take_of_an_unsaved_file_joins_it_and_is_performed_again(addon, monkeypatch, tmp_path):
    monkeypatch.setenv("THEW_ENGINE", sys.executable)
    armature = add_quadruped(frames=24)
    settings = armature.thew_direct
    settings.seed, settings.gait, settings.heading = 3, "TROT", 0.5
    first = roots(previewed())
    bpy.ops.thew.record_take()
    bpy.ops.thew.wait(seconds=200)
    bpy.ops.thew.leave_preview()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    (each,) = listing.listed(armature, now=True)
    assert (
        each.path.parent == tmp_path / "thew" / "takes" and each.glance.directions == "Goes ahead, trot, turns, seed 3"
    )
    assert takes.policy_of(each.path) == SHIPPED / "quadruped.safetensors"
    settings.seed, settings.gait, settings.heading = 0, "WALK", 0
    bpy.ops.thew.perform_again()
    assert np.array_equal(roots(settled()), first)
    settings.heading = -0.5
    assert not np.allclose(roots(settled()), first, atol=0.01)
