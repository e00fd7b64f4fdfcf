"""Blender's client of the errand server, which does one piece of work and ends."""

import time
from pathlib import Path
from typing import Any

from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array
from ...training.live.messages import Message
from ..bake.steps import Steps
from .link import Link

PAUSE = 0.02  # s between two looks at another process


def errand(python: Path, kind: str, arrays: dict[str, Array] | None = None, **values: Any) -> Steps[Message]:
    """Closing the generator ends the engine."""
    link, share = Link(python, "errand"), 0.0
    try:
        link.send(kind, arrays, **values)
        while True:
            for message in link.poll():
                if message.kind == "failed":
                    raise ThewError(message["text"])
                if message.kind == "done":
                    return message
                share = message["share"]
            time.sleep(PAUSE)
            yield share
    finally:
        link.close()
