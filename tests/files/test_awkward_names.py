"""Bone names in any script, and with every character that means something to a data path, XML, a terminal or a plot."""

import json
from dataclasses import replace

import bpy
import mujoco
import numpy as np
import pytest

from support.anatomy_rigs import BIPED, rig_of, to_blender
from support.bake_takes import play_error
from thew.addon.rig.opening import open_rig
from thew.cli.main import execute
from thew.solver import load_creature
from thew.solver.take import load_take

NAMES = {
    "hips": 'a"].location["b',
    "chest": "back\\slash\\",
    "head": "<b>&amp;</b> 'x'",
    "arm.L": "[/red][bold]",
    "arm.R": "{0} %s {x}",
    "forearm.L": "\x1b[2Jclear",
    "forearm.R": "two\nlines",
    "hand.L": "../../out",
    "hand.R": "world",
    "thigh.L": "左大腿骨" * 5,  # 60 of the 63 bytes that Blender 4 allows
    "thigh.R": r"فخذ 🦴 $\bad{$",
    "shin.L": "Schienbein é",
    "shin.R": "Schienbein e\u0301",
    "foot.L": "a.b[0]",
    "foot.R": " $x_^$:0 ",
}


@pytest.fixture
def thew(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder of its own, and returns all that it printed."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

    def run(command):
        status, printed = execute(command.split()), capsys.readouterr()
        assert status == 0, printed.err
        assert "\x1b" not in printed.out + printed.err
        return printed.out

    return run


@pytest.mark.filterwarnings("ignore:Glyph")
def test_they_survive_the_whole_loop(thew, tmp_path):
    rig = rig_of(BIPED)
    to_blender(replace(rig, name="[/x] ../$\\y{$\x1b[0m", bone_names=tuple(NAMES[name] for name in rig.bone_names)))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "work" / "rig.blend"))

    assert "[/x] ../$\\y{$" in thew("rig rig.blend -o creature.json")
    creature = load_creature("creature.json")
    assert {bone.name for bone in creature.binding.bones} == set(NAMES.values())
    assert json.loads(thew("check creature.json --json"))["legs"] == 2

    thew("mjcf creature.json -o model.xml")
    model = mujoco.MjModel.from_xml_path("model.xml")
    assert (model.nbody - 1, model.nu) == (len(creature.bodies), len(creature.muscles))
    assert {NAMES[name] for name in ("hips", "head", "thigh.L")} <= {model.body(i).name for i in range(model.nbody)}

    thew("train creature.json --task walk -o run --samples 1 --threads 1")
    thew("play run -o take.npz --seconds 0.5 --filmstrip strip.png")
    thew("bake rig.blend take.npz -o baked.blend --muscles meshes")
    armature = open_rig("baked.blend")
    assert np.max(play_error(armature, load_take("take.npz"), range(1, 12))) < 1e-3
    assert [path.name for path in tmp_path.iterdir()] == ["work"]
