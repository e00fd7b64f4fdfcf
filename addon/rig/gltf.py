"""What Blender's glTF importer leaves out: a VRM's humanoid map, and a skeleton that has no skin."""

import json
import struct
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import bpy

from ...solver.files.atomic import read_bytes
from ...solver.files.limits import RIG_MEGABYTES
from ..settings.marks import HUMANOID

_CURES = {
    "meshopt_compression": "its meshes are compressed with meshopt",
    "draco_mesh_compression": "its meshes are compressed with Draco",
    "texture_basisu": "its textures are compressed as KTX2",
}


def import_gltf(source: Path) -> set[str]:
    """As Blender's operator does, it returns its result or raises RuntimeError."""
    document, binary = _split(source)
    required = str(document.get("extensionsRequired"))
    try:
        if document.get("animations") and not (document.get("skins") or document.get("meshes")):
            result = _import_as_skeleton(source, document, binary)
        else:
            result = bpy.ops.import_scene.gltf(filepath=str(source))
    except RuntimeError as error:
        lacking = (why for name, why in _CURES.items() if name in required and name.split("_")[0] in str(error).lower())
        if why := next(lacking, ""):
            advice = "Export it again without compression, or as .fbx"
            raise RuntimeError(f"{why}, which Blender {bpy.app.version_string} cannot import. {advice}") from None
        raise
    if roles := _humanoid(document):
        for armature in bpy.data.armatures:
            armature[HUMANOID] = {role: name for role, name in roles.items() if name in armature.bones}
    return set(result)


def _split(source: Path) -> tuple[dict[str, Any], bytes]:
    """The JSON, and the chunks after it. A file that is damaged gives none, and is left for the importer to name."""
    content, rest = read_bytes(source, RIG_MEGABYTES), b""
    try:
        if content.startswith(b"glTF"):
            end = 20 + struct.unpack_from("<I", content, 12)[0]
            content, rest = content[20:end], content[end:]
        document = json.loads(content)
    except (ValueError, RecursionError, struct.error):
        return {}, b""
    return (document, rest) if isinstance(document, dict) else ({}, b"")


def _import_as_skeleton(source: Path, document: dict[str, Any], binary: bytes) -> Any:
    """Blender makes bones only of a skin's joints, so a copy of the file names every node as one."""
    try:
        skins = [{"joints": list(range(len(document["nodes"])))}]
        for buffer in document.get("buffers", ()):
            if not buffer.get("uri", "data:").startswith("data:"):
                buffer["uri"] = f"{quote(source.parent.as_posix())}/{buffer['uri']}"
    except (AttributeError, KeyError, TypeError):
        raise RuntimeError("it is damaged") from None
    text = json.dumps(document | {"skins": skins}).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(binary), len(text), b"JSON")
    with TemporaryDirectory() as folder:
        (copy := Path(folder) / "skeleton.glb").write_bytes(header + text + binary)
        return bpy.ops.import_scene.gltf(filepath=str(copy))


def _humanoid(document: dict[str, Any]) -> dict[str, str]:
    """Bone names by their role, such as "leftUpperLeg". VRM 0 has a list, and VRM 1 an object."""
    try:
        extensions = document["extensions"]
        bones = (extensions.get("VRMC_vrm") or extensions["VRM"])["humanoid"]["humanBones"]
        entries = bones.items() if isinstance(bones, dict) else ((each["bone"], each) for each in bones)
        return {str(role)[:60]: str(document["nodes"][entry["node"]]["name"]) for role, entry in entries}
    except (AttributeError, LookupError, TypeError):
        return {}
