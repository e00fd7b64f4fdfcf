"""Beats for creatures that swim and fly."""

from dataclasses import replace

import numpy as np
import pytest

from support.made_policies import shipped
from support.solid_shapes import box
from support.stored import STORED
from thew.solver import ThewError
from thew.solver.fluid import Fluid
from thew.solver.mechanics import rotations
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.runtime.recording import replay
from thew.solver.units import Units
from thew.training.performing.beats.abilities import task_for
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.beats.search import Search
from thew.training.performing.shot import Shot, plain_cues
from thew.training.runs.policy import load_policy
from thew.training.runs.repertoire import Repertoire
from thew.training.tasks.catalogue import TASKS, suited
from thew.training.tasks.fitting import objections

RATE = 24


def cruise(policy, *beats, moves=None, solids=(), fluid=None, **places):
    places = {name: np.array([place], float) for name, place in places.items()}
    shot = Shot(RATE, (), plain_cues(2, 0), solids=solids, fluid=fluid, script=Script(beats, 1, places))
    return Search(Repertoire(policy, moves or {}), shot)


def size_of(policy):
    return policy.controller.stroke.size * policy.creature.length_scale


def centre_at(played, frame):
    row = min(np.searchsorted(played.take.time, (frame - 1) / RATE), len(played.take.time) - 1)
    return centres_of_mass(played.take.creature, played.take.poses[row : row + 1])[0]


def test_a_fish_swims_past_one_mark_to_another_and_stays():
    fish = shipped("fish")
    near, far = size_of(fish) * np.array([(4, 0.5, 1.2), (9, -1, 2)])
    played = cruise(fish, Beat("swim", to="A"), Beat("Swim", to="B"), Beat("hover"), A=near, B=far).run()
    assert played.faults == [] and played.frames[2][1] - played.frames[2][0] == 2 * RATE
    for (_, last), mark in zip(played.frames, (near, far, far), strict=True):
        assert np.linalg.norm(centre_at(played, last) - mark) < size_of(fish)
    np.testing.assert_array_equal(replay(played.take).positions, played.take.positions)


def test_a_bird_takes_off_flies_to_a_mark_and_lands():
    bird = shipped("bird")
    mark = size_of(bird) * np.array([12, 2, 2.5])
    played = cruise(bird, Beat("stand", seconds=0.3), Beat("fly", to="A"), Beat("stand", seconds=6), A=mark).run()
    assert played.faults == [] and np.linalg.norm(centre_at(played, played.frames[1][1]) - mark) < size_of(bird)
    assert centre_at(played, played.frames[2][1])[2] == pytest.approx(centre_at(played, 1)[2], abs=0.1 * size_of(bird))


def test_a_mark_that_is_too_steep_to_reach_is_reported():
    fish = shipped("fish")
    played = cruise(fish, Beat("swim", to="A"), A=size_of(fish) * np.array([2, 0, 4])).run()
    assert played.faults == ["In beat 1 (swim) it misses its mark."]


def test_a_flight_straight_up_ends_at_the_height_of_its_mark():
    bird = shipped("bird")
    played = cruise(bird, Beat("fly", to="A"), A=(0, 0, 4 * size_of(bird))).run()
    assert not played.take.fall
    assert centre_at(played, played.frames[0][1])[2] / size_of(bird) == pytest.approx(4, abs=1)


def test_a_repertoire_walks_flies_on_to_a_roof_and_walks_on():
    walker, bird = load_policy(STORED.with_name("2-moves") / "bird-walk.safetensors"), shipped("bird")
    size, standing = size_of(bird), np.average(bird.creature.centres[:, 2], weights=bird.creature.masses)
    roof, perch = box(size * np.array([14, 0, 0.5]), size * np.array([8, 8, 1])), size * np.array([14, 0, 1])
    beats = Beat("walk", seconds=0.5), Beat("fly", to="Perch"), Beat("walk", seconds=1)
    played = cruise(walker, *beats, moves={"fly": bird}, solids=(roof,), Perch=perch).run()
    landed, end = (centre_at(played, last) for _, last in played.frames[1:])
    assert not played.take.fall and np.linalg.norm((landed - perch)[:2]) < 1.5 * size
    assert np.linalg.norm(end - landed) > standing and end[2] == pytest.approx(size + standing, abs=0.2 * standing)
    # Its thick air, and the passing of its limbs, last only as long as its flight.
    assert [bool(world.fluid) for world in played.take.worlds.values()] == [False, True, False]
    assert np.count_nonzero(np.diff(played.take.replay["limbs_pass"])) == 2
    np.testing.assert_array_equal(replay(played.take).positions, played.take.positions)


def test_a_flight_that_leaves_no_time_to_land_is_refused():
    walker = load_policy(STORED.with_name("2-moves") / "bird-walk.safetensors")
    with pytest.raises(ThewError, match=r"beat 1 .* s to land"):
        cruise(walker, Beat("fly", seconds=0.5), Beat("stand"), moves={"fly": shipped("bird")})
    with pytest.raises(ThewError, match="has not learned to fly"):
        cruise(walker, Beat("fly", seconds=9))


def test_flight_joins_a_repertoire_only_if_the_shot_needs_legs_too():
    assert task_for([Beat("Fly"), Beat("hover"), Beat("stand")]) == (TASKS["fly"], [])
    task, actions = task_for([Beat("walk"), Beat("Fly"), Beat("hover")])
    assert (task.name, task.moves, actions) == ("repertoire", ("getup", "fly"), [])


def test_a_repertoire_tells_of_its_thick_air_and_offers_no_setting_that_it_lacks():
    task = replace(TASKS["repertoire"], gaits=("walk",), moves=("fly",))
    told = [each.message for each in objections(shipped("bird").creature, task) if "as thick" in each.message]
    assert len(told) == 1 and "--air" not in told[0]


def test_a_current_acts_on_beats_and_a_swimmer_heads_into_it():
    fish = shipped("fish")
    mark, speed = size_of(fish) * np.array([6, 0, 1]), fish.controller.stroke.speed * Units.of(fish.creature).speed
    played = cruise(fish, Beat("swim", to="A"), fluid=Fluid(current=(0, 0.3 * speed, 0)), A=mark).run()
    assert np.linalg.norm(centre_at(played, played.frames[0][1]) - mark) < size_of(fish)
    ahead = rotations.headings(played.take.rotations[len(played.take.time) // 2 :, 0]).mean()
    assert np.degrees(np.angle(ahead)) < -8


@pytest.mark.parametrize(
    ("beat", "words"),
    [
        (Beat("walk", to="A"), "beat 1 .*walk"),
        (Beat("swim"), "say where it goes"),
        (Beat("swim", to="A", seconds=0.1), "m take it .* allow that"),
        (Beat("swim", seconds=1, speed=90), "does that at .* not 90"),
        (Beat("hover", look_at="A"), 'takes no "look_at"'),
    ],
)
def test_a_beat_that_cannot_be_done_is_refused(beat, words):
    with pytest.raises(ThewError, match=words):
        cruise(shipped("fish"), beat, A=(5, 0, 1))


def test_the_repertoire_of_a_body_with_no_legs_is_its_stroke():
    assert [suited(TASKS["repertoire"], shipped(each).creature).name for each in ("fish", "bird")] == [
        "swim",
        "repertoire",
    ]
