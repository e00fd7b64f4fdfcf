"""Shots that take over from the artist's keys, perform some of them, and end in their pose."""

from dataclasses import replace

import numpy as np
import pytest

from support.made_policies import shipped
from thew.solver import ThewError
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.mechanics.interpolation import interpolated, interpolated_rotations
from thew.solver.mechanics.inverse_kinematics import joint_angles
from thew.solver.mechanics.posing import Pose, pose_frames
from thew.solver.mechanics.transforms import body_moves
from thew.solver.runtime.recording import replay
from thew.training.following.groups import bodies_in
from thew.training.performing.beats.abilities import Abilities
from thew.training.performing.beats.own_keys import OwnKeys
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.beats.search import Search, staged
from thew.training.performing.shot import Shot, plain_cues, shot_from
from thew.training.planners.legs import foot_homes
from thew.training.planners.stepping_pattern import PARTS
from thew.training.runs.repertoire import Repertoire

RATE = 24


def shot_of(*beats, first=1, start=None, **keys):
    script = Script(beats, first, {"Bird": np.ones((1, 3))}, **keys)
    return shot_from(Shot(RATE, (), plain_cues(2, 0), start=start, script=script).arrays())


def performed(*beats, **options):
    played = Search(Repertoire(shipped("biped")), shot_of(*beats, **options)).run()
    assert (played.faults, played.take.fall) == ([], None)
    return played.take


def at_frames(take, count):
    rows = np.interp(np.arange(count) / RATE, take.time, np.arange(len(take.time)))
    return Pose.of(interpolated(take.positions, rows), interpolated_rotations(take.rotations, rows))


def waving(creature, frames, at=(0, 0, 0)):
    """The left arm and the head swing through half of their ranges, once a second."""
    moved = (bodies_in(creature, "upper_arm.L") | bodies_in(creature, "head"))[creature.axis_bodies]
    lower, upper = creature.ranges
    angles = (
        moved * np.where(upper > -lower, upper, lower) * (0.3 + 0.2 * np.sin(np.arange(frames) / RATE * 6))[:, None]
    )
    poses = pose_frames(creature, np.add(creature.bodies[0].pivot, at), (1, 0, 0, 0), angles)
    return OwnKeys(1, body_moves(creature, poses)), angles, moved


def test_its_arm_and_head_perform_the_keys_while_it_walks():
    creature = shipped("biped").creature
    keys, angles, moved = waving(creature, 72)
    misses = {}
    for keyed in ((), ("arms", "head")):
        take = performed(Beat("walk", seconds=3), keys=keys, keyed=keyed)
        misses[keyed] = np.degrees(abs(joint_angles(creature, at_frames(take, 70).rotations) - angles[:70])[24:, moved])
        assert centres_of_mass(creature, take.poses)[-1, 0] > 2
    assert misses["arms", "head"].mean() < 4 and misses[()].mean() > 15
    np.testing.assert_array_equal(replay(take).positions, take.positions)
    assert not take.replay["input.bodies.push"].any()


@pytest.mark.parametrize("in_place", [False, True])
def test_it_takes_over_from_a_keyed_run_at_its_speed(in_place):
    creature = shipped("biped").creature
    run = at_frames(performed(Beat("run", seconds=5)), 70)
    moves, speed = body_moves(creature, run), np.diff(centres_of_mass(creature, run)[[-13, -1], 0]).item() * 2
    moves[:, :, 0, 3] -= run.positions[:, :1, 0] * in_place
    keys = OwnKeys(1, moves)
    take = performed(Beat("run", seconds=3, speed=speed), first=70, start=keys.at(70), keys=keys, takes_over=True)
    assert take.positions[0] == pytest.approx(keys.poses(creature, [70]).positions[0], abs=0.03)
    speeds = np.diff(centres_of_mass(creature, at_frames(take, 13))[:, 0]) * RATE
    assert speed > 2 and [speeds[0], speeds.mean()] == pytest.approx([speed] * 2, rel=0.15)


def test_it_walks_to_where_the_pose_is_and_takes_it():
    creature = shipped("biped").creature
    keys = waving(creature, 140, at=(2.5, 0.4, 0))[0]
    take = performed(Beat("walk"), Beat("Pose.", frame=140), keys=keys)
    misses = np.linalg.norm(take.positions[-1] - keys.poses(creature, [140]).positions[0], axis=1)
    assert abs(take.time[-1] * RATE - 139) <= 1 and misses.max() < 0.06 * creature.height


def test_keys_that_cannot_be_performed_are_refused():
    abilities, keys = Abilities.of(Repertoire(shipped("biped"))), waving(shipped("biped").creature, 9)[0]
    for beat, keyed, words in (
        (Beat("stand"), ("legs",), "it is a leg"),
        (Beat("stand"), ("tail",), "no simulated bone or group"),
        (Beat("stand", look_at="Bird"), ("head",), "cannot look at something too"),
    ):
        with pytest.raises(ThewError, match=words):
            staged(shot_of(beat, keys=keys, keyed=keyed), abilities)
    with pytest.raises(ThewError, match="not those of this creature"):
        staged(shot_of(Beat("pose", frame=9), keys=replace(keys, moves=keys.moves[:, 1:])), abilities)
    with pytest.raises(ThewError, match="damaged"):
        shot_of(Beat("pose", frame=9))


def test_its_feet_stand_as_wide_as_the_pose_has_them():
    policy = shipped("biped")
    creature, controller, homes = policy.creature, policy.controller, foot_homes(policy.creature)
    angles = 0.15 * controller.pattern_angles[:, PARTS.index("aside")] * np.sign(homes[controller.pattern_legs, 1])
    poses = pose_frames(creature, creature.bodies[0].pivot, (1, 0, 0, 0), np.tile(angles, (70, 1)))
    take = performed(Beat("pose", frame=70), keys=OwnKeys(1, body_moves(creature, poses)))
    feet = [creature.body_index[name] for name in ("foot.L", "foot.R")]
    usual, keyed, found = (np.ptp(each[feet, 1]) for each in (creature.pivots, poses.positions[0], take.positions[-1]))
    assert found - usual == pytest.approx(keyed - usual, rel=0.5)
