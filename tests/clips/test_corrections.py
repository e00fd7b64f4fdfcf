"""Each correction, on actions keyed in real Blender with that one fault."""

from dataclasses import replace
from functools import partial

import bpy
import numpy as np
import pytest

from support.clip_actions import CREATURE, PLAN, creature_with, jump, keyed, said, sketch_of, soles, squat, walk, walker
from thew.solver.body.links import nearest_on_segments
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.mechanics.posing import inertia_matrix
from thew.solver.mechanics.rotations import from_matrix, to_vector
from thew.solver.motion.flights import ballistic
from thew.solver.motion.footing import grounded
from thew.solver.motion.motion import Motion
from thew.solver.motion.timing import tidied


def tidy(armature):
    return tidied(CREATURE, sketch_of(armature))


def assert_feet_hold(creature):
    clip, points = creature.clips[0], soles(creature)
    planted, step = np.array(clip.planted), clip.seconds / (len(points) - 1)
    assert points[..., 2].min() > -0.002
    assert points[..., 2].min(2)[planted].max() < 0.002
    slips = np.linalg.norm(np.diff(points[..., :2], axis=0), axis=3).min(2) / step
    assert slips[planted[1:] & planted[:-1]].max() < 0.03


@pytest.mark.parametrize("fps", [30, 60])
def test_the_same_motion_at_any_frame_rate_gives_the_same_clip(fps):
    one, other = walker(24), walker(fps)
    assert other.clips[0].seconds == pytest.approx(one.clips[0].seconds)
    assert np.not_equal(one.clips[0].planted, other.clips[0].planted)[:-1].sum() <= 4  # a frame at each change
    turned = np.degrees(np.subtract(one.clips[0].angles, other.clips[0].angles))
    assert np.abs(turned).max() < 4
    assert np.sqrt(np.mean(turned**2)) < 0.5
    apart = Motion.of(one.clips[0]).poses(one).positions - Motion.of(other.clips[0]).poses(other).positions
    assert np.linalg.norm(apart, axis=2).mean() < 0.01  # between their keys, the actions differ by up to 0.016 m


def test_a_walk_in_place_travels_as_its_feet_say():
    clip = walker().clips[0]
    assert clip.cycle
    assert said(clip, "keyed in place")
    assert np.subtract(clip.root_positions[-1], clip.root_positions[0]) == pytest.approx([1, 0, 0], abs=0.03)
    assert np.mean(clip.planted[:-1], axis=0) == pytest.approx([0.6, 0.6], abs=0.07)
    assert clip.angles[-1] == clip.angles[0]
    assert_feet_hold(walker())


def test_a_walk_shifts_its_weight_over_each_foot_in_turn():
    """It is keyed with no sway at all, and would fall inwards at every step."""
    creature = walker()
    clip = creature.clips[0]
    centres = centres_of_mass(creature, Motion.of(clip).poses(creature))
    sideways = np.diff(centres[:, 1], 2) / (clip.seconds / (len(centres) - 1)) ** 2
    for leg, planted in enumerate(np.transpose(clip.planted)):
        alone = (planted & (np.sum(clip.planted, axis=1) == 1))[1:-1]
        pressure = (centres[1:-1, 1] - centres[1:-1, 2] / 9.81 * sideways)[alone].mean()
        sole = soles(creature)[1:-1, leg, :, 1][alone].mean(0)
        assert sole.min() - 0.015 < pressure < sole.max() + 0.015


def test_a_walk_that_travels_already_is_left_to():
    sketch, _ = grounded(CREATURE, tidy(keyed(partial(walk, travel=1.0), 1.0)))
    assert sketch.cycle
    assert not said(sketch, "keyed in place")
    assert (sketch.positions[-1, 0] - sketch.positions[0, 0])[0] == pytest.approx(1, abs=0.03)


