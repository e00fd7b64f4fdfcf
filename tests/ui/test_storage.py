import json

import bpy
import pytest

from support.ui_rigs import add_boxes, choose_body, creature_of, exported
from thew.addon.settings.storage import store_plan, stored_plan
from thew.addon.ui.workbench import current_draft, fresh_draft
from thew.solver.errors import ThewError


def saved(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    return str(path)


def activate(armature):
    bpy.context.view_layer.objects.active = armature
    return armature


def brought_in(path, link):
    with bpy.data.libraries.load(path, link=link) as (source, target):
        target.objects = source.objects
    collection = bpy.context.collection
    for each in target.objects:
        collection.objects.link(each)
    return activate(next(each for each in target.objects if each.type == "ARMATURE"))


def overridden(path):
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(path, link=True) as (_, target):
        target.collections = ["Character"]
    target.collections[0].override_hierarchy_create(bpy.context.scene, bpy.context.view_layer, do_fully_editable=True)
    return the_override()


def the_override():
    return activate(next(each for each in bpy.data.objects if each.override_library and each.type == "ARMATURE"))


def as_character():
    collection = bpy.data.collections.new("Character")
    bpy.context.scene.collection.children.link(collection)
    for each in bpy.data.objects:
        collection.objects.link(each)


def edit_bones(armature, edit):
    bpy.ops.object.mode_set(mode="EDIT")
    edit(armature.data.edit_bones)
    bpy.ops.object.mode_set(mode="OBJECT")


def physics(creature):
    return creature.bodies, creature.muscles


def test_settings_survive_saving_and_reopening(arms, settings, tmp_path):
    settings.muscle.strength = 1.7
    before = exported(tmp_path / "before.json")
    bpy.ops.wm.open_mainfile(filepath=saved(tmp_path / "rig.blend"))
    assert exported(tmp_path / "after.json") == before


def test_an_appended_copy_keeps_its_settings_though_its_meshes_are_renamed(arms, tmp_path):
    add_boxes(arms, "Shield", {"hand.L": ((0.9, -0.1, 0.4), (1.0, 0.1, 0.6))})
    bpy.ops.thew.measure_again()
    bpy.ops.thew.toggle_mesh(mesh="Shield")
    before = creature_of(arms)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), copy=True)
    copy = brought_in(str(tmp_path / "rig.blend"), link=False)
    assert (copy.name, stored_plan(copy).meshes) == ("Rig.001", ("Skin.001",))
    assert physics(creature_of(copy)) == physics(before)


def test_a_duplicate_has_settings_of_its_own(arms, settings):
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.duplicate()
    copy = bpy.context.object
    assert physics(creature_of(copy)) == physics(creature_of(arms))
    settings.muscle.strength = 3
    assert [stored_plan(each).muscles[0].strength for each in (arms, copy)] == [1, 3]


def test_an_override_follows_its_library_until_it_is_edited(arms, tmp_path):
    as_character()
    library = saved(tmp_path / "library.blend")
    overridden(library)
    shot = saved(tmp_path / "shot.blend")
    bpy.ops.wm.open_mainfile(filepath=library)
    bpy.ops.thew.mirror_muscle()
    bpy.data.objects["Rig"].data.bones["fore.L"].name = "radius.L"
    saved(library)

    bpy.ops.wm.open_mainfile(filepath=shot)
    assert [muscle.path[-1].body for muscle in creature_of(the_override()).muscles] == ["radius.L", "fore.R"]
    bpy.context.scene.thew.live_mirror = False
    bpy.ops.thew.remove_muscle()
    choose_body(the_override(), "chest")
    bpy.context.scene.thew.body.mass = 11
    bpy.ops.wm.open_mainfile(filepath=saved(shot))
    creature = creature_of(the_override())
    assert ([muscle.name for muscle in creature.muscles], creature.bodies[0].mass) == (["biceps.R"], 11)


def test_an_override_keeps_settings_that_its_library_never_had(arms, tmp_path):
    store_plan(arms, None)
    as_character()
    overridden(saved(tmp_path / "library.blend"))
    bpy.ops.thew.start_by_hand()
    plan = stored_plan(the_override())
    bpy.ops.wm.open_mainfile(filepath=saved(tmp_path / "shot.blend"))
    assert stored_plan(the_override()) == plan


