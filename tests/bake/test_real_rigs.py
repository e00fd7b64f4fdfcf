"""A few awkward rigs; benchmarks/bake_rigs.py tries them all."""

import pytest

from support.bake_trials import round_trip, set_up, trial


@pytest.mark.parametrize(
    ("name", "height"), [("quat_red_fox.fbx", 0.5), ("quat_trex.fbx", 4), ("khronos_fox.glb", 0.6)]
)
def test_a_plain_rig_matches_in_every_kind_of_file(rigs, tmp_path, name, height):
    prepared = set_up(rigs / name, height)
    assert trial(rigs / name, prepared, tmp_path)["error"] < 0.005
    for suffix in ("glb", "fbx"):
        error, same_bones = round_trip(rigs / name, prepared, tmp_path / f"baked.{suffix}")
        assert error < 0.001 and same_bones


@pytest.mark.parametrize(
    ("name", "height"),
    [("quat_zebra.blend", 2.1), ("quat_spider.blend", 0.5), ("m2m/human/animation-human-backflip.blend", 1.83)],
)
def test_a_control_rig_keeps_its_ik_and_its_older_actions(rigs, tmp_path, name, height):
    result = trial(rigs / name, set_up(rigs / name, height), tmp_path)
    assert result["onto"] == "controls" and result["error"] < 0.01
    assert result["foot"] > 0.9 and result["older"] < 0.001
    assert not any("turns" in fallback for fallback in result["fallbacks"])
