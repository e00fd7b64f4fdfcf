"""Adding a clip to a .glb. Importing and exporting it again would resample its other clips and rework its materials."""

import json
import struct
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from mathutils import Matrix

from ...solver.errors import ThewError

_JSON, _BINARY = b"JSON", b"BIN\0"


@dataclass
class Glb:
    document: dict[str, Any]
    buffer: bytearray

    def save(self, path: Path) -> None:
        text = json.dumps(self.document, separators=(",", ":")).encode()
        chunks = (_JSON, text + b" " * (-len(text) % 4)), (_BINARY, self.buffer + bytes(-len(self.buffer) % 4))
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)

    def add_clip(self, source: "Glb") -> None:
        """The one clip of another file, for the nodes that have the same names here."""
        buffer = self.document["buffers"][0]
        if "uri" in buffer:
            raise ThewError("its data is in another file")
        (clip,), nodes = source.document["animations"], self._nodes_by_name()
        twins = {
            index: nodes.get((name, joint), nodes.get((name, not joint)))
            for (name, joint), index in source._nodes_by_name().items()
        }
        channels, samplers, copied = [], list[dict[str, Any]](), dict[int, int]()
        for channel in clip["channels"]:
            if (node := twins.get(channel["target"]["node"])) is None:
                continue
            sampler = clip["samplers"][channel["sampler"]]
            copied |= {
                index: self._add_accessor(source, index)
                for index in {sampler["input"], sampler["output"]} - copied.keys()
            }
            channels.append({"sampler": len(samplers), "target": channel["target"] | {"node": node}})
            samplers.append(sampler | {end: copied[sampler[end]] for end in ("input", "output")})
            self._split_matrix(node)
        if not channels:
            raise ThewError("its nodes have no names to tell them by")
        clips = self.document.setdefault("animations", [])
        names = (f"{clip['name']}.{number:03}" if number else clip["name"] for number in count())
        name = next(name for name in names if all(name != each.get("name") for each in clips))
        clips.append({"name": name, "channels": channels, "samplers": samplers})
        buffer["byteLength"] = len(self.buffer)

    def _nodes_by_name(self) -> dict[tuple[str, bool], int]:
        """As Blender names them, and by whether each is a joint, since a mesh may have the name of a bone."""
        joints = {joint for skin in self.document.get("skins", ()) for joint in skin["joints"]}
        nodes = reversed(list(enumerate(self.document["nodes"])))
        return {(node.get("name") or f"Node_{index}", index in joints): index for index, node in nodes}

    def _add_accessor(self, source: "Glb", index: int) -> int:
        accessor = source.document["accessors"][index]
        view = source.document["bufferViews"][accessor["bufferView"]]
        views, accessors = self.document["bufferViews"], self.document["accessors"]
        self.buffer += bytes(-len(self.buffer) % 4)
        views.append({"buffer": 0, "byteOffset": len(self.buffer), "byteLength": view["byteLength"]})
        self.buffer += memoryview(source.buffer)[view.get("byteOffset", 0) :][: view["byteLength"]]
        accessors.append(accessor | {"bufferView": len(views) - 1})
        return len(accessors) - 1

    def _split_matrix(self, index: int) -> None:
        """glTF does not let a node with a matrix be animated."""
        node = self.document["nodes"][index]
        if "matrix" in node:
            place, turn, size = Matrix(np.reshape(node.pop("matrix"), (4, 4)).T.tolist()).decompose()
            node |= {"translation": list(place), "rotation": [*turn[1:], turn[0]], "scale": list(size)}


def read_glb(path: Path) -> Glb:
    """Of a file that Blender has opened or written, and so is whole."""
    data, chunks, start = path.read_bytes(), dict[bytes, bytes](), 12
    if not data.startswith(b"glTF"):
        raise ThewError("it is a .gltf under the name of a .glb")
    while start + 8 <= len(data):
        length, kind = struct.unpack_from("<I4s", data, start)
        chunks.setdefault(kind, data[start + 8 : start + 8 + length])
        start += 8 + length
    return Glb(json.loads(chunks[_JSON]), bytearray(chunks.get(_BINARY, b"")))