def test_skating_feet_under_the_floor_are_pinned_on_it():
    creature = creature_with(keyed(partial(walk, floor=-0.2, skating=0.04), 1.0))
    assert said(creature.clips[0], "Raised it by 0.2 m")
    assert said(creature.clips[0], "Pinned its planted feet")
    assert_feet_hold(creature)


@pytest.mark.parametrize("fps", [24, 60])
@pytest.mark.parametrize(("lacking", "how"), [(0, "repeats its first"), (1, "follows its last")])
def test_a_cycle_is_found_with_or_without_its_closing_frame(fps, lacking, how):
    sketch = tidy(keyed(partial(walk, travel=1.0), 1.0 - lacking / fps, fps))
    assert (sketch.cycle, sketch.seconds) == (True, pytest.approx(1.0))
    assert said(sketch, how)
    assert np.abs(sketch.positions[-1] - sketch.positions[0] - (1, 0, 0)).max() < 0.005


def test_half_a_stride_and_a_move_from_rest_to_rest_are_one_offs():
    armature = keyed(walk, 0.5)
    assert not tidy(armature).cycle
    bpy.data.actions["Move"].name = "Half"
    assert not tidy(keyed(jump, 2.1, armature=armature)).cycle
    action = armature.animation_data.action
    action.frame_range, action.use_cyclic = action.frame_range, True
    assert tidy(armature).cycle


def test_a_walk_whose_feet_sink_and_rise_never_flies():
    def wading(time):
        return walk(time) + np.array([(0, 0.06 * np.cos(4 * np.pi * (time - 0.3)))])

    _, planted = grounded(CREATURE, tidy(keyed(wading, 1.0)))
    assert planted.any(1).all()


def test_a_run_with_steps_longer_than_its_legs_flies_between_them():
    sketch = tidy(keyed(walk, 1.0))
    positions = sketch.positions * (2.2, 1, 1)
    _, planted = grounded(CREATURE, replace(sketch, positions=positions, seconds=0.6))
    assert 0.05 < np.mean(~planted.any(1)) < 0.3


def test_a_stray_key_after_a_cycle_and_a_reference_pose_before_it_are_left_out():
    def untidy(time):
        return squat(0) + 0.6 if time < 0.01 else walk(min(time - 1 / 24, 1))

    sketch = tidy(keyed(untidy, 2.0))
    assert (sketch.cycle, sketch.seconds) == (True, pytest.approx(1.0, abs=0.02))
    assert said(sketch, "Left out its first frame")
    assert said(sketch, "in which nothing moves")


def test_a_clip_that_faces_aside_is_turned_forwards():
    armature = keyed(walk, 1.0)
    plain = tidy(armature)
    armature.pose.bones["hips"].rotation_quaternion = np.cos(1.0), 0, np.sin(1.0), 0
    sketch = tidy(armature)
    assert said(sketch, "Turned it by 115°")
    assert np.abs(sketch.positions - plain.positions).max() < 1e-3


