from dataclasses import replace

import numpy as np
import pytest

from support.anatomy_rigs import rig_of, set_up, snake_rows
from support.engine_figures import ahead
from support.stroke_figures import centres, off_the_curve, pace_of, round_trip
from thew.addon.bake.cycles import best_cycle
from thew.addon.engine.library import SHIPPED
from thew.addon.samples.catalogue import sample_creature
from thew.solver import ThewError
from thew.solver.body.creature import Clip
from thew.solver.fluid import Fluid, Scales
from thew.solver.runtime import Batch
from thew.solver.runtime.recording import replay
from thew.training.evaluation.scoring import evaluate
from thew.training.performing.performer import perform
from thew.training.performing.playback import play
from thew.training.planners.strokes.planning import Wish, planned_stroke
from thew.training.planners.strokes.recognising import skill_in
from thew.training.planners.strokes.stroke import BEAT, PHASES, Stroke, angles_of
from thew.training.runs.policy import load_policy, pack_policy, unpack_policy
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS, orders_of
from thew.training.tasks.environment import Environment
from thew.training.tasks.task import Order
from thew.training.tasks.task_file import checked
from thew.training.trainer import Training


@pytest.fixture(scope="module")
def fish():
    return load_policy(SHIPPED / "fish.safetensors")


@pytest.fixture(scope="module")
def bird():
    return load_policy(SHIPPED / "bird.safetensors")


def gone(policy, seconds=4):
    places = centres(perform(policy, ahead(policy, seconds)).take)
    return np.linalg.norm((places[-1] - places[0])[:2])


def test_the_stroke_suits_the_body_and_can_be_chosen():
    fish, hound = sample_creature("fish"), sample_creature("quadruped")
    assert planned_stroke(fish, Wish("swim")).stroke.name == "side"
    assert planned_stroke(fish, Wish("vertical")).stroke.name == "vertical"
    assert planned_stroke(hound, Wish("swim")).stroke.name == "paddle"
    with pytest.raises(ThewError, match="no wings"):
        planned_stroke(hound, Wish("fly"))


def test_the_fish_cruises_at_its_planned_beat(fish):
    figures = evaluate(fish, 4, 6, order=Order()).figures
    assert figures["body_lengths_a_second"] > 0.7
    assert figures["beats_a_second"] == pytest.approx(1 / pace_of(fish)[3], rel=0.2)
    assert 0.2 <= figures["strouhal_number"] <= 0.45


@pytest.mark.parametrize("name", ["fish", "bird"])
def test_it_follows_a_climbing_curve_and_loops_under_way(name, request):
    policy = request.getfixturevalue(name)
    performance, miss = off_the_curve(policy, 10)
    assert not performance.fall and miss < (2 if name == "bird" else 1)  # a wingspan; a body length
    take, (speed, _, _, beat) = perform(policy, ahead(policy, 5)).take, pace_of(policy)
    start, end, beats = best_cycle(take, (0, 5), None)
    assert end - start == pytest.approx(beats * beat, rel=0.3)
    assert np.diff(np.interp([start, end], take.time, centres(take)[:, 0])) > 0.7 * speed * (end - start)


def test_the_bird_takes_off_and_lands(bird):
    assert round_trip(bird)[1]


def test_a_slow_flier_plays_for_long_enough_to_cruise(bird):
    slow = replace(bird.controller.stroke, frequency=bird.controller.stroke.frequency / 1.5)
    slower = replace(bird, controller=replace(bird.controller, stroke=slow))
    assert play(slower).take.time[-1] == pytest.approx(18 * pace_of(slower)[3], abs=0.1)
    assert 18 * pace_of(slower)[3] > 10.5


