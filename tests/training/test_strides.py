from dataclasses import replace

import numpy as np
import pytest

from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.body.creature import Clip
from thew.solver.body.scaling import Scaling
from thew.solver.motion.footing import ContactSpheres
from thew.solver.runtime import Batch
from thew.training.performing.recasting import first_policy
from thew.training.planners.strides.planning import Manner, build_and_habits, chosen_gaits, planned_strides
from thew.training.runs.policy import load_policy, save_policy
from thew.training.tasks.catalogue import TASKS, learnable
from thew.training.tasks.environment import Environment
from thew.training.tasks.fitting import objections
from thew.training.tasks.kernels.layout import TaskBatch
from thew.training.tasks.task import Order, Style
from thew.training.tasks.task_file import amended

WALK = Manner(("walk",))


def slide_and_depth(creature, motion):
    """In leg lengths: the most that a foot's lowest point goes while it bears weight, and that any goes underground."""
    spheres, poses = ContactSpheres.of(creature), motion.poses(creature)
    bottoms = spheres.bottoms(creature, poses)
    lowest = spheres.lowest_of_feet(creature, bottoms)[:-1]
    slips = np.take_along_axis(spheres.slips(poses, bottoms)[..., :2], lowest[..., None], 1)
    held = (motion.planted[1:] & motion.planted[:-1])[..., None]
    slide = np.linalg.norm((slips * held).sum(0), axis=1).max()
    return slide / creature.length_scale, -bottoms[:, spheres.legs >= 0, 2].min() / creature.length_scale


def degrees_of(creature, motion, name):
    return np.degrees(np.ptp(motion.angles[:, creature.axis_bodies == creature.body_index[name]], axis=0))


@pytest.mark.parametrize(
    ("name", "gait"),
    [("biped", "walk"), ("biped", "run"), ("quadruped", "walk"), ("quadruped", "trot"), ("monster", "walk")],
)
def test_a_stride_travels_on_feet_that_stay_put_and_within_its_joints(name, gait):
    creature = sample_creature(name)
    stride = planned_strides(creature, Manner((gait,)))[-1]
    slide, depth = slide_and_depth(creature, stride.motion)
    assert stride.motion.travel[0] / creature.length_scale == pytest.approx(stride.timing.stride)
    assert slide < 0.05 * stride.timing.stride
    assert depth < 0.02
    assert ((stride.motion.angles >= creature.ranges[0]) & (stride.motion.angles <= creature.ranges[1])).all()


def test_a_person_walks_with_the_whole_body():
    creature = sample_creature("biped")
    motion = planned_strides(creature, WALK)[-1].motion
    soles = motion.poses(creature).rotations[:, creature.body_index["foot.L"]]
    assert np.degrees(np.ptp(np.arctan2(soles[:, 2, 0], soles[:, 0, 0]))) > 70
    assert degrees_of(creature, motion, "shin.L")[0] > 45
    assert degrees_of(creature, motion, "upper_arm.L").max() > 25
    hand, foot = (motion.poses(creature).positions[:, creature.body_index[name], 0] for name in ("hand.L", "foot.L"))
    assert np.corrcoef(hand - motion.root_positions[:, 0], foot - motion.root_positions[:, 0])[0, 1] < -0.7


def test_a_weak_body_goes_slower_and_keeps_its_feet_down_longer():
    usual = sample_creature("biped")
    strong, weak = (
        planned_strides(each, WALK)[-1].timing for each in (usual, Scaling(111, [("", 0.6)]).applied(usual))
    )
    assert weak.speed < 0.85 * strong.speed
    assert (weak.duties > strong.duties + 0.02).all()


def test_a_weak_leg_is_spared_and_equal_legs_step_alike():
    usual = sample_creature("biped")
    assert np.ptp(build_and_habits(usual)[1].duties) == 0
    lame = Scaling(None, [(usual.legs[0].name, 0.5)]).applied(usual)
    weak, sound = planned_strides(lame, WALK)[-1].timing.duties
    assert weak < 0.9 * sound
    assert Environment(lame, TASKS["stand"], 1, "test").sense_mirror is None


def test_a_gait_that_is_too_much_is_said_beforehand_with_what_would_allow_it():
    usual = sample_creature("biped")
    assert objections(usual, TASKS["run"]) == []
    (finding,) = objections(weak := Scaling(None, [("", 0.3)]).applied(usual), TASKS["run"])
    times = float(finding.message.split("Muscles ")[1].split()[0])
    assert objections(Scaling(None, [("", 1.15 * times)]).applied(weak), TASKS["run"]) == []


