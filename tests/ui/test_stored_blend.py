"""A .blend and a mass profile that an earlier version wrote."""

import json
import re
from pathlib import Path

import bpy
import pytest

from support.bake_takes import play_error
from support.stored import SECOND, STORED, lacks
from thew.addon.rig.opening import open_rig
from thew.addon.settings import mass_profiles
from thew.addon.settings.skin import stored_looks
from thew.addon.settings.storage import stored_plan
from thew.solver import ThewError, load_creature
from thew.solver.files.schema import to_data
from thew.solver.take import load_take

CHOICES_IN_VERSION_1 = {
    "thew_train": {
        "skill": "STAND SHIFT STEP WALK RUN STEER TERRAIN IMITATE JUMP BACKFLIP GETUP CLIMB",
        "learner": "PPO ES GA NEAT",
        "network": "MLP MAMBA",
        "control": "REFLEX EXCITATION TORQUE SPEED FEET",
    },
    "thew_direct": {
        "start": "STANCE POSE",
        "travel": "AS_TRAINED AHEAD FOLLOW CHASE",
        "gait": "AUTO WALK RUN TROT PACE BOUND GALLOP WAVE TRIPOD",
    },
}


@pytest.fixture
def armature(addon):
    return open_rig(STORED / "rig.blend")


def test_the_settings_open_whole(armature):
    assert not lacks(to_data(stored_plan(armature)), json.loads(armature.thew_settings)["plan"])
    train, direct = armature.thew_train, armature.thew_direct
    assert (train.skill, train.crouch) == ("RUN", 0.25)
    assert (direct.seed, direct.gait, direct.groups[0].strength) == (3, "RUN", 0.5)
    for frame, gravity in ((1, 1), (11, 0.5)):
        bpy.context.scene.frame_set(frame)
        assert direct.gravity == gravity


def test_the_second_releases_beats_physics_solids_and_skin_open_whole(addon):
    armature, crate = open_rig(SECOND / "rig.blend"), bpy.data.objects["Crate"]
    assert not lacks(to_data(stored_plan(armature)), json.loads(armature.thew_settings)["plan"])
    (beat,), (physics,), looks = armature.thew_shot.beats, bpy.context.scene.thew_physics, stored_looks(armature)
    assert (beat.do, beat.goal, beat.ends, beat.frame, armature.thew_shot.keyed) == (
        "RUN",
        crate,
        "FRAME",
        40,
        {"ARMS"},
    )
    assert (physics.rig, physics.parts["arm"].tension, physics.pins[0].bone) == (armature, 0.25, "hand.L")
    assert (crate.thew_solid.use, crate.thew_solid.loose, crate.thew_solid.mass) == (True, True, 4)
    assert (looks.whole.amount, looks.most_shapes) == (1.5, 8)


@pytest.mark.parametrize("group", CHOICES_IN_VERSION_1)
def test_a_stored_number_keeps_its_meaning(armature, group):
    for name, choices in CHOICES_IN_VERSION_1[group].items():
        numbers = {item.identifier: item.value for item in getattr(armature, group).bl_rna.properties[name].enum_items}
        assert [numbers[choice] for choice in choices.split()] == list(range(len(choices.split())))


@pytest.mark.parametrize("group", CHOICES_IN_VERSION_1)
def test_the_manual_lists_every_stored_property(armature, group):
    page = (Path(__file__).resolve().parents[2] / "docs" / "blend-settings.md").read_text()
    rows = page.partition(f"| In `{group}` |")[2].partition("\n\n")[0].splitlines()[2:]
    listed = {name for row in rows for name in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert listed == set(getattr(armature, group).bl_rna.properties.keys()) - {"rna_type", "name"}


def test_they_give_the_creature_that_they_gave(armature, tmp_path):
    bpy.ops.thew.export_creature(filepath=str(tmp_path / "creature.json"))
    now, then = load_creature(tmp_path / "creature.json"), load_creature(STORED / "creature.json")
    assert [muscle.name for muscle in now.muscles] == [muscle.name for muscle in then.muscles]
    assert {body.name: body.mass for body in now.bodies} == pytest.approx(
        {body.name: body.mass for body in then.bodies}, rel=1e-3
    )


def test_the_stored_take_bakes_onto_it(armature):
    bpy.ops.thew.bake_take(filepath=str(STORED / "take.npz"))
    assert play_error(armature, load_take(STORED / "take.npz"), range(1, 4)) < 1e-3


def test_the_mass_profile(addon):
    text, path = (STORED / "mass-profile.json").read_text(), mass_profiles._path("Stored")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    assert mass_profiles.load_profile("Stored") == mass_profiles.MassProfile(900, 2.5, (1, 0.5))
    path.write_text(text.replace('"version": 1', '"version": 9'))
    with pytest.raises(ThewError, match=r"Stored\.json: written by a newer Thew"):
        mass_profiles.load_profile("Stored")
    mass_profiles.delete_profile("Stored")
