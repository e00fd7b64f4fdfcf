"""The files that artists have: VRM, compressed glTF, and animation with no skin."""

import json
import struct

import bpy
import numpy as np
import pytest

from support.anatomy_rigs import BIPED, QUADRUPED, rig_of, set_up, to_blender
from support.clip_actions import CREATURE, RIG, keyed, sketch_of, walk
from thew.addon.anatomy.build import build_creature
from thew.addon.anatomy.guess import guess_plan
from thew.addon.rig.clips import clip_file, read_borrowed_sketch
from thew.addon.rig.opening import open_rig
from thew.addon.rig.reading import read_rig
from thew.cli.commands.rig import creature_from_rig
from thew.solver.errors import ThewError


def exported(path, change=lambda document: None, **options):
    """The scene as binary glTF, with its JSON changed."""
    bpy.ops.export_scene.gltf(filepath=str(plain := path.with_name("plain.glb")), **options)
    content = plain.read_bytes()
    end = 20 + struct.unpack_from("<I", content, 12)[0]
    change(document := json.loads(content[20:end]))
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(content) - end, len(text), b"JSON")
    path.write_bytes(header + text + content[end:])
    return path


@pytest.mark.parametrize("version", [0, 1])
def test_a_vrm_brings_its_humanoid_map(tmp_path, version):
    def add_map(document):
        node = [each["name"] for each in document["nodes"]].index("shin.L")
        bones = {"leftLowerLeg": {"node": node}} if version else [{"bone": "leftLowerLeg", "node": node}]
        document["extensions"] = {"VRMC_vrm" if version else "VRM": {"humanoid": {"humanBones": bones}}}

    to_blender(rig_of(BIPED))
    rig = read_rig(open_rig(exported(tmp_path / "avatar.VRM", add_map)))
    assert rig.humanoid == (("leftLowerLeg", rig.bone_index["shin.L"]),)
    assert len(set_up(rig).legs) == 2


def test_draco_meshes_open_or_are_named_where_blender_lacks_the_library(tmp_path):
    draco, has_library = "KHR_draco_mesh_compression", []

    def require_draco(document):
        has_library.append(draco in document.get("extensionsRequired", ()))
        if not has_library[0]:
            document.update(extensionsUsed=[draco], extensionsRequired=[draco])
            document["meshes"][0]["primitives"][0]["extensions"] = {draco: {"bufferView": 0, "attributes": {}}}

    to_blender(RIG)
    path = exported(tmp_path / "rig.glb", require_draco, export_draco_mesh_compression_enable=True)
    if has_library[0]:
        assert set_up(read_rig(open_rig(path))).mass == pytest.approx(CREATURE.mass, rel=0.02)
    else:  # as in the wheel of 5.2
        with pytest.raises(ThewError, match=r"Draco, which Blender .* cannot import\. Export it again"):
            open_rig(path)


@pytest.mark.parametrize(
    ("extension", "name"),
    [("KHR_texture_basisu", "KTX2")] + [("EXT_meshopt_compression", "meshopt")] * (bpy.app.version < (5, 2)),
)
def test_what_blender_cannot_import_is_named_with_the_cure(tmp_path, extension, name):
    to_blender(RIG)
    required = {"extensionsUsed": [extension], "extensionsRequired": [extension]}
    with pytest.raises(ThewError, match=f"{name}, which Blender .* cannot import. Export it again"):
        open_rig(exported(tmp_path / "rig.glb", lambda document: document.update(required)))


def only_nodes(document):
    del document["skins"]
    for node in document["nodes"]:
        node["name"] = f"mixamorig:{node['name']}"


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".blend"])
def test_a_file_with_only_animation_gives_the_same_clip(tmp_path, suffix):
    armature = keyed(walk, 1.0)
    own, path = sketch_of(armature), tmp_path / f"stroll{suffix}"
    bpy.data.objects.remove(bpy.data.objects["Skin"])
    armature.scale, armature.rotation_euler.z = (100, 100, 100), 2.0
    bpy.context.scene.frame_end = 25
    if suffix == ".glb":
        exported(path, only_nodes)
    elif suffix == ".fbx":
        bpy.ops.export_scene.fbx(filepath=str(path), bake_anim_simplify_factor=0)
    else:
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    borrowed = read_borrowed_sketch(RIG, CREATURE, *clip_file(str(path)))
    assert (borrowed.name, borrowed.seconds) == ("stroll", pytest.approx(own.seconds))
    assert np.ptp(own.positions, axis=0).max() > 0.5
    assert borrowed.positions == pytest.approx(own.positions, abs=0.01)


def test_the_command_names_a_clip_by_file_and_action(tmp_path):
    armature = keyed(lambda time: walk(0), 0.25, name="Pose")
    keyed(walk, 0.25, name="Step", armature=armature)
    bpy.ops.wm.save_as_mainfile(filepath=str(rig := tmp_path / "rig.blend"))
    bpy.ops.wm.save_as_mainfile(filepath=str(moves := tmp_path / "moves.blend"))
    assert [clip.name for clip in creature_from_rig(rig, actions=[f"{moves}:pose"]).clips] == ["Pose"]
    for clip, words in (
        (moves, "choose from Pose, Step"),
        (tmp_path / "no.fbx", "no.fbx"),
    ):
        with pytest.raises(ThewError, match=words):
            creature_from_rig(rig, actions=[str(clip)])


def test_another_skeleton_is_retargeted_by_its_parts_if_it_has_as_many_legs(tmp_path):
    armature = keyed(lambda time: walk(time, travel=1.0), 1.0)
    own = sketch_of(armature)
    for number, bone in enumerate(armature.data.bones):
        bone.name = f"joint{number}"
    armature.scale, armature.rotation_euler.z = (3, 3, 3), np.pi / 2
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "stranger.blend"))
    borrowed = read_borrowed_sketch(RIG, CREATURE, path, "")
    assert np.ptp(own.positions, axis=0).max() > 1
    assert borrowed.positions == pytest.approx(own.positions, abs=0.02)
    animal = rig_of(QUADRUPED)
    with pytest.raises(ThewError, match=r"stranger.blend.*with 2 legs, and this one has 4"):
        read_borrowed_sketch(animal, build_creature(animal, guess_plan(animal)), path, "")
