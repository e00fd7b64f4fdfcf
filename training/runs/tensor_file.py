"""Arrays with a versioned JSON header, in one safetensors file. Nothing in it can run."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike, read_bytes, replacing
from ...solver.files.limits import JSON_MEGABYTES, TENSOR_MEGABYTES, require_few_values
from ...solver.files.schema import parse_json, strip_header
from ...solver.mechanics.posing import Array


def write_tensors(path: PathLike, kind: str, version: int, header: dict[str, Any], arrays: Mapping[str, Array]) -> None:
    text = json.dumps({"format": kind, "version": version} | header, allow_nan=False)
    data = safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in arrays.items()}, {"thew": text})
    with replacing(path) as partial:
        partial.write_bytes(data)


def read_tensors(path: PathLike, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    damaged = ThewError(f"{path} is not a {kind} file, or is damaged")
    header_end = 8 + int.from_bytes(read_bytes(path, TENSOR_MEGABYTES, first=8), "little")
    if header_end > JSON_MEGABYTES * 1e6:
        raise damaged
    data = read_bytes(path, TENSOR_MEGABYTES)
    try:
        text = data[8:header_end].decode()
        require_few_values(text)
        header = strip_header(parse_json(json.loads(text)["__metadata__"]["thew"]), kind, version)
        return header, safetensors.numpy.load(data)
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    except (safetensors.SafetensorError, AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise damaged from None


def tensors_under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {name.removeprefix(prefix): each for name, each in arrays.items() if name.startswith(prefix)}
