from support.training_opponent import oppose
from thew.addon.samples.catalogue import sample_creature


def test_rewarded_for_height_it_finds_no_way_to_fly():
    found = oppose(sample_creature("quadruped"), "height", 600_000)
    assert found["last reward"] > 1.1 * found["first reward"]
    assert found["gravity in flight is off by"] < 1e-3
    assert found["unexplained energy, weight x leg length"] < 0.05
    assert found["failures"] == 0


def test_rewarded_for_speed_on_ice_it_finds_no_way_to_move():
    found = oppose(sample_creature("quadruped"), "speed on ice", 150_000)
    assert found["sideways travel, m"] < 1e-5
    assert found["failures"] == 0