def test_the_kernel_gives_the_planned_stride_and_its_targets_move_on_without_a_jump():
    creature = sample_creature("biped")
    environment = Environment(creature, TASKS["walk"], 1, "perform")
    environment.reset()
    environment.direct(Order())
    motion, read, ends, gaps = planned_strides(creature, WALK)[-1].motion, environment.storage.read, None, []
    for setting in (
        TaskBatch.tuning.catching,
        TaskBatch.tuning.side_catching,
        TaskBatch.tuning.aiming,
        TaskBatch.tuning.bracing,
        TaskBatch.tuning.clearing,
    ):
        environment.set(setting, 0)
    for step in range(70):
        environment.step(np.zeros((1, len(environment.action_names))))
        if step > 45:
            wanted = motion.at(read(TaskBatch.gait.clock)[0] * motion.seconds).angles
            np.testing.assert_allclose(read(TaskBatch.joint_references.angle), wanted, atol=0.05)
            gaps.append(abs(read(Batch.axes.target) - read(TaskBatch.joint_references.target)).max())
            ends = read(Batch.axes.target_speed)
    assert max(gaps) < 0.05 < abs(ends).max()


def test_a_policy_keeps_its_strides_and_damaged_ones_are_refused(tmp_path):
    policy, path = first_policy(sample_creature("biped"), TASKS["walk"], None), tmp_path / "policy.safetensors"
    save_policy(policy, path)
    np.testing.assert_array_equal(load_policy(path).controller.strides.joints, policy.controller.strides.joints)
    damaged = replace(policy.controller.strides, leaders=policy.controller.strides.leaders + 2)
    save_policy(replace(policy, controller=replace(policy.controller, strides=damaged)), path)
    with pytest.raises(ThewError, match="strides do not fit"):
        load_policy(path)


def as_clip(motion, name="Stroll"):
    parts = motion.root_positions, motion.root_rotations, motion.angles, motion.planted
    return Clip(name, motion.seconds, True, *(tuple(map(tuple, each.tolist())) for each in parts))


def test_a_borrowed_gait_keeps_its_clips_manner_at_other_speeds():
    creature = sample_creature("biped")
    own, elbow = planned_strides(creature, WALK)[-1], creature.axis_bodies == creature.body_index["forearm.L"]
    clip = as_clip(replace(own.motion, angles=own.motion.angles + elbow * 1.0))
    manner = Manner(("all",), any_speed=True, clip=clip)
    assert chosen_gaits(creature, manner)[0].speeds[1] == pytest.approx(own.timing.speed, rel=0.01)
    strides = planned_strides(creature, manner)
    assert (np.diff([each.timing.stride for each in strides]) > 0.2).all()
    for each in strides[1:]:
        assert each.motion.angles[:, elbow].mean() > own.motion.angles[:, elbow].mean() + 0.8
        assert slide_and_depth(creature, each.motion)[0] < 0.08 * each.timing.stride


def test_a_clip_that_goes_nowhere_gives_no_gait():
    creature = sample_creature("biped")
    marching = replace(creature, clips=(as_clip(planned_strides(creature, WALK)[0].motion),))
    with pytest.raises(ThewError, match="does not travel"):
        objections(marching, replace(TASKS["walk"], style_from="stroll"))
    with pytest.raises(ThewError, match="no planned gait"):
        amended(TASKS["stand"], {"style_from": "Stroll"})


@pytest.mark.parametrize("task", ["stand", "steer"])
def test_a_stand_is_alive_unless_its_liveliness_is_zero(task):
    def movement(liveliness):
        creature = sample_creature("biped")
        environment = Environment(
            creature, replace(TASKS[task], gaits=("walk",), style=Style(liveliness=liveliness)), 1, "perform"
        )
        environment.reset()
        environment.direct(Order(speed=0) if task == "steer" else Order())
        angles = []
        for _ in range(100):
            environment.step(np.zeros((1, len(environment.action_names))))
            angles.append(environment.storage.read(TaskBatch.joint_references.angle)[0])
        return np.degrees(np.ptp(angles[20:], axis=0)).max()

    assert movement(0) == 0
    assert 5 < movement(1) < 30


def test_other_learners_controls_and_orders_step_by_the_pattern():
    walk = replace(TASKS["walk"], pace=0.7)
    assert learnable(walk, False, 2) == walk
    others = (
        learnable(walk, True, 2),
        learnable(replace(walk, control="torque"), False, 2),
        amended(walk, {"orders": "still"}),
    )
    for task in (*others, amended(walk, {"strides": False})):
        assert (task.strides, task.pace, "posture" in task.costs, "foot_paths" in task.costs) == (
            False,
            0.7,
            True,
            False,
        )


def test_a_task_file_with_a_name_of_its_own_falls_back_as_its_skill_does():
    named = amended(TASKS["run"], {"name": "walk", "pace": 0.8})
    assert learnable(named, True, 2) == replace(learnable(TASKS["run"], True, 2), name="walk", pace=0.8)
    assert not learnable(amended(TASKS["terrain"], {"name": "Hike", "strides": True}), True, 2).strides


def test_four_legs_steer_in_all_their_gaits_by_the_pattern_and_in_their_natural_ones_by_strides():
    steer = TASKS["steer"]
    assert [learnable(steer, False, legs).strides for legs in (2, 4, 6)] == [True, False, False]
    assert (
        learnable(replace(steer, gaits=("trot",)), False, 4).strides
        and learnable(TASKS["repertoire"], False, 4).strides
    )
