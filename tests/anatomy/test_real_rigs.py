"""Every rig that the folder named by THEW_RIGS lists in its README."""

import numpy as np
import pytest

from support.anatomy_listing import listed_rigs
from support.anatomy_rigs import moved, renamed, rolled, set_up
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.importing import plan_from_creature
from thew.solver.body.check import check_creature
from thew.solver.body.doubts import doubts
from thew.solver.errors import ThewError
from thew.solver.mechanics.statics import holding_activations

NONE_LISTED = pytest.param(None, marks=pytest.mark.skip(reason="THEW_RIGS does not name a folder of real rigs"))


@pytest.mark.parametrize("listed", [pytest.param(rig, id=rig.path.name) for rig in listed_rigs()] or [NONE_LISTED])
def test_a_real_rig(blender, listed):
    from thew.addon.rig.opening import open_rig
    from thew.addon.rig.reading import read_rig

    try:
        rig = read_rig(open_rig(listed.path))
    except ThewError as error:
        assert "no armature" in str(error)
        assert not blender.data.armatures
        return
    creature = set_up(rig, listed.height)
    assert len(creature.legs) == listed.legs
    assert check_creature(creature) + doubts(creature) == []
    assert holding_activations(creature).max() < 0.21
    longest = max(listed.height, np.ptp([body.centre for body in creature.bodies], axis=0).max())
    assert 1 < creature.mass / longest**3 < 150
    if listed.kind == "human":
        assert 50 < creature.mass < 100
    assert build_creature(rig, plan_from_creature(rig, creature)) == creature

    disguised = set_up(renamed(rolled(moved(rig, 0.01, turn=2.2, offset=(3, 1, -4)))), listed.height)
    assert disguised.mass == pytest.approx(creature.mass, rel=0.02)
    assert np.array([b.pivot for b in disguised.bodies]) == pytest.approx(
        np.array([b.pivot for b in creature.bodies]), abs=0.01 * listed.height
    )
