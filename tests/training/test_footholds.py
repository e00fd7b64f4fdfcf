import numpy as np
import pytest

from support.made_policies import shipped
from support.solid_shapes import box
from thew.training.performing.beats.ensemble import Ensemble
from thew.training.performing.beats.footholds import shifts_to_treads, weight_on_edges
from thew.training.performing.shot import Shot, plain_cues
from thew.training.planners.legs import foot_homes
from thew.training.runs.repertoire import Repertoire
from thew.training.tasks.kernels.layout import TaskBatch


def standing_by(edge):
    """The biped, and a step that begins so many leg lengths ahead of the middle of its feet, but is not yet solid."""
    policy = shipped("biped")
    leg, middle = policy.creature.length_scale, foot_homes(policy.creature)[0, 0]
    step = box((middle + (edge + 1) * leg, 0, 0.05 * leg), np.array([2, 2, 0.1]) * leg)
    ensemble = Ensemble(Repertoire(policy), Shot(24, (), plain_cues(2, 0), solids=(step,)), set())
    ensemble.stepper.scenery.set_solids(())
    ensemble.advance(ensemble.act(), 1.0, False)
    ensemble.advance(ensemble.act(), 1.0, False)
    return ensemble, ensemble.environment.storage.array(TaskBatch.legs)["toe"][0]


@pytest.mark.parametrize(("edge", "way"), [(0.1, -1), (-0.1, 1)])
def test_a_foot_across_an_edge_is_noticed_and_moved_to_the_nearer_tread(edge, way):
    ensemble, toe = standing_by(edge)
    assert weight_on_edges(ensemble)[0] > 0.2
    shifts = shifts_to_treads(ensemble)[0]
    assert (np.sign(shifts) == way).all() and (abs(shifts - edge) > toe).all()


def test_a_foot_that_is_clear_of_it_is_left_alone():
    ensemble = standing_by(0.5)[0]
    assert not shifts_to_treads(ensemble).any() and not weight_on_edges(ensemble).any()


def test_the_treads_are_those_under_it_wherever_another_try_ended():
    ensemble = standing_by(0.1)[0]
    here, shifts = ensemble.moment(), shifts_to_treads(ensemble)
    ensemble.surveyor.survey(ensemble.environment, ensemble.step, 20j, 0.0)
    ensemble.resume(here)
    assert shifts.any() and (shifts_to_treads(ensemble) == shifts).all()
