"""Arrays with a versioned JSON header, in one safetensors file. Nothing in it can run."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ..solver.errors import ThewError
from ..solver.files import PathLike, read_bytes, replacing
from ..solver.posing import Array
from ..solver.schema import parse_json, strip_header

MOST_MEGABYTES = 1000


def write_tensors(path: PathLike, kind: str, version: int, header: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    text = json.dumps({"format": kind, "version": version} | header, allow_nan=False)
    data = safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in arrays.items()}, {"thew": text})
    with replacing(path) as partial:
        partial.write_bytes(data)


def read_tensors(path: PathLike, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    data = read_bytes(path, MOST_MEGABYTES)
    try:
        arrays = safetensors.numpy.load(data)
        text = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["thew"]
        return strip_header(parse_json(text), kind, version), arrays
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError):
        raise ThewError(f"{path} is not a {kind} file, or is damaged") from None
