import bpy
import pytest

from support.rigify import rigify_file
from support.ui_rigs import body_of, choose_body, creature_of, drag, exported, handle
from thew.addon.samples.catalogue import DESIGNS
from thew.addon.settings.storage import store_plan, stored_plan
from thew.addon.ui.selection import active_body
from thew.addon.ui.workbench import current_draft
from thew.solver.mechanics.muscle_paths import muscle_geometry


def a_knee(armature):
    creature = creature_of(armature)
    return next(name for name in creature.legs[0].bodies if len(body_of(armature, name).joint.axes) == 1)


def edit_all_over(armature, settings):
    settings.creature.height, settings.creature.stronger = 1.2, 1.3
    settings.muscle_index = 2
    settings.muscle.strength, settings.muscle.group = 2.5, "mine"
    drag(armature, "Origin", [value + 0.02 for value in handle(armature, "Origin").position])
    bpy.ops.thew.duplicate_muscle()
    settings.muscle_index = 8
    bpy.ops.thew.remove_muscle()
    choose_body(armature, a_knee(armature))
    settings.body.mass, settings.body.taper_far, settings.body.lower, settings.body.radius = 3.3, 0.5, -0.4, 0.03


@pytest.mark.parametrize("sample", DESIGNS)
def test_a_sample_is_added_ready_and_survives_export_import_export(addon, sample, tmp_path):
    bpy.context.scene.cursor.location = (2, 1, 0)
    bpy.ops.thew.add_sample(sample=sample)
    armature = bpy.context.object
    assert armature.location[:] == (2, 1, 0)
    assert [finding for finding in current_draft(armature).findings if finding.severity == "error"] == []
    assert exported(tmp_path / "first.json").muscles
    store_plan(armature, None)
    bpy.ops.thew.import_creature(filepath=str(tmp_path / "first.json"))
    exported(tmp_path / "second.json")
    assert (tmp_path / "second.json").read_text() == (tmp_path / "first.json").read_text()


def test_an_edited_creature_survives_export_import_export(biped, settings, tmp_path):
    edit_all_over(biped, settings)
    exported(tmp_path / "first.json")
    bpy.ops.thew.import_creature(filepath=str(tmp_path / "first.json"))
    exported(tmp_path / "second.json")
    assert (tmp_path / "second.json").read_text() == (tmp_path / "first.json").read_text()


def test_a_hand_made_creature_survives_export_import_export(arms, tmp_path):
    bpy.ops.thew.mirror_muscle()
    exported(tmp_path / "first.json")
    bpy.ops.thew.import_creature(filepath=str(tmp_path / "first.json"))
    exported(tmp_path / "second.json")
    assert (tmp_path / "second.json").read_text() == (tmp_path / "first.json").read_text()


def test_auto_setup_again_keeps_hand_edits(biped, settings):
    edit_all_over(biped, settings)
    knee = a_knee(biped)

    def edits():
        creature, body = creature_of(biped), body_of(biped, knee)
        mine = [(m.name, m.path, m.strength) for m in stored_plan(biped).muscles if m.group == "mine"]
        colliders = stored_plan(biped).bones[knee].colliders, body.colliders[0].radius
        return creature.height, len(creature.muscles), mine, body.mass, body.joint.axes[0].range, colliders

    before = edits()
    assert len(before[2]) == 3  # the edited muscle, its twin and its copy
    assert bpy.ops.thew.auto_setup() == {"FINISHED"}
    assert edits() == before


def test_guessed_muscles_follow_a_joint_that_changes_type(biped, settings):
    creature = creature_of(biped)
    count, knee = len(creature.muscles), creature.axis_bodies == creature.body_index[a_knee(biped)]
    crossing = (abs(muscle_geometry(creature)[1][:, knee]) > 1e-6).any(1).sum()
    choose_body(biped, a_knee(biped))
    settings.body.joint = "BALL"
    assert len(creature_of(biped).muscles) == count + 8  # two more axes, pulled both ways, in both legs
    assert [finding for finding in current_draft(biped).findings if finding.severity == "error"] == []
    settings.body.passive = True
    assert len(creature_of(biped).muscles) == count - 2 * crossing < count


def test_export_with_no_settings_is_automatic_and_stores_nothing(biped, tmp_path):
    store_plan(biped, None)
    assert len(exported(tmp_path / "automatic.json").legs) == 2
    assert stored_plan(biped) is None


def test_a_click_on_a_finding_selects_its_culprit(arms, settings):
    bpy.ops.thew.mirror_muscle()
    bpy.ops.thew.select_culprit(muscle="biceps.R")
    assert settings.muscle_index == 1
    finding = next(finding for finding in current_draft(arms).findings if finding.body == "upper.R")
    bpy.ops.thew.select_culprit(body=finding.body, muscle=finding.muscle)
    assert arms.data.bones.active.name == "upper.R"


def test_bad_files_get_a_plain_message_and_change_nothing(arms, tmp_path):
    plan = stored_plan(arms)
    (tmp_path / "other.json").write_text("{}")
    for name, cause in (("missing.json", "does not exist"), ("other.json", "not a thew-creature file")):
        with pytest.raises(RuntimeError, match=cause) as raised:
            bpy.ops.thew.import_creature(filepath=str(tmp_path / name))
        assert "Traceback" not in str(raised.value)
    with pytest.raises(RuntimeError, match="it is a folder"):
        bpy.ops.thew.export_creature(filepath=str(tmp_path))
    assert stored_plan(arms) is plan


def test_a_creature_of_another_rig_is_refused(arms, tmp_path):
    exported(tmp_path / "arms.json")
    bpy.ops.thew.add_sample(sample="biped")
    plan = stored_plan(bpy.context.object)
    with pytest.raises(RuntimeError, match="bone") as raised:
        bpy.ops.thew.import_creature(filepath=str(tmp_path / "arms.json"))
    assert "Traceback" not in str(raised.value)
    assert stored_plan(bpy.context.object) is plan


def test_operators_say_what_they_need(addon):
    with pytest.raises(RuntimeError, match="Select an armature"):
        bpy.ops.thew.auto_setup()


def test_a_control_of_a_rigify_rig_stands_for_the_body_that_it_moves(addon):
    bpy.ops.wm.open_mainfile(filepath=str(rigify_file("basic_human")))
    armature = bpy.context.view_layer.objects.active = bpy.data.objects["rig"]
    bpy.ops.thew.auto_setup()
    draft = current_draft(armature)
    for control, part in (("thigh_fk.L", "thigh.L"), ("forearm_fk.R", "forearm.R"), ("foot_fk.L", "foot.L")):
        choose_body(armature, control)
        assert active_body(armature, draft) == draft.body_of(f"DEF-{part}")