def test_it_heads_into_a_current(fish):
    speed = pace_of(fish)[0]
    places = centres(perform(fish, replace(ahead(fish, 8), fluid=Fluid(current=(0, 0.3 * speed, 0)))).take)
    ahead_by, aside, _ = places[-1] - places[len(places) // 2]
    assert ahead_by > 3 * speed and abs(aside) < 0.1 * ahead_by


def test_with_no_water_the_fish_goes_nowhere(fish, monkeypatch):
    swum = gone(fish)
    monkeypatch.setattr(Stroke, "medium", lambda self, creature: (Fluid(air_density=0), Scales(0, 0, 0)))
    assert gone(fish) < 0.02 * swum


def test_a_snake_needs_its_scales(tmp_path, monkeypatch):
    snake = set_up(rig_of(snake_rows()))
    policy = Training(Run(tmp_path), snake, RunSettings(TASKS["slither"]), 1, "cpu").policy()
    slithered = gone(policy, 8)
    monkeypatch.setattr(Stroke, "medium", lambda self, creature: (None, Scales(1, 1, 1)))
    assert slithered > pace_of(policy)[1] and gone(policy, 8) < 0.25 * slithered


def test_a_swim_replays(fish):
    take = perform(fish, ahead(fish, 1)).take
    assert np.array_equal(replay(take).positions, take.positions)


def test_a_heavy_flier_is_told_what_air_it_needs(bird):
    task, creature = replace(TASKS["fly"], air=1.0), bird.creature
    said = " ".join(each.message for each in orders_of(task)(creature, task).objections())
    assert f"needs air {bird.controller.stroke.air:g} times" in said and "may not learn" in said


def test_in_less_gravity_a_flier_needs_thinner_air_and_weighs_less(bird):
    task, falls = replace(TASKS["fly"], gravity=0.5), []
    light = Environment(bird.creature, task, 1, "perform")
    assert light.controller.stroke.air == pytest.approx(bird.controller.stroke.air / 2, rel=0.1)
    for world in (1, 2):  # as the World panel scales it
        light.set_world(world, 1)
        light.reset()
        falls.append(light.storage.read(Batch.whole.gravity)[0, 0, 2])
    assert falls == [-0.5, -1]
    with pytest.raises(ThewError, match="gravity is a setting of fly"):
        checked(replace(TASKS["walk"], gravity=0.5))


@pytest.mark.parametrize(("name", "skill"), [("fish", "swim"), ("bird", "fly")])
def test_a_clip_that_swims_or_flies_is_recognised(name, skill, request):
    policy = request.getfixturevalue(name)
    angles = angles_of(policy.controller.stroke.shapes[BEAT], PHASES)
    assert skill_in(policy.creature, angles, True) == skill
    assert skill_in(policy.creature, 0.02 * angles, True) == ""


def test_a_clip_lends_its_posture_and_a_feeble_beat_is_made_up(fish):
    planned = planned_stroke(fish.creature, Wish("swim")).stroke.shapes[BEAT]
    angles = 0.3 * angles_of(planned, np.linspace(0, 1, 25) + 0.25) + 0.05
    still = [tuple(fish.creature.pivots[0])] * 25, [(1, 0, 0, 0)] * 25
    clip = Clip("Laze", 1.0, True, *map(tuple, still), tuple(map(tuple, angles.tolist())), ((),) * 25)
    beat = planned_stroke(fish.creature, Wish("swim", clip=clip)).stroke.shapes[BEAT]
    assert beat[:, 0] == pytest.approx(0.3 * planned[:, 0] + 0.05, abs=1e-6)
    assert beat[:, 1:] == pytest.approx(0.85 * planned[:, 1:], abs=0.01)


@pytest.mark.parametrize(
    "damage", [{"stroke.kind": [9.0]}, {"stroke.modes": [0.0, 99.0]}, {"stroke.speed": [1.0, 2.0]}]
)
def test_a_damaged_stroke_is_refused(fish, damage):
    header, arrays = pack_policy(fish)
    with pytest.raises(ThewError, match="stroke"):
        unpack_policy(header, arrays | {name: np.array(each) for name, each in damage.items()}, "fish")
