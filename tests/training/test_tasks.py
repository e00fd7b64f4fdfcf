from dataclasses import replace

import numpy as np
import pytest

from support.training_clips import with_clip
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.mechanics.posing import pose_creature
from thew.solver.runtime import Batch
from thew.training.evaluation.trials import drop_test, hold_test
from thew.training.planners import stepping_pattern
from thew.training.planners.gaits import gaits_for
from thew.training.tasks import courses
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.environment import Environment
from thew.training.tasks.kernels.clambering import holds
from thew.training.tasks.kernels.layout import TaskBatch
from thew.training.tasks.kernels.senses import SENSES
from thew.training.tasks.kernels.stroking import stroking
from thew.training.tasks.symmetry import find_symmetry
from thew.training.tasks.task import Order, Style
from thew.training.tasks.task_file import find_task

FOUR_FEET = np.array([(-1, 1), (1, 1), (-1, -1), (1, -1)])  # left hind, left fore, right hind, right fore


def environment(name, task, count=1, purpose="perform", **options):
    creature = with_clip(name) if task.orders == "clip" else sample_creature(name)
    return Environment(creature, task, count, purpose, **options)


def test_four_legged_gaits_have_their_textbook_footfalls():
    gaits = {gait.name: gait for gait in gaits_for(FOUR_FEET, ["all"])}
    assert gaits["walk"].footfalls == (0, 0.25, 0.5, 0.75)
    assert gaits["trot"].footfalls == (0, 0.5, 0.5, 0)
    assert gaits["pace"].footfalls == (0, 0, 0.5, 0.5)
    assert gaits["bound"].footfalls == (0, 0.5, 0, 0.5)
    assert len(set(gaits["gallop"].footfalls)) == 4


def test_gaits_follow_the_number_of_legs():
    six = np.array([(x, y) for y in (1, -1) for x in (-1, 0, 1)])
    assert gaits_for(six, ["walk"])[0].footfalls == (0, 0.5, 0, 0.5, 0, 0.5)
    assert [gait.name for gait in gaits_for(six, ["all"])] == ["wave", "tripod", "run"]
    walk, run = gaits_for(np.array([(0, 1), (0, -1)]), ["all"])
    assert walk.duty > 0.5 > run.duty
    with pytest.raises(ThewError, match='gait for 6 legs "gallop"'):
        gaits_for(six, ["gallop"])


@pytest.mark.parametrize("name", ["biped", "quadruped", "monster"])
def test_the_pattern_lifts_each_foot_straight_up(name):
    creature = sample_creature(name)
    pose = pose_creature(
        creature, stepping_pattern.find_pattern(creature).angles[:, stepping_pattern.PARTS.index("lift")]
    )
    for leg, home in zip(creature.legs, stepping_pattern.foot_homes(creature), strict=True):
        moved = pose.place(creature, stepping_pattern.sole_points(creature, leg)[0][0], home) - home
        assert moved / creature.length_scale == pytest.approx((0, 0, stepping_pattern.LIFT), abs=0.03)


@pytest.mark.parametrize("name", ["biped", "monster"])
def test_mirrored_actions_give_mirrored_senses(name):
    still = Style(liveliness=0)  # both twins would glance to the same side
    task = replace(
        TASKS["walk"], senses=tuple(sense.__name__ for sense in SENSES if sense not in (stroking, holds)), style=still
    )
    twins = environment(name, task, count=2)
    senses, actions = twins.sense_mirror, twins.action_mirror
    twins.reset()
    twins.storage.write(TaskBatch.gait.clock, [[0.1], [0.6]])  # the mirror image is half a stride on
    move = np.random.default_rng(0).normal(size=len(twins.action_names)) * 0.3
    for _ in range(3):
        found = twins.step(np.stack([move, move[actions.order] * actions.signs])).senses
    clock = [name.startswith("clock/") for name in twins.sense_names]
    assert abs(found[0] - found[1])[clock].max() > 0.2
    errors = abs(found[0][senses.order] * senses.signs - found[1])
    assert errors.max() < 0.02, twins.sense_names[errors.argmax()]


def test_a_lopsided_creature_is_not_taken_for_symmetric():
    creature = sample_creature("biped")
    left = creature.mirror_bodies[0][0]
    heavy = tuple(replace(body, mass=body.mass + 5) if body.name == left else body for body in creature.bodies)
    assert find_symmetry(creature) is not None
    assert find_symmetry(replace(creature, bodies=heavy)) is None


BODIES = {"swim": "fish", "slither": "fish", "fly": "bird"}


@pytest.mark.parametrize("task", TASKS)
def test_every_task_is_the_same_on_any_number_of_threads(task):
    found = []
    for threads in (1, 2):
        batch = environment(BODIES.get(task, "quadruped"), TASKS[task], 40, "train", threads=threads)
        batch.reset()
        rng = np.random.default_rng(0)
        outcomes = [batch.step(rng.normal(size=(40, len(batch.action_names)))) for _ in range(60)]
        assert any(outcome.endings.any() for outcome in outcomes)
        found.append(np.array([outcome.senses for outcome in outcomes]))
    np.testing.assert_array_equal(*found)
    assert len(set(batch.sense_names)) == found[0].shape[2]


