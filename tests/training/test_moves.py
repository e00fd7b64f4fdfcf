from dataclasses import replace

import numpy as np
import pytest

from support.training_clips import with_clip
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.mechanics.joint_strength import JointStrength
from thew.solver.mechanics.statics import centre_of_mass
from thew.solver.runtime import Batch
from thew.training.evaluation.move_figures import MoveMeter
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.environment import Environment
from thew.training.tasks.kernels.layout import TaskBatch
from thew.training.tasks.task import CONTROLS, Order, Style


def started(creature, task, count=1, purpose="perform", **changes):
    creature = sample_creature(creature) if isinstance(creature, str) else creature
    task = replace(TASKS[task], **changes)
    environment = Environment(creature, task, count, purpose)
    environment.reset()
    return environment


def hold(environment, steps, **actions):
    """Steps with every action whose name ends in a keyword at that value, and the rest at zero."""
    values = [sum(value for end, value in actions.items() if name.endswith(end)) for name in environment.action_names]
    return [environment.step(np.tile(values, (environment.count, 1))) for _ in range(steps)]


def costs(environment):
    return dict(zip(environment.task.costs, environment.storage.read(TaskBatch.costs.value).T, strict=True))


def test_training_starts_all_along_a_reference_in_its_pose_and_at_its_speed():
    environment = started(with_clip("quadruped"), "imitate", 64, "train", variation=0.0)
    read = environment.storage.read
    assert len(np.unique(read(TaskBatch.reference.frame))) > 30
    assert 0.05 < read(TaskBatch.reference.airborne).mean() < 0.5
    assert read(Batch.axes.angle) == pytest.approx(read(TaskBatch.joint_references.angle), abs=1e-5)
    assert read(TaskBatch.measured.height) == pytest.approx(read(TaskBatch.reference.height), abs=0.02)
    assert read(Batch.whole.velocity) == pytest.approx(read(TaskBatch.reference.velocity), abs=0.06)
    assert read(Batch.whole.angular_momentum) == pytest.approx(read(TaskBatch.reference.momentum), abs=0.03)


def test_the_reflex_alone_makes_half_a_jump_so_its_targets_hold_the_torques():
    environment = started("quadruped", "jump")
    heights = []
    for _ in range(environment.move_steps):
        hold(environment, 1)
        heights.append(
            environment.per_creature(TaskBatch.measured.height)[0]
            - environment.get(TaskBatch.settings.stance_centre)[2]
        )
    assert min(heights[:30]) < -0.25
    assert max(heights) > 0.4 * environment.motions[0].goal[0]


def test_a_cycle_keeps_its_length_and_a_one_off_ends_training_episodes():
    creature = with_clip("biped", cycle=True)
    cycling = started(creature, "imitate")
    hold(cycling, 250)
    laps = 250 * cycling.seconds_per_step / creature.clips[0].seconds
    assert cycling.move_steps is None
    assert cycling.per_creature(TaskBatch.reference.phase)[0] == pytest.approx(laps % 1, abs=0.005)
    once = started("quadruped", "jump", 32, "train", endings=())
    assert sum(outcome.timed_out.sum() for outcome in hold(once, 120)) > 40


def test_a_jump_is_ordered_in_metres_within_what_it_learned():
    environment = started("biped", "jump")
    environment.direct(Order(height=0.3, distance=0.5))
    goal = [
        environment.per_creature(name)[0]
        for name in (TaskBatch.reference.goal_height, TaskBatch.reference.goal_distance)
    ]
    assert np.multiply(goal, environment.creature.length_scale) == pytest.approx((0.3, 0.5))
    with pytest.raises(ThewError, match=r"height of 0\.23 to 0\.50 m, not 2"):
        environment.direct(Order(height=2))
    with pytest.raises(ThewError, match="cannot be told how to jump"):
        started("biped", "walk").direct(Order(height=0.3))


def test_closeness_trades_the_pose_against_effort():
    loose, close = (started(with_clip("biped"), "imitate", style=Style(closeness=each)) for each in (0.0, 1.0))
    for environment in (loose, close):
        hold(environment, 5, **{":0": 0.5})
    assert costs(close)["limbs"] > 10 * costs(loose)["limbs"] > 0
    assert costs(loose)["effort"] > 10 * costs(close)["effort"] > 0


def test_the_figures_of_a_creature_that_falls_show_no_success():
    for task, figure in (("backflip", "flips_and_stands"), ("jump", "lands_at_height"), ("getup", "up_in_time")):
        environment = started("biped", task, 8, "test")
        meter, alive = MoveMeter(environment), np.ones(8, bool)
        for _ in range(150):
            alive = alive & (hold(environment, 1, **{"L:0": 1.0})[0].endings == 0)
            meter.note(alive)
        assert meter.figures()[figure] == 0


