"""Clips in creature.json, what `thew check` says of them, and the commands that make them."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.anatomy_rigs import body, set_up
from support.clip_actions import RIG, curves_of, keyed, squat, walker
from support.commands import succeed
from thew.addon.rig.clips import read_sketch
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig
from thew.cli.commands.rig import creature_from_rig
from thew.solver.body.creature import Joint
from thew.solver.body.creature_file import creature_from_text, creature_to_text, load_creature, save_creature
from thew.solver.errors import ThewError
from thew.solver.motion.findings import check_clips
from thew.solver.motion.footing import grounded
from thew.solver.motion.timing import tidied
from thew.solver.take import load_take


def with_joint(creature, name, joint):
    return replace(creature, bodies=tuple(replace(b, joint=joint) if b.name == name else b for b in creature.bodies))


def test_a_clip_survives_its_file():
    assert creature_from_text(creature_to_text(walker())) == walker()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda clip: clip.update(seconds=0), "seconds must be from"),
        (lambda clip: clip.update(root_positions=clip["root_positions"][:1]), "must have 2 to 10,000"),
        (lambda clip: clip.update(root_positions=[[0, 0, 0]] * 10_001), "10,001 frames"),
        (lambda clip: clip["angles"].pop(), "angles has 60 rows for 61 frames"),
        (lambda clip: clip["angles"][3].pop(), "export the clip again"),
        (lambda clip: clip["planted"][3].append(True), "a row of planted has 3 values, but the legs are 2"),
        (lambda clip: clip["asked"].pop(), "asked has"),
        (lambda clip: clip["angles"][3].__setitem__(0, 90), "radians"),
        (lambda clip: clip["angles"][3].__setitem__(0, float("nan")), "finite|NaN"),
        (lambda clip: clip["angles"][-1].__setitem__(0, 0.5), "its last frame must be its first"),
        (lambda clip: clip["root_rotations"].__setitem__(3, [0, 0, 0, 0]), "unit quaternions"),
        (lambda clip: clip["root_positions"].__setitem__(3, [1e20, 0, 0]), "heights away"),
    ],
)
def test_a_spoilt_clip_is_refused_by_name(spoil, message):
    data = json.loads(creature_to_text(walker()))
    spoil(data["clips"][0])
    with pytest.raises(ThewError, match=message):
        creature_from_text(json.dumps(data))


def test_what_the_body_cannot_do_is_named_with_its_bone():
    creature = walker()
    assert check_clips(creature) == []
    knee = body(creature, "shin.L").joint
    stiff = with_joint(creature, "shin.L", replace(knee, axes=(replace(knee.axes[0], range=(-0.1, 0.5)),)))
    limp = with_joint(creature, "shin.L", Joint("passive", knee.axes))
    muscles = (replace(m, max_speed=m.max_speed / 10) if m.path[-1].body == "shin.L" else m for m in creature.muscles)
    slow = replace(creature, muscles=tuple(muscles))
    for changed, words in ((stiff, "stops at 29°"), (limp, "is passive"), (slow, "is too slow for Move")):
        for clip in (creature.clips[0], replace(creature.clips[0], asked=())):
            (finding,) = check_clips(replace(changed, clips=(clip,)))
            assert (finding.body, words in finding.message) == ("shin.L", True)


@pytest.mark.engine
def test_check_prints_the_notes_and_the_warnings(tmp_path):
    save_creature(
        with_joint(walker(), "shin.R", replace(body(walker(), "shin.R").joint, kind="passive")), tmp_path / "c.json"
    )
    report = json.loads(succeed("check", tmp_path / "c.json", "--json"))
    assert report["clips"] == {"Move": list(walker().clips[0].notes)}
    assert any('"shin.R" is passive, so it will swing' in problem for problem in report["problems"])


@pytest.mark.engine
def test_check_says_what_the_muscles_lack_for_a_clip_and_for_a_task(tmp_path):
    weak = replace(walker(), muscles=tuple(replace(m, max_force=0.25 * m.max_force) for m in walker().muscles))
    save_creature(weak, tmp_path / "c.json")
    printed = succeed("check", tmp_path / "c.json", "--task", "backflip")
    assert "warning: Move: At " in printed
    assert "A backflip must leave the ground" in printed


@pytest.mark.engine
def test_animate_imitates_the_action_that_it_is_given(tmp_path):
    keyed(squat, 0.3, name="Rig|Dip")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    options = "--clip", "rig|dip", "--closeness", 0.9, "--samples", 1, "--seconds", 0.2, "--threads", 1
    succeed("animate", tmp_path / "rig.blend", "-o", tmp_path / "out.blend", *options)
    take = load_take(tmp_path / "out.run" / "take.npz")
    assert (take.task, take.imitated.name) == ("imitate", "Dip")


def test_rig_exports_several_clips_whatever_the_bones_are_called(tmp_path):
    armature = keyed(squat, 0.3, name="Dip")
    keyed(lambda time: squat(0.6), 0, name="坐る", armature=armature)
    names = {name: f'{name} "骨"]\\[{index}' for index, name in enumerate(RIG.bone_names)}
    for action in bpy.data.actions:
        for curve in curves_of(action):
            old = curve.data_path.split('"')[1]
            curve.data_path = curve.data_path.replace(old, bpy.utils.escape_identifier(names[old]), 1)
    for old, new in names.items():
        armature.data.bones[old].name = new
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    printed = succeed("rig", tmp_path / "rig.blend", "-o", tmp_path / "c.json", "--clip", "dip", "--clip", "坐る")
    creature = load_creature(tmp_path / "c.json")
    dip, pose = creature.clips
    assert 'clip "Dip": It is a one-off move' in printed
    assert {each.name for each in creature.bodies} == set(names.values())
    assert dip.root_positions[0][2] - dip.root_positions[-1][2] == pytest.approx(0.1, abs=0.03)
    assert (pose.name, pose.cycle, np.ptp(pose.angles, axis=0).max()) == ("坐る", True, pytest.approx(0, abs=0.01))


@pytest.mark.parametrize(
    ("file", "height", "action", "speed"),
    [("khronos_fox.glb", 0.6, "Walk", 0.9), ("quat_man.fbx", 1.8, "Man_Walk", 1.6)],
)
def test_real_walks_travel_on_every_foot(rigs, file, height, action, speed):
    (clip,) = creature_from_rig(rigs / file, height, actions=[action]).clips
    assert clip.cycle
    assert clip.root_positions[-1][0] - clip.root_positions[0][0] == pytest.approx(speed * clip.seconds, rel=0.1)
    landings = np.diff(np.array(clip.planted, int), axis=0) > 0
    assert (landings.sum(0) == 1).all()


def test_a_slow_walk_whose_front_feet_sweep_back_faster_than_its_hind_ones_plants_them_all(rigs):
    armature = open_rig(rigs / "more" / "m2m_dragon.glb")
    creature = set_up(read_rig(armature), 3.0)
    assert grounded(creature, tidied(creature, read_sketch(armature, creature, "Walk")))[1].mean(0).min() > 0.33
