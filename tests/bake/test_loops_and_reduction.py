import bpy
import numpy as np
import pytest

from support.bake_rigs import creature_of, walker
from support.bake_scenes import animate, channels, poses
from support.bake_takes import make_take, play_error, roaming_take, walking_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.addon.bake.reduction import fewest_keys
from thew.addon.bake.steps import finish
from thew.solver.errors import ThewError

FEET = ["foot.L", "foot.R"]


def slip(armature, frames):
    """The fastest that a foot moves while it is at its standing height, in metres a frame."""
    feet = poses(armature, frames, FEET)[..., :3, 3]
    down = feet[..., 2] < 0.081
    settled = down[:-3] & down[1:-2] & down[2:-1] & down[3:]
    assert settled.mean() > 0.4
    return np.linalg.norm(np.diff(feet, axis=0), axis=-1)[1:-1][settled].max()


@pytest.mark.parametrize(
    "options", [{}, {"strides": 2}, {"tolerance": 0.005}, {"root_motion": "object"}], ids=lambda each: str(*each)
)
def test_ten_loops_neither_sink_drift_nor_slide(options):
    armature, tree = walker(loose_feet=True)
    report = bake_take(armature, walking_take(creature_of(armature, tree)), BakeOptions(loop=True, **options))
    length = report.last_frame - report.first_frame
    assert report.strides == options.get("strides", report.strides)
    assert length == pytest.approx(24 * 1.03 * report.strides, abs=1.5)
    first, tenth = (poses(armature, 1 + start + np.arange(length)) for start in (0, 10 * length))
    ahead = np.zeros((4, 4))
    ahead[1, 3] = -10 * report.speed * length / 24
    assert np.allclose(tenth - first, ahead, atol=2e-4)
    assert report.speed == pytest.approx(0.6, rel=0.07)
    assert slip(armature, range(1, 2 * length + 5)) < (0.1 * report.speed / 24 if "tolerance" in options else 0.0003)


def test_a_bone_that_keeps_its_own_keys_closes_the_loop_too():
    armature, tree = walker()
    talk = animate(armature, "Talk", {("jaw", "location"): {1: (0, 0, 0), 9: (0, 0.3, 0), 90: (0, 0.1, 0)}})
    take = walking_take(creature_of(armature, tree))
    last = bake_take(armature, take, BakeOptions(loop=True, strides=1)).last_frame
    jaw = channels(armature.animation_data.action)['pose.bones["jaw"].location', 1]
    assert jaw.evaluate(last) == pytest.approx(jaw.evaluate(1), abs=1e-6)
    assert jaw.evaluate(last + 8) == pytest.approx(jaw.evaluate(9)) and jaw.evaluate(9) > 0.15
    assert len(channels(talk)['pose.bones["jaw"].location', 1].keyframe_points) == 3


def test_the_seam_is_as_smooth_as_the_rest_of_the_loop():
    armature, tree = walker()
    bpy.context.scene.render.fps = 120
    report = bake_take(armature, roaming_take(creature_of(armature, tree), 4), BakeOptions(loop=True))
    length = report.last_frame - report.first_frame
    places = poses(armature, range(1, length + 3), list(tree))[..., :3, 3]
    accelerations = np.linalg.norm(np.diff(places, 2, axis=0), axis=-1).max(1)
    assert accelerations[length - 1] < 1.2 * accelerations[: length - 1].max()


def test_standing_loops_on_the_spot():
    armature, tree = walker()
    creature = creature_of(armature, tree)
    sway = make_take(creature, 5, lambda t: np.full(24, 0.02 * np.sin(3 * t)), lambda t: (np.eye(3), [0.002 * t, 0, 0]))
    report = bake_take(armature, sway, BakeOptions(loop=True))
    assert (report.strides, report.speed) == (0, 0)
    assert np.allclose(*poses(armature, [report.first_frame, report.last_frame]), atol=1e-5)


def test_too_many_strides_are_refused():
    armature, tree = walker()
    with pytest.raises(ThewError, match="only 3 whole strides"):
        bake_take(armature, walking_take(creature_of(armature, tree), 3.5), BakeOptions(loop=True, strides=5))


@pytest.mark.parametrize("loose_feet", [False, True])
def test_reduction_halves_the_keys_within_its_tolerance_and_feet_stay_planted(loose_feet):
    armature, tree = walker(loose_feet)
    take = walking_take(creature_of(armature, tree), 4)
    report = bake_take(armature, take, BakeOptions(tolerance=0.005))
    counts = [len(fcurve.keyframe_points) for fcurve in channels(armature.animation_data.action).values()]
    moving = [count for count in counts if count > 1]
    assert sum(moving) == report.keys < 0.5 * 97 * len(moving)
    assert 0.001 < report.error <= 0.005
    assert play_error(armature, take, range(1, 98), girth=0) <= 0.005
    assert play_error(armature, take, np.arange(1.5, 97), girth=0) <= 0.007
    assert slip(armature, range(1, 98)) < 0.1 * report.speed / 24


def test_the_tolerance_holds_at_the_tip_of_a_long_snout():
    armature, tree = walker()
    mesh = bpy.data.objects["Skin"]
    on_the_jaw = (each for each in mesh.data.vertices if each.groups[0].group == mesh.vertex_groups["jaw"].index)
    next(on_the_jaw).co.y -= 0.8
    report = bake_take(armature, roaming_take(creature_of(armature, tree)), BakeOptions(tolerance=0.005))
    assert 0.001 < report.error <= 0.005


def test_a_cubic_needs_only_its_ends_and_a_tight_frame_gets_a_key():
    time = np.arange(33.0)
    values, slopes = np.c_[time**3, np.sin(time / 5)], np.c_[3 * time**2, np.cos(time / 5) / 5]
    budgets = np.full(values.shape, 0.05)
    budgets[7, 1] = 0
    cubic, wave = finish(fewest_keys(values, slopes, budgets))
    assert cubic.tolist() == [0, 32]
    assert 7 in wave and len(wave) < 7
