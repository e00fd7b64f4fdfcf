"""What the rig's file held is never lost by baking it."""

import json
import re
from pathlib import Path

import bpy
import pytest

import thew
from support.stored import STORED
from thew.cli.main import execute

BAKE = ["bake", "rig.blend", str(STORED / "take.npz"), "-o"]


@pytest.fixture(autouse=True)
def rig(blender, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.open_mainfile(filepath=str(STORED / "rig.blend"))  # and save it as this Blender's own
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"), compress=False)
    return tmp_path / "rig.blend"


def test_each_replaced_rig_is_kept_and_a_failed_bake_leaves_no_copy(rig, tmp_path, capfd):
    for name in ("rig.backup.blend", "rig.backup2.blend"):
        before = rig.read_bytes()
        assert execute([*BAKE, "rig.blend", "--replace-rig", "--json"]) == 0
        assert name in json.loads(capfd.readouterr().out)["notes"][-1]
        assert Path(name).read_bytes() == before != rig.read_bytes()
    assert execute([*BAKE, "rig.blend", "--replace-rig", "--bones", "absent"]) == 1
    assert len(list(tmp_path.iterdir())) == 3


def test_a_file_from_a_newer_blender_is_read_with_a_warning_and_never_replaced(rig, capfd):
    major, minor = bpy.app.version[:2]
    newer = re.sub(rb"(v0?%d)%02d" % (major, minor), rb"\g<1>%02d" % (minor + 1), rig.read_bytes(), count=1)
    rig.write_bytes(newer)
    for words, status in (
        ([*BAKE, "rig.blend", "--replace-rig"], 1),
        ([*BAKE, "other.blend"], 0),
        (["rig", "rig.blend", "-o", "creature.json"], 0),
    ):
        assert execute(words) == status
        assert f"saved by Blender {major}.{minor + 1}" in capfd.readouterr().err
    assert rig.read_bytes() == newer


def test_a_shot_keeps_its_overrides_and_its_library(rig, tmp_path, capfd):
    library = rig.rename(tmp_path / "library.blend")
    thew.register()
    try:
        with bpy.data.libraries.load(str(library), link=True) as (source, linked):
            linked.objects = source.objects
        for each in linked.objects:
            bpy.context.collection.objects.link(each.override_create(remap_local_usages=True))
        armature = next(each for each in bpy.context.scene.objects if each.type == "ARMATURE")
        name, armature.thew_direct.gap, armature.thew_train.energy = armature.name, 7, 2
        armature.thew_settings += " "
        bpy.ops.wm.save_as_mainfile(filepath=str(rig))
    finally:
        thew.unregister()

    assert execute([*BAKE, library.name, "--overwrite"]) == 1
    assert "links to library.blend" in capfd.readouterr().err
    assert execute([*BAKE, "out.blend"]) == 0
    thew.register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
        armature = bpy.context.scene.objects[name]
        assert (armature.thew_direct.gap, armature.thew_train.energy, armature.thew_settings[-1]) == (7, 2, " ")
    finally:
        thew.unregister()
