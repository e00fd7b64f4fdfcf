"""The beat that walks to a wall, climbs it and stands on its top."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from support.made_policies import shipped
from support.solid_shapes import box
from thew.solver import ThewError
from thew.solver.mechanics.clip_poses import centres_of_mass
from thew.solver.mechanics.rotations import from_vector
from thew.solver.runtime.recording import replay
from thew.training.performing.beats.abilities import Abilities, task_for
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.beats.search import Search, staged
from thew.training.performing.shot import Shot, plain_cues
from thew.training.runs.policy import load_policy
from thew.training.runs.repertoire import Repertoire
from thew.training.tasks.fitting import require_able
from thew.training.tasks.skills.clambering import CLAMBER

CLIMB = Beat("climb", to="Wall")
POLICY = Path(__file__).parents[1] / "stored" / "2-moves" / "climb.safetensors"


def wall(height=0.7, depth=3.0, **settings):
    return box((1.5 + depth / 2, 0, height / 2), (depth, 4, height), "Wall", **settings)


def shot_of(*solids, beats=(CLIMB,)):
    return Shot(24, (), plain_cues(2, 0), solids=solids, script=Script(beats, 1, {"Wall": np.array([(1.7, 0, 0.3)])}))


def test_it_walks_to_a_slanting_wall_and_ends_standing_on_it():
    repertoire = Repertoire(shipped("biped"), {"climb": load_policy(POLICY)})
    shot = shot_of(wall(rotations=[from_vector(np.array([0, 0, 0.3]))]), beats=(CLIMB, Beat("stand", seconds=0.5)))
    played = Search(repertoire, shot).run()
    take, centres = played.take, centres_of_mass(played.take.creature, played.take.poses)
    assert (played.faults, take.fall) == ([], None)
    assert centres[-1, 2] - centres[0, 2] == pytest.approx(0.7, abs=0.05)
    assert not take.replay["input.bodies.push"].any()
    np.testing.assert_array_equal(replay(take).positions, take.positions)


@pytest.mark.parametrize(
    ("solids", "words"),
    [
        ((), "not among the solids"),
        ((wall(3),), r"3 m high, and it climbs 0\.\d+ m to 2\.\d m; lower it"),
        ((wall(0.3),), "raise it"),
        ((wall(depth=0.4),), "a level top"),
        ((wall(mass=50.0),), "only what stands still"),
        ((wall(2), box((1.4, 0, 1), (0.3, 9, 0.4))), "an upright face"),
        ((wall(), box((2, 0, 1.8), (3, 9, 0.1), "Roof")), "room over the top"),
        ((wall(), box((0.4, 0, 0.3), (0.1, 9, 0.6), "Fence")), '"Fence" is in its way'),
    ],
)
def test_a_wall_that_it_cannot_climb_is_refused(solids, words):
    abilities = replace(Abilities.of(Repertoire(shipped("biped"))), moves={"climb": CLAMBER})
    with pytest.raises(ThewError, match=rf"beat 1 \(climb\): .*{words}"):
        staged(shot_of(*solids), abilities)


def test_a_body_that_cannot_climb_is_refused():
    creature, task = shipped("biped").creature, task_for([CLIMB])[0]
    with pytest.raises(ThewError, match="it has not learned to climb; tick it under Moves"):
        staged(shot_of(wall()), Abilities.of(Repertoire(shipped("biped"))))
    with pytest.raises(ThewError, match="Tick Gripper"):
        require_able(replace(creature, bodies=tuple(replace(body, grip=0.0) for body in creature.bodies)), task)
    with pytest.raises(ThewError, match="two legs and two arms, or four legs"):
        require_able(shipped("monster").creature, task)
