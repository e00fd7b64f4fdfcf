"""Beats for creatures that swim and fly."""

import numpy as np
import pytest

from support.made_policies import shipped
from thew.solver import ThewError
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.runtime.recording import replay
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.beats.search import Search
from thew.training.performing.shot import Shot, plain_cues
from thew.training.runs.repertoire import Repertoire
from thew.training.tasks.catalogue import TASKS, suited

RATE = 24


def cruise(policy, *beats, **places):
    places = {name: np.array([place], float) for name, place in places.items()}
    shot = Shot(RATE, (), plain_cues(2, 0), script=Script(beats, 1, places))
    return Search(Repertoire(policy), shot)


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