def test_a_linked_rig_exports_but_refuses_edits_that_would_be_lost(arms, tmp_path):
    before, path = creature_of(arms), saved(tmp_path / "library.blend")
    bpy.ops.wm.read_homefile(use_empty=True)
    brought_in(path, link=True)
    assert physics(exported(tmp_path / "linked.json")) == physics(before)
    with pytest.raises(RuntimeError, match="make a library override"):
        bpy.ops.thew.mirror_muscle()


def test_renamed_and_swapped_bones_keep_their_muscles(arms):
    before, bones = creature_of(arms), arms.data.bones
    bones["upper.L"].name = "humerus"
    bones["fore.L"].name = "spare"
    bones["fore.R"].name = "fore.L"
    bones["spare"].name = "fore.R"
    after = creature_of(arms)
    assert [point.body for point in after.muscles[0].path] == ["humerus", "fore.R"]
    assert [point.position for point in after.muscles[0].path] == [point.position for point in before.muscles[0].path]
    assert ("humerus", "upper.R") in after.mirror_bodies


def test_a_bone_that_is_moved_and_renamed_at_once_is_recognised(arms):
    def edit(bones):
        bones["fore.L"].tail.x += 0.05
        bones["fore.L"].name = "radius"

    edit_bones(arms, edit)
    assert stored_plan(arms).muscles[0].path[-1].bone == "radius"


def test_a_deleted_bone_gives_a_finding_even_if_another_takes_its_name(arms, settings, tmp_path):
    edit_bones(arms, lambda bones: bones.remove(bones["fore.L"]))
    found = [finding for finding in current_draft(arms).findings if finding.muscle == "biceps.L"]
    assert "fore.L" in found[0].message
    assert exported(tmp_path / "broken.json").muscles == ()
    settings.muscle.strength = 2
    arms.data.bones["fore.R"].name = "fore.L"
    assert creature_of(arms).muscles == ()
    bpy.ops.thew.forget_missing()
    assert stored_plan(arms).muscles == ()
    assert not [finding for finding in current_draft(arms).findings if "deleted" in finding.message]


def test_a_mesh_edit_is_found_until_it_is_measured_again(arms):
    clean = {finding.message for finding in current_draft(arms).findings}
    mass = creature_of(arms).mass
    for vertex in bpy.data.objects["Skin"].data.vertices:
        vertex.co.y = 0.2 + 2 * (vertex.co.y - 0.2)
    (stale,) = {finding.message for finding in fresh_draft(arms).findings} - clean
    assert "mass" in stale
    bpy.ops.thew.measure_again()
    assert stale not in [finding.message for finding in current_draft(arms).findings]
    assert creature_of(arms).mass == pytest.approx(2 * mass, rel=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{broken", "not valid JSON"), (json.dumps({"format": "thew-settings", "version": 99}), "newer Thew")],
)
def test_settings_that_cannot_be_read_are_reported_and_kept(arms, text, cause):
    arms.thew_settings = text
    with pytest.raises(ThewError, match=cause):
        stored_plan(arms)
    with pytest.raises(RuntimeError, match=cause):
        bpy.ops.thew.auto_setup()
    assert arms.thew_settings == text


def test_a_real_shot_keeps_edits_on_its_overridden_rig(addon, rigs, tmp_path):
    def shot_rig():
        return activate(
            max((o for o in bpy.context.scene.objects if o.type == "ARMATURE"), key=lambda o: len(o.pose.bones))
        )

    bpy.ops.wm.open_mainfile(filepath=str(rigs / "m2m/human/animation-human-backflip.blend"), use_scripts=False)
    for library in bpy.data.libraries:
        library.filepath = str(rigs / "m2m/rig-human.blend")
        library.reload()
    assert shot_rig().override_library
    bpy.ops.thew.auto_setup()
    bpy.ops.thew.remove_muscle()
    choose_body(shot_rig(), creature_of(shot_rig()).legs[0].name)
    bpy.context.scene.thew.body.mass = 9
    before = exported(tmp_path / "before.json")
    assert before.bodies[before.body_index[before.legs[0].name]].mass == 9
    bpy.ops.wm.open_mainfile(filepath=saved(tmp_path / "shot.blend"), use_scripts=False)
    shot_rig()
    assert exported(tmp_path / "after.json") == before
