"""`--muscles skin`: the skin in motion, in files, and among the artist's own things."""

from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.bake_takes import roaming_take
from support.skin_measures import added_keys, flipped, main_bones, played, skin_points, skin_triangles, volume_change
from support.skin_rigs import landing_take, muscle_on, shaped, skin_of
from thew.addon.bake import baking
from thew.addon.bake.actions import fcurves_of
from thew.addon.bake.baking import bake_take
from thew.addon.bake.game_files import read_back
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.saving import bake_file
from thew.addon.engine.library import SHIPPED
from thew.addon.rig.opening import open_rig
from thew.addon.settings.skin import store_looks
from thew.addon.settings.storage import store_plan, stored_plan
from thew.addon.skin.looks import Looks
from thew.solver.errors import ThewError

SKIN = BakeOptions(muscles="skin")


def performed(gait):
    from thew.training.performing.playback import play
    from thew.training.runs.policy import load_policy
    from thew.training.tasks.environment import Order

    return play(load_policy(SHIPPED / "biped.safetensors"), 5, 0, Order(gait=gait)).take


@pytest.mark.engine
def test_a_run_keeps_its_volume_flips_no_face_and_loops(biped):
    armature, _ = biped
    report = bake_take(armature, performed("run"), replace(SKIN, loop=True, begin=2))
    frames, triangles = np.arange(report.first_frame, report.last_frame + 3), skin_triangles(armature)
    plain, skin = played(armature, frames)
    assert volume_change(plain, skin, triangles) < 0.03
    assert not flipped(plain, skin, triangles).any()
    assert abs(skin - plain).max() > 0.005
    assert (skin - plain)[-3:] == pytest.approx((skin - plain)[:3], abs=1e-4)


@pytest.mark.engine
def test_in_a_walk_the_calf_is_fullest_at_push_off(biped):
    armature, take = biped[0], performed("walk")
    calf = (main_bones(armature) == "shin.L") & (skin_points(armature)[:, 2] > 0.2)
    calf &= skin_points(armature)[:, 1] > np.median(skin_points(armature)[calf, 1])
    report = bake_take(armature, take, replace(SKIN, begin=3))
    plain, skin = played(armature, range(report.first_frame, report.last_frame + 1))
    girths = [
        np.linalg.norm(each[:, calf] - plain[:, calf].mean(1, keepdims=True), axis=2).mean(1) for each in (plain, skin)
    ]
    fullest = 3 + (girths[1] - girths[0]).argmax() / 24
    feet = [take.creature.body_index[name] for leg in take.creature.legs for name in leg.foot if name.endswith(".L")]
    down = take.contacts[:, feet].sum(1) > 0
    lifts = take.time[np.flatnonzero(down[:-1] & ~down[1:])]
    assert ((lifts - fullest > -0.05) & (lifts - fullest < 0.15)).any()


def test_slack_flesh_and_fat_jiggle_for_under_half_a_second_and_tense_muscle_does_not(biped):
    armature, creature = biped
    thigh, plan, swings = main_bones(armature) == "thigh.L", stored_plan(armature), {}
    for name, activation, density in (("slack", 0, 1000), ("tense", 1, 1000), ("fat", 1, 900)):
        bones = plan.bones | {"thigh.L": replace(plan.bones["thigh.L"], density=density)}
        store_plan(armature, replace(plan, bones=bones))
        bake_take(armature, landing_take(creature, activation), replace(SKIN, start_frame=0))
        plain, skin = played(armature, range(12, 30), lambda name: "jiggle" in name)
        swings[name] = (skin - plain)[:, thigh, 2].mean(1)
    assert swings["slack"][0] < -0.001 and swings["slack"][:6].max() > 0.0003  # down, and back past its place
    assert abs(swings["tense"]).max() < 0.35 * abs(swings["slack"]).max()
    assert abs(swings["fat"]).max() > abs(swings["slack"]).max()
    for swing in swings.values():
        assert abs(swing[12:]).max() < 0.03 * abs(swing).max()