@pytest.mark.parametrize("name", ["biped", "quadruped"])
def test_getting_up_is_tested_from_lying_still_any_way_round(name):
    environment = started(name, "getup", 64, "test")
    gravity = environment.senses()[:, :3]
    assert (environment.per_creature(TaskBatch.measured.risen) == 0).all()
    assert np.median(environment.per_creature(TaskBatch.measured.height)) < 0.3
    assert (np.ptp(gravity, axis=0) > 1).sum() >= 2  # on its back or front, and on either side
    assert abs(environment.storage.read(Batch.whole.velocity)).max() == 0


def test_only_its_grips_keep_a_climber_on_the_wall():
    def slide(grip):
        environment = started("monster", "climb", halting=1.0)
        assert environment.storage.read(Batch.whole.ground_normal)[0, 0] == pytest.approx((-0.985, 0, 0.174), abs=1e-3)
        before = environment.stepper.centres()[0, 2]
        hold(environment, 24, grip=grip)
        return before - environment.stepper.centres()[0, 2]

    assert slide(0) < 0.6
    assert slide(-3) > 3


def test_the_wall_steepens_with_success():
    environment = started("monster", "climb", 32, "train")

    def angles():
        return np.degrees(np.arccos(environment.storage.read(Batch.whole.ground_normal)[:, 0, 2]))

    assert angles() == pytest.approx(24, abs=0.1)
    environment.storage.write(TaskBatch.episode.level, 7)
    environment.reset()
    assert np.median(angles()) == pytest.approx(82.4, abs=0.1)


@pytest.mark.parametrize(("polish", "is_rough"), [(0.5, False), (1.0, True)])
def test_once_polished_failing_does_not_keep_every_creature_off_rough_ground(polish, is_rough):
    environment = started("biped", "stand", 64, "train", ground="mixed")
    environment.set(TaskBatch.settings.polish, polish)
    fell = np.any([outcome.endings > 0 for outcome in hold(environment, 150, **{":0": 3})], 0)
    sheltered = environment.storage.read(TaskBatch.episode.sheltered)[:, 0] > 0
    on_rough = environment.storage.read(Batch.whole.height_field)[:, 0] > 0
    assert fell.all() and 0 < sheltered.sum() < 64
    assert np.array_equal(on_rough, ~sheltered & is_rough)


def test_slopes_tilt_every_way_within_their_range():
    normals = started("quadruped", "walk", 64, "test", slopes=(0.05, 0.08)).storage.read(Batch.whole.ground_normal)[
        :, 0
    ]
    slopes = normals[:, :2] / normals[:, 2:]
    assert 0.05 <= np.hypot(*slopes.T).min() < 0.055 < 0.075 < np.hypot(*slopes.T).max() <= 0.08
    assert (np.ptp(slopes, axis=0) > 0.11).all()


@pytest.mark.parametrize("control", CONTROLS)
def test_no_control_can_move_the_centre_of_mass_in_the_air(control):
    environment = started("quadruped", "walk", control=control)
    environment.set_ground(None)
    environment.set_world(gravity=0, friction=1)
    chance, before = np.random.default_rng(0), environment.storage.read(Batch.axes.angle)
    for _ in range(20):
        environment.step(chance.normal(size=(1, len(environment.action_names))) * 3)
    assert abs(environment.storage.read(Batch.axes.angle) - before).max() > 0.3
    assert environment.stepper.centres()[0] * environment.creature.length_scale == pytest.approx(
        centre_of_mass(environment.creature), abs=0.01
    )


@pytest.mark.parametrize(
    ("control", "column"), [("torque", Batch.motors.torque), ("speed", Batch.motors.speed_strength)]
)
def test_motors_stand_in_for_muscles_and_are_no_stronger(control, column):
    environment = started("quadruped", "walk", control=control)
    hold(environment, 6, **{f":{axis}": 4.0 for axis in range(3)})
    joints, acted = JointStrength.of(environment.creature), environment.controller.acted_axes
    torques = environment.storage.read(column)[0] * environment.stepper.units.torque
    assert torques[acted] == pytest.approx(joints.greatest[acted], rel=1e-4)
    assert not environment.storage.read(Batch.muscles.activation)[0, joints.arms[:, acted].any(1)].any()


def test_placing_the_feet_moves_them_that_way():
    def feet(**actions):
        environment = started("quadruped", "stand", control="feet")
        environment.set_ground(None)
        environment.set_world(gravity=0, friction=1)
        hold(environment, 20, **actions)
        rotation = environment.storage.read(Batch.whole.orientation)[0, 0]
        return environment.storage.read(TaskBatch.feet.position)[0].mean(0) + np.array([2 * rotation[2], 0, 0])

    assert (feet(ahead=1.0) - feet())[0] == pytest.approx(0.13, abs=0.05)
    assert (feet(lift=1.0) - feet())[2] == pytest.approx(0.08, abs=0.03)
