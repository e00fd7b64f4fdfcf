import subprocess
import sys

import bpy
import numpy as np
import pytest

from support.commands import refusal, succeed
from thew.addon.rig.reading import read_rig
from thew.addon.samples.catalogue import DESIGNS, sample_creature, sample_rig
from thew.addon.samples.scene import add_sample
from thew.solver import load_creature


def layout(creature):
    bodies = [(b.name, b.parent, b.role, b.joint and b.joint.kind, len(b.colliders)) for b in creature.bodies]
    return bodies, [muscle.name for muscle in creature.muscles], creature.legs, creature.mirror_bodies


def sizes(creature):
    return {
        "pivots": [body.pivot for body in creature.bodies],
        "masses": [body.mass for body in creature.bodies],
        "axes": [axis.direction + axis.range for _, axis in creature.axes],
        "radii": [collider.radius for body in creature.bodies for collider in body.colliders],
        "forces": [muscle.max_force for muscle in creature.muscles],
    }


@pytest.mark.parametrize("name", DESIGNS)
def test_the_skinned_rig_gives_the_same_creature(name, tmp_path):
    succeed("sample", name, "-o", tmp_path / "rig.blend")
    succeed("rig", tmp_path / "rig.blend", "-o", tmp_path / "creature.json")
    from_rig, direct = load_creature(tmp_path / "creature.json"), sample_creature(name)
    assert layout(from_rig) == layout(direct)
    for what, values in sizes(direct).items():  # Blender holds bones in single precision
        np.testing.assert_allclose(sizes(from_rig)[what], values, rtol=1e-3, atol=1e-4, err_msg=what)


def test_the_creature_is_written_without_blender(tmp_path):
    code = "import sys; sys.modules['bpy'] = None; from thew.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", code, "sample", "biped", "-o", tmp_path / "a.json"], check=True, timeout=120)
    assert load_creature(tmp_path / "a.json") == sample_creature("biped")


def test_adding_a_sample_leaves_the_scene_alone_and_reads_back_the_same():
    bpy.ops.mesh.primitive_cube_add()
    add_sample("quadruped")
    read, made = read_rig(add_sample("quadruped")), sample_rig("quadruped")
    assert len(bpy.context.scene.objects) == 5
    assert bpy.context.mode == "OBJECT"
    assert read.bone_names == made.bone_names
    np.testing.assert_allclose(read.rest, made.rest, atol=1e-5)
    np.testing.assert_allclose(read.skins[0].vertices, made.skins[0].vertices, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "output", "cause"),
    [
        ("monstre", "kept.json", 'did you mean "monster"'),
        ("biped", "kept.fbx", ".json for the creature"),
        ("biped", "kept.json/rig.blend", "cannot write"),
    ],
)
def test_a_mistake_is_named_and_damages_nothing(name, output, cause, tmp_path):
    (tmp_path / "kept.json").write_text("precious")
    assert cause in refusal("sample", name, "-o", tmp_path / output, "--overwrite")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
