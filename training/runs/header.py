"""The JSON at the front of a policy or a checkpoint. Blender has no safetensors package, and needs no more."""

import json
from pathlib import Path
from typing import Any

from ...solver.errors import ThewError

MOST_BYTES = 20_000_000


def read_header(path: Path) -> Any:
    """Nothing in it is checked."""
    try:
        with path.open("rb") as file:
            size = min(int.from_bytes(file.read(8), "little"), MOST_BYTES)
            return json.loads(json.loads(file.read(size))["__metadata__"]["thew"])
    except OSError as error:
        raise ThewError(f"cannot read {path}: {error.strerror or error}") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise ThewError(f"{path} is not a Thew policy, or is damaged") from None
