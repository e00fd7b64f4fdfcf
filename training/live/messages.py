"""The messages between Blender and the engine: a length, then JSON and NumPy arrays. No pickles, so no code."""

import io
import json
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array

_MARK = b"\0thw"
_PREFIX = struct.Struct("<4sQ")


@dataclass(frozen=True)
class Message:
    kind: str
    values: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.values[name]


def packed(message: Message) -> bytes:
    body = io.BytesIO()
    body.write(json.dumps([message.kind, message.values, list(message.arrays)]).encode() + b"\n")
    for values in message.arrays.values():
        np.save(body, values, allow_pickle=False)
    return _PREFIX.pack(_MARK, body.tell()) + body.getvalue()


def unpack(stream: bytearray) -> Message | None:
    """Take the first message off the stream, if all of it has come."""
    # A studio's Python may be a wrapper script that prints a greeting first.
    if (start := stream.find(_MARK)) > 0:
        del stream[:start]
    if start < 0 or len(stream) < _PREFIX.size or len(stream) < (end := _PREFIX.size + _PREFIX.unpack_from(stream)[1]):
        return None
    body = io.BytesIO(stream[_PREFIX.size : end])
    del stream[:end]
    try:
        kind, values, names = json.loads(body.readline())
        return Message(kind, values, {name: np.load(body, allow_pickle=False) for name in names})
    except (ValueError, EOFError):
        raise ThewError("a message between Blender and the engine was garbled") from None