def test_a_slack_muscle_bulges_as_it_shortens(biped):
    armature, creature = biped
    take = roaming_take(creature)
    take.activations[:] = 0
    store_looks(armature, Looks(most_shapes=len(creature.muscles) * 2))  # so that none shares its shape
    bake_take(armature, take, SKIN)
    knee, flexor, rows = armature.pose.bones["shin.L"], muscle_on(creature, "shin.L", 1), []
    key = next(block for block in added_keys(armature) if block.name == f"Thew {flexor}")
    for frame in range(1, 49, 2):
        bpy.context.scene.frame_set(frame)
        rows.append((knee.vector.angle(knee.parent.vector), key.value))
    assert np.corrcoef(np.transpose(rows))[0, 1] > 0.9 and np.ptp(rows, axis=0)[1] > 0.1


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_a_game_file_plays_the_blends_skin(biped, tmp_path, suffix):
    from thew.addon.anatomy.geometry import nearest

    armature, creature = biped
    take, rig, seconds = roaming_take(creature, 0.5), tmp_path / "rig.blend", np.array([0, 5, 11]) / 24
    store_looks(armature, Looks(colours="material"))
    bpy.ops.wm.save_as_mainfile(filepath=str(rig), copy=True)
    bake_take(armature, take, SKIN)
    plain, wanted = played(armature, 1 + 24 * seconds)
    report = bake_file(rig, take, tmp_path / f"out{suffix}", SKIN)
    assert any("cannot hold the muscles' colours" in note for note in report.notes)
    for points, own in zip(read_back(tmp_path / f"out{suffix}", seconds), wanted, strict=True):
        assert nearest(own, points)[1].max() < 0.002 * creature.height
    assert nearest(plain[-1], points)[1].max() > 0.004 * creature.height


def test_a_game_file_gives_each_half_of_a_mirrored_skin_its_own_muscles(biped, tmp_path):
    import bmesh

    from thew.addon.anatomy.geometry import nearest

    armature, creature = biped
    take, rig, seconds = roaming_take(creature, 0.5), tmp_path / "rig.blend", np.array([11]) / 24
    bpy.ops.wm.save_as_mainfile(filepath=str(rig))
    bake_take(armature, take, SKIN)
    plain, wanted = played(armature, 1 + 24 * seconds)
    skin, mesh = skin_of(open_rig(rig)), bmesh.new()
    mesh.from_mesh(skin.data)
    halving = {"plane_no": (1, 0, 0), "dist": 1e-5, "clear_inner": True}
    bmesh.ops.bisect_plane(mesh, geom=[*mesh.verts, *mesh.edges, *mesh.faces], **halving)
    mesh.to_mesh(skin.data)
    skin.modifiers.new("Mirror", "MIRROR")
    skin.modifiers.move(len(skin.modifiers) - 1, 0)
    bpy.ops.wm.save_as_mainfile(filepath=str(rig))
    assert not bake_file(rig, take, tmp_path / "out.glb", SKIN).warnings
    (points,) = read_back(tmp_path / "out.glb", seconds)
    assert nearest(wanted[0], points)[1].max() < 0.002 * creature.height < nearest(plain[0], points)[1].max() / 2


def snapshot(armature):
    skin = skin_of(armature)
    keys = skin.data.shape_keys
    return (
        keys and [(block.name, block.value, block.data[5].co[:]) for block in keys.key_blocks],
        keys and [each.data_path for each in keys.animation_data.drivers],
        [each.name for each in skin.modifiers],
        sorted(skin.data.attributes.keys()),
        [sorted(each.keys()) for each in (armature, skin.data)],
        [each.keys() for each in (bpy.data.objects, bpy.data.node_groups, bpy.data.materials, bpy.data.collections)],
        len(bpy.data.shape_keys),
    )


