"""A dataclass as a JSON file that states its format and version."""

from typing import Any, TypeVar

from ..errors import ThewError
from .atomic import PathLike, read_text, write_text
from .limits import JSON_MEGABYTES
from .schema import format_json, from_data, parse_json, strip_header, to_data

T = TypeVar("T")


def json_text(value: Any, format_name: str, version: int) -> str:
    return format_json({"format": format_name, "version": version} | to_data(value)) + "\n"


def write_json(path: PathLike, value: Any, format_name: str, version: int) -> None:
    write_text(path, json_text(value, format_name, version))


def read_json(
    path: PathLike, kind: type[T], format_name: str, version: int, most_megabytes: float = JSON_MEGABYTES
) -> T:
    """Whatever is wrong with it, the error names the file."""
    text = read_text(path, most_megabytes)
    try:
        return from_data(kind, strip_header(parse_json(text), format_name, version))
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