def test_training_varies_the_world_and_a_performance_does_not():
    varied, plain = environment("biped", TASKS["walk"], 200, "train"), environment("biped", TASKS["walk"], 2)
    for batch in (varied, plain):
        batch.reset()
        for _ in range(140):
            batch.step(np.zeros((batch.count, len(batch.action_names))))
            assert batch is varied or not batch.storage.read(Batch.bodies.push).any()
    for column, spread in ((Batch.whole.friction, 0.6), (Batch.muscles.strength, 0.2), (Batch.whole.gravity, 0.1)):
        assert np.ptp(varied.storage.read(column), axis=0).max() == pytest.approx(spread, rel=0.15)
        assert np.ptp(plain.storage.read(column), axis=0).max() == 0


def test_the_clock_stops_at_an_order_to_stand_still():
    batch = environment("quadruped", TASKS["steer"])
    batch.reset()
    batch.set(TaskBatch.tuning.staggering, 100)  # with no policy it is off balance, and would step on
    clocks = []
    for order in (Order(speed=0.5), Order(speed=0)):
        batch.direct(order)
        for _ in range(60):
            batch.step(np.zeros((1, len(batch.action_names))))
            clocks.append(batch.per_creature(TaskBatch.gait.clock)[0])
    assert len(set(clocks[40:60])) == 20
    assert len(set(clocks[100:])) == 1


def test_courses_are_as_steep_and_stepped_as_they_say():
    field = courses.make_course(3, 1.0, leg_length=2.0)
    rises = abs(np.diff(field.heights, axis=0))
    assert rises.max() == pytest.approx(0.15 * 2, rel=0.15)
    slopes = np.degrees(np.arctan(np.hypot(*np.gradient(field.heights, field.spacing))))
    assert slopes[slopes < 25].max() == pytest.approx(15, abs=0.5)
    assert np.ptp(field.height_at(*np.random.default_rng(0).uniform(-1.5, 1.5, (2, 50)))) < 1e-9


def test_a_task_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "sneak.toml"
    path.write_text('Task = "Walk"\r\npace = 5e-1\r\n[style]\r\ncrouch = 1\r\n[costs]\r\nslip = 9\r\n', "utf-8-sig")
    walk = TASKS["walk"]
    assert find_task(str(path)) == replace(
        walk, pace=0.5, style=replace(walk.style, crouch=1), costs=walk.costs | {"slip": 9}
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("pace = 1", "must name the task"),
        ('task = "wlak"', 'did you mean "walk"'),
        ('task = "walk"\npase = 1', 'did you mean "pace"'),
        ('task = "walk"\n[costs]\nslipp = 1', 'did you mean "slip"'),
        ('task = "walk"\n[costs]\nslip = -1', "weight of slip must be from 0"),
        ('task = "walk"\nsenses = ["smell"]', 'unknown sense "smell"'),
        ('task = "walk"\n[style]\nstride = 9', "stride must be from 0.5 to 1.5"),
        ('task = "walk"\npace: 0.5', "line 2"),
        ('task = "walk"\norders = "travle"', 'did you mean "travel"'),
        ('task = "walk"\nground = "terain"', 'did you mean "terrain"'),
        ('task = "climb"\nground = "terrain"', "only one of"),
        ('task = "jump"\nground = "terrain"', "cannot be learned on terrain"),
        ('task = "walk"\nstarts.falen = 1', 'did you mean "fallen"'),
        ('task = "walk"\nstarts.anywhere = 1', "follows clips or leaps"),
        ('task = "walk"\nstarts = { stance = 0, stride = 0 }', "at least one start"),
        ('task = "imitate"\nclip = "A"\nclips = ["B", "C"]', "not both"),
    ],
)
def test_a_faulty_task_file_is_explained(tmp_path, text, words):
    (tmp_path / "task.toml").write_text(text)
    with pytest.raises(ThewError, match=f"task.toml: .*{words}"):
        find_task(str(tmp_path / "task.toml"))


def test_a_sound_creature_passes_both_trials():
    creature = sample_creature("quadruped")
    drop, hold = drop_test(creature), hold_test(creature)
    assert (drop.passed, hold.passed) == (True, True)
    assert drop.take.positions[-1, 0, 2] < 0.6 * hold.take.positions[-1, 0, 2]


def test_the_trials_name_a_weak_joint_and_a_body_with_no_collider():
    creature = sample_creature("quadruped")
    weak = replace(creature, muscles=tuple(replace(m, max_force=m.max_force / 30) for m in creature.muscles))
    assert "gives way" in hold_test(weak).message
    feet = {name for leg in creature.legs for name in leg.foot}
    hollow = replace(creature, bodies=tuple(b if b.name in feet else replace(b, colliders=()) for b in creature.bodies))
    assert "into the ground" in drop_test(hollow).message


def test_a_creature_without_legs_can_still_be_asked_to_keep_still():
    creature = replace(sample_creature("quadruped"), legs=())
    batch = Environment(creature, TASKS["stand"], 2, "test")
    batch.reset()
    outcome = batch.step(np.zeros((2, len(batch.action_names))))
    assert np.isfinite(outcome.senses).all()
    assert outcome.rewards.min() > 0.1