def test_stepped_poses_become_smooth_motion_through_them():
    creature = creature_with(keyed(squat, 1.2, fps=30, times=[0, 0.6, 1.2], stepped=True))
    clip = creature.clips[0]
    heights = np.array(clip.root_positions)[:, 2]
    assert said(clip, "3 stepped poses")
    assert heights[0] - heights[len(heights) // 2] == pytest.approx(0.2, abs=0.02)
    assert np.abs(np.diff(heights, 2)).max() / (clip.seconds / (len(heights) - 1)) ** 2 < 5
    assert np.all(clip.planted)
    assert_feet_hold(creature)


def test_a_floating_jump_falls_at_one_g_and_keeps_its_spin():
    armature = keyed(jump, 2.1, fps=30)
    hips = armature.pose.bones["hips"]
    hips.rotation_mode = "XYZ"
    for frame, angle in ((22, 0), (32, 0.5), (42, 0)):  # a turn and back in mid-air, with nothing to push on
        hips.rotation_euler.y = angle
        hips.keyframe_insert("rotation_euler", frame=frame)
    creature = creature_with(armature)
    clip = creature.clips[0]
    poses, step = Motion.of(clip).poses(creature), clip.seconds / (len(clip.angles) - 1)
    flying, centres = ~np.any(clip.planted, axis=1), centres_of_mass(creature, poses)
    accelerations = np.diff(centres, 2, axis=0) / step**2
    assert said(clip, "fell at 0.3 g")
    assert 0.4 < flying.sum() * step < 0.6
    assert np.abs(accelerations[flying[1:-1]] - (0, 0, -9.81)).max() < 0.15
    assert np.abs(accelerations).max() < 3 * 9.81  # no jolt at take-off or landing
    assert_feet_hold(creature)

    masses = np.array([each.mass for each in creature.bodies])
    arms = poses.place(creature, range(len(masses)), [each.centre for each in creature.bodies]) - centres[:, None]
    turned = poses.rotations
    inertias = turned @ [inertia_matrix(each) for each in creature.bodies] @ turned.swapaxes(2, 3)
    spins = to_vector(from_matrix(turned[1:] @ turned[:-1].swapaxes(2, 3)))
    momenta = (masses @ np.cross(arms[:-1], arms[1:]) + np.einsum("fbij,fbj->fi", inertias[1:], spins)) / step
    assert np.ptp(momenta[flying[1:] & flying[:-1]], axis=0).max() < 0.6  # kg m^2 / s


def test_a_jump_too_high_for_the_legs_is_lowered_and_a_right_one_is_kept():
    def flight(height, name):
        air = np.sqrt(8 * height / 9.81)
        sketch = sketch_of(keyed(partial(jump, height=height, air=air), 1.2 + air, 60, name), name)
        sketch, planted = ballistic(CREATURE, *grounded(CREATURE, tidied(CREATURE, sketch)))
        return sketch, np.ptp(sketch.positions[~planted.any(1), 0, 2])

    (modest, kept), (heroic, lowered) = flight(0.4, "Modest"), flight(3.0, "Heroic")
    assert not said(modest, "The jump")
    assert kept == pytest.approx(0.37, abs=0.05)
    assert said(heroic, "higher than these legs can jump")
    assert kept < lowered < 0.55  # about the highest that this body learns to jump


def test_a_crouch_that_drops_faster_than_gravity_is_given_time():
    def ducking(time):
        return np.array([(0, -0.02 - 0.3 * np.sin(np.pi / 2 * np.clip(time / 0.2 - 1, 0, 1)) ** 2), (0, 0), (0, 0)])

    sketch, _ = ballistic(CREATURE, *grounded(CREATURE, tidy(keyed(ducking, 0.6, fps=60))))
    assert said(sketch, "dropped faster than it could fall")
    assert 0.68 < sketch.seconds < 1.0


def test_legs_that_pass_through_each_other_are_moved_apart():
    armature = keyed(lambda time: squat(0) + np.array([(0, 0), (0, 0.1), (0, 0)]), 0.25, times=[0, 0.25])
    armature.pose.bones["thigh.L"].rotation_euler.z = 0.33
    shins = [CREATURE.body_index[name] for name in ("shin.L", "shin.R")]

    def gap(poses):
        (one,), (other,) = (CREATURE.bodies[shin].colliders for shin in shins)
        ends = poses.place(CREATURE, np.repeat(shins, 2), [one.start, one.end, other.start, other.end])[0]
        return np.linalg.norm(np.subtract(*nearest_on_segments(*ends))) - one.radius - other.radius

    assert gap(sketch_of(armature).poses) < -0.03
    creature = creature_with(armature)
    assert gap(Motion.of(creature.clips[0]).poses(creature)) > -0.008


def test_a_cycle_too_quick_for_the_muscles_is_slowed():
    clip = creature_with(keyed(lambda time: walk(2.4 * time), 1 / 2.4, fps=60), replace(PLAN, stronger=0.5)).clips[0]
    assert said(clip, "Slowed it from 0.42 s")
    assert clip.seconds > 0.47
