"""The beat that walks to a wall, climbs it and stands on its top."""

from dataclasses import replace

import numpy as np
import pytest

from support.made_policies import shipped
from support.solid_shapes import box
from thew.solver import ThewError
from thew.training.performing.beats.abilities import Abilities, task_for
from thew.training.performing.beats.script import Beat, Script
from thew.training.performing.beats.search import staged
from thew.training.performing.shot import Shot, plain_cues
from thew.training.runs.repertoire import Repertoire
from thew.training.tasks.fitting import require_able
from thew.training.tasks.skills.clambering import CLAMBER

CLIMB = Beat("climb", to="Wall")


def wall(height=0.7, depth=3.0, **settings):
    return box((1.5 + depth / 2, 0, height / 2), (depth, 4, height), "Wall", **settings)


def shot_of(*solids, beats=(CLIMB,)):
    return Shot(24, (), plain_cues(2, 0), solids=solids, script=Script(beats, 1, {"Wall": np.array([(1.7, 0, 0.3)])}))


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
