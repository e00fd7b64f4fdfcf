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
from thew.solver.schema import to_data


def leaves(data, path=""):
    if not isinstance(data, dict | list | tuple):
        return {path: data}
    items = data.items() if isinstance(data, dict) else enumerate(data)
    return {key: leaf for name, value in items for key, leaf in leaves(value, f"{path}/{name}").items()}


@pytest.mark.parametrize("name", DESIGNS)
def test_the_skinned_rig_gives_the_same_creature(name, tmp_path):
    succeed("sample", name, "-o", tmp_path / "rig.blend")
    succeed("rig", tmp_path / "rig.blend", "-o", tmp_path / "creature.json")
    from_rig = leaves(to_data(load_creature(tmp_path / "creature.json")))
    assert from_rig == pytest.approx(leaves(to_data(sample_creature(name))), rel=1e-3, abs=1e-4)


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
    assert cause in refusal("sample", name, "-o", tmp_path / output)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]