@pytest.mark.parametrize("own_keys", [False, True])
def test_one_button_leaves_the_rig_as_the_artist_made_it(biped, own_keys):
    armature, creature = biped
    skin = skin_of(armature)
    skin.modifiers.new("Smooth", "SMOOTH")
    store_looks(armature, Looks(colours="material"))
    if own_keys:
        bake_take(armature, roaming_take(creature, 0.2), BakeOptions(muscles="properties"))
        for name in [name for name in armature.keys() if name.startswith("muscle ")][1:]:  # noqa: SIM118
            del armature[name]
        skin.shape_key_add(name="Basis")
        smile = skin.shape_key_add(name="Thew smile")
        smile.data[5].co.z += 0.1
        target = smile.driver_add("value").driver.variables.new().targets[0]
        target.id, target.data_path = armature, f'["muscle {creature.muscles[0].name}"]'
    before = snapshot(armature)
    for muscles in ("skin", "skin") if own_keys else ("skin", "meshes"):
        bake_take(armature, roaming_take(creature, 0.2), BakeOptions(muscles=muscles))
    assert len(added_keys(armature)) <= 32 + own_keys
    bpy.ops.thew.remove_muscle_shapes()
    for now, then in zip(snapshot(armature), before, strict=True):
        assert now == then
    paths = {each.data_path for action in bpy.data.actions for each in fcurves_of(action) if "muscle" in each.data_path}
    assert len(paths) == own_keys and not [name for name in bpy.data.actions.keys() if "Slack" in name]  # noqa: SIM118


def test_a_bake_that_fails_leaves_no_shapes(biped, monkeypatch):
    armature, creature = biped
    store_looks(armature, Looks(colours="material"))
    before = snapshot(armature)
    monkeypatch.setattr(baking, "measure_skin", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        bake_take(armature, roaming_take(creature, 0.2), SKIN)
    assert snapshot(armature) == before and not bpy.data.actions


def test_each_action_has_its_own_skin_in_a_file_opened_without_scripts(biped, tmp_path):
    armature, creature = biped
    name = armature.name
    for action, muscles in (("Plain", "none"), ("Tense", "skin")):
        bake_take(armature, landing_take(creature, 1), BakeOptions(name=action, muscles=muscles))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "two.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "two.blend"), use_scripts=False)
    armature = bpy.data.objects[name]
    for action, tense in (("Tense", True), ("Plain", False)):
        armature.animation_data.action = bpy.data.actions[action]
        bpy.context.scene.frame_set(3)
        assert any(block.value for block in added_keys(armature)) == tense


@pytest.mark.parametrize("prepared", [False, True])
def test_a_linked_mesh_plays_the_shapes_of_its_own_file_or_says_to_add_them_there(biped, tmp_path, prepared):
    armature, creature = biped
    collection = bpy.data.collections.new("Hero")
    bpy.context.scene.collection.children.link(collection)
    for obj in (armature, skin_of(armature)):
        collection.objects.link(obj)
    if prepared:
        shaped(armature, creature)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, linked):
        linked.collections = ["Hero"]
    shot = linked.collections[0].override_hierarchy_create(
        bpy.context.scene, bpy.context.view_layer, do_fully_editable=True
    )
    armature = next(obj for obj in shot.objects if obj.type == "ARMATURE")
    if not prepared:
        with pytest.raises(ThewError, match="Open its own file"):
            bake_take(armature, landing_take(creature, 1), SKIN)
        return
    bare = skin_points(armature)
    assert not bake_take(armature, landing_take(creature, 1), replace(SKIN, root_motion="in-place")).warnings
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    armature = next(obj for obj in bpy.context.scene.objects if obj.type == "ARMATURE")
    tense = skin_points(armature, 36)
    assert max(block.value for block in added_keys(armature)) > 0.5 and abs(tense - bare).max() > 0.005
