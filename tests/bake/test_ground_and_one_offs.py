from contextlib import nullcontext
from dataclasses import replace

import bpy
import numpy as np
import pytest

from support.bake_rigs import creature_of, walker
from support.bake_scenes import poses
from support.bake_takes import make_take, square, walking_take
from thew.addon.bake.baking import bake_take
from thew.addon.bake.options import BakeOptions
from thew.solver.errors import ThewError
from thew.solver.ground import Box, HeightField, Plane
from thew.solver.mechanics import rotations
from thew.solver.mechanics.posing import rotation_about
from thew.solver.take import load_take, save_take
from thew.solver.world import World

TILT = np.radians(80)
WALL = World(Plane((np.tan(TILT), 0.0)))
HILLS = World(HeightField(np.array([[0, 0], [0.3, 0.3], [0.1, 0.2]]), 1.0, repeats=True))
FEET = ["foot.L", "foot.R"]


def among(take, world, **more):
    return replace(take, replay={"substeps": np.full(len(take.time) - 1, 2), **world.arrays(), **more})


def climbing_take(creature):
    take, turn = walking_take(creature, 5), rotations.from_vector(np.array([0, -TILT, 0]))
    tilted = {"positions": rotations.rotate(turn, take.positions), "rotations": rotations.product(turn, take.rotations)}
    return among(replace(take, **tilted), WALL)


def flip_take(creature):
    """It stands for a second, flips backwards by a metre in the next, and stands for two more."""
    feet = np.isin([body.name for body in creature.bodies], FEET)

    def root(t):
        share = np.clip(t - 1, 0, 1)
        return rotation_about((0, 1, 0), -2 * np.pi * share), np.array([-share, 0, 4 * share * (1 - share)])

    return make_take(creature, 4, lambda t: None, root, lambda t: feet * 200.0 * (not 1 < t <= 2), "backflip")


def in_creature_space(creature, points):
    return (np.c_[points, np.ones(len(points))] @ np.linalg.inv(square(creature.binding.armature_from_creature)).T)[
        :, :3
    ]


def vertices(creature, name):
    return in_creature_space(creature, np.array([vertex.co for vertex in bpy.data.objects[name].data.vertices]))


def test_hills_become_a_mesh_under_the_whole_path_unless_they_are_the_scenes_own():
    armature, tree = walker()
    take = walking_take(creature := creature_of(armature, tree), 3)
    (name,) = bake_take(armature, among(take, HILLS)).grounds
    x, y, z = vertices(creature, name).T
    assert z == pytest.approx(HILLS.ground.height_at(x, y), abs=1e-4)
    assert x.min() < take.positions[..., 0].min() - 1 and x.max() > take.positions[..., 0].max() + 1
    assert all(face.normal.z > 0 for face in bpy.data.objects[name].data.polygons)
    assert not bake_take(armature, among(take, HILLS, **{"shot.heights.1": HILLS.ground.heights})).grounds
    assert not bake_take(armature, take).grounds
    declined = bake_take(armature, among(take, HILLS), BakeOptions(ground=False))
    assert not declined.grounds and "not added" in declined.notes[-1]
    with pytest.raises(ThewError, match="uneven ground cannot loop"):
        bake_take(armature, among(take, HILLS), BakeOptions(loop=True))


def test_ground_that_changes_shows_only_in_its_own_frames():
    armature, tree = walker()
    take = walking_take(creature_of(armature, tree), 2)
    later = World(Plane(), (Box((0, 0, 0), (1, 1, 1)),)).arrays("step120.") | {"ground_changes": np.array([120])}
    grounds = [bpy.data.objects[name] for name in bake_take(armature, among(take, HILLS, **later)).grounds]
    assert len(grounds[1].data.vertices) == 8
    for frame, hidden in ((1, [False, True]), (24, [False, True]), (25, [True, False]), (49, [True, False])):
        bpy.context.scene.frame_set(frame)
        assert [each.hide_render for each in grounds] == hidden


@pytest.mark.parametrize("options", [{"loop": True}, {"root_motion": "in-place"}], ids=lambda each: str(*each))
def test_a_climb_stays_on_its_wall_in_a_loop_and_in_place(options):
    armature, tree = walker()
    creature = creature_of(armature, tree)
    report = bake_take(armature, climbing_take(creature), BakeOptions(**options))
    assert vertices(creature, report.grounds[0]) @ WALL.ground.normal == pytest.approx(0, abs=1e-4)
    feet = in_creature_space(creature, poses(armature, range(1, 120), FEET[:1])[:, 0, :3, 3])
    assert np.percentile(feet @ WALL.ground.normal, [0, 45]) == pytest.approx(0.08, abs=0.003)
    assert report.speed == pytest.approx(0.6, rel=0.07)
    assert np.ptp(feet[:, 2]) > 2.5 if "loop" in options else np.ptp(feet[:, 2]) < 0.5


def test_a_flip_loops_as_a_whole_and_in_place_its_feet_stay_put():
    armature, tree = walker()
    report = bake_take(armature, flip_take(creature_of(armature, tree)), BakeOptions(loop=True, root_motion="in-place"))
    length = report.last_frame - report.first_frame
    first, second = (poses(armature, 1 + start + np.arange(length), FEET) for start in (0, length))
    assert np.allclose(first, second, atol=1e-4) and first[..., 2, 3].max() > 2
    down = first[:, 0, 2, 3] < 0.081
    assert down.sum() > 10 and np.ptp(first[down, 0, :2, 3], axis=0).max() < 0.002


def test_getting_up_cannot_loop_and_is_not_spun_round_in_place():
    armature, tree = walker()

    def root(t):
        lying = 1 - np.clip(t - 0.5, 0, 1)
        return rotation_about((0.6, 0.8, 0), 3.1 * lying), np.array([0, 0, -0.6 * lying])

    take = make_take(creature_of(armature, tree), 3, lambda t: None, root, task="getup")
    with pytest.raises(ThewError, match="does not end as it began"):
        bake_take(armature, take, BakeOptions(loop=True))
    played = []
    for root_motion in ("bone", "in-place"):
        bake_take(armature, take, BakeOptions(root_motion=root_motion))
        played.append(poses(armature, range(1, 73), FEET))
    assert np.allclose(*played, atol=1e-4)


@pytest.mark.parametrize(("task", "one_off", "loops"), [("vault", True, False), ("getup", False, True)])
def test_the_take_says_whether_it_is_a_one_off_whatever_its_task_is_called(tmp_path, task, one_off, loops):
    armature, tree = walker()
    take = make_take(creature_of(armature, tree), 5, lambda t: None, lambda t: (np.eye(3), [0, 0, -0.6 * (t < 1)]))
    save_take(replace(take, task=task, one_off=one_off), tmp_path / "take.npz")
    with nullcontext() if loops else pytest.raises(ThewError, match="does not end as it began"):
        bake_take(armature, load_take(tmp_path / "take.npz"), BakeOptions(loop=True))
