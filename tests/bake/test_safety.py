from dataclasses import replace

import bpy
import pytest

from support.bake_rigs import constrain, creature_of, walker
from support.bake_scenes import animate, artists_work, everything, keys_of
from support.bake_takes import roaming_take
from thew.addon.bake import baking
from thew.addon.bake.baking import bake_steps, bake_take
from thew.addon.bake.options import BakeOptions
from thew.solver.errors import ThewError


@pytest.fixture
def busy_rig():
    """With a constraint, an action, a pose that is not keyed, and Rest Position on."""
    armature, tree = walker(loose_feet=True)
    constrain(armature, "shin.L", "IK", "foot.L", chain_count=2)
    animate(armature, "Old", {("hips", "location"): {1: (0, 0, 0), 9: (0, 0.1, 0)}})
    bpy.context.scene.frame_set(5)
    take = roaming_take(creature_of(armature, tree), 1)
    armature.pose.bones["hips"].location.x = 0.2
    armature.data.pose_position = "REST"
    return armature, take


def test_the_artists_work_is_untouched(busy_rig):
    armature, take = busy_rig
    before, keys = artists_work(armature), keys_of(bpy.data.actions["Old"])
    bake_take(armature, take, BakeOptions(tolerance=0.005))
    assert artists_work(armature) == before
    assert keys_of(bpy.data.actions["Old"]) == keys
    assert (len(bpy.data.scenes), len(bpy.data.objects), len(bpy.data.armatures)) == (1, 2, 1)


def test_a_bake_cancelled_at_any_step_leaves_nothing(busy_rig):
    armature, take = busy_rig
    before, shares = everything(armature), []
    for stop in (0, 0.01, 0.1, 0.3, 0.6, 0.9, 0.95):
        steps = bake_steps(armature, take, BakeOptions(muscles="meshes"), bpy.context.scene)
        next(share for share in steps if share >= stop)
        steps.close()
        assert everything(armature) == before
    bake_take(armature, take, progress=shares.append)
    assert shares == sorted(shares) and shares[0] < 0.05 and 0.9 < shares[-1] <= 1


@pytest.mark.parametrize("nla_strip", [False, True])
def test_a_failure_at_the_very_end_leaves_nothing(busy_rig, monkeypatch, nla_strip):
    armature, take = busy_rig
    before, measure = everything(armature), baking.measure_skin

    def measure_and_fail(*arguments):
        measure(*arguments)
        raise MemoryError

    monkeypatch.setattr(baking, "measure_skin", measure_and_fail)
    with pytest.raises(MemoryError):
        bake_take(armature, take, BakeOptions(muscles="meshes", nla_strip=nla_strip))
    assert everything(armature) == before


def test_a_take_of_another_rig_is_refused_by_its_bones(busy_rig):
    armature, take = busy_rig
    armature.data.bones["chest"].name = "ribs"
    bpy.ops.object.mode_set(mode="EDIT")
    armature.data.edit_bones["foot.R"].head.x -= 0.1
    bpy.ops.object.mode_set(mode="OBJECT")
    before = everything(armature)
    with pytest.raises(ThewError, match=r'another rig.*no bone "chest".*differs at "foot.R"$'):
        bake_take(armature, take)
    assert everything(armature) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"onto": "control"}, 'did you mean "controls"'),
        ({"begin": 5}, "lasts only 1 s"),
        ({"begin": 0.5, "end": 0.2}, "end after it begins"),
        ({"end": 0.01}, "less than one frame"),
        ({"end": 0.1, "loop": True}, "too short to loop"),
        ({"tolerance": float("nan")}, "tolerance"),
        ({"bones": ()}, "no bones are selected"),
        ({"bones": ("tail",)}, 'no bone "tail"'),
        ({"bones": ("jaw",)}, "moves none of the chosen bones"),
        ({"start_frame": 1_048_570}, "timeline"),
    ],
)
def test_bad_options_are_named(busy_rig, options, message):
    armature, take = busy_rig
    before = everything(armature)
    with pytest.raises(ThewError, match=message):
        bake_take(armature, take, BakeOptions(**options))
    assert everything(armature) == before


def test_a_creature_with_no_rig_and_a_mesh_that_would_stay_behind(busy_rig):
    armature, take = busy_rig
    with pytest.raises(ThewError, match="not made from a rig"):
        bake_take(armature, replace(take, creature=replace(take.creature, binding=None)))
    bpy.data.objects["Skin"].parent = None
    with pytest.raises(ThewError, match='"Skin" would stay behind'):
        bake_take(armature, take, BakeOptions(root_motion="object"))
