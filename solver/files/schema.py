"""Dataclasses to and from JSON-like data, with errors that say where the data is wrong."""

import dataclasses
import functools
import json
import re
import types
import typing
from typing import Any, Literal, TypeVar

from ..arguments import LARGEST
from ..errors import ThewError, unknown
from .limits import require_few_values
from .syntax_errors import syntax_error
from .typed_numbers import COUNT, DEGREES, RATIO, SECONDS, read_number

T = TypeVar("T")

_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")  # JSON can spell these, but no file or Blender name can hold them
_QUANTITIES = {"seconds": SECONDS, "wall": DEGREES}  # by key; most other numbers are in a creature's own units

_hints = functools.cache(typing.get_type_hints)
_parts = functools.cache(lambda kind: (typing.get_origin(kind), typing.get_args(kind)))


def to_data(value: Any, digits: int | None = None) -> Any:
    """Plain dicts, lists and numbers; with `digits`, floats keep only that many significant ones."""
    if digits is None and type(value) in (float, str, bool, int):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: to_data(getattr(value, field.name), digits) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return [to_data(each, digits) for each in value]
    if isinstance(value, dict):
        return {key: to_data(each, digits) for key, each in value.items()}
    if isinstance(value, float) and digits is not None:
        return float(f"{value:.{digits}g}") + 0.0  # adding zero turns -0.0 into 0.0
    return value


def from_data(kind: type[T] | types.UnionType, data: Any, where: str = "") -> T:
    """Build the dataclass `kind`, checking every key and type. Keys may be in any letter case."""
    return typing.cast(T, _convert(kind, data, where))


def parse_json(text: str) -> Any:
    require_few_values(text)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise ThewError("it is empty") from None
        raise syntax_error("JSON", error.msg.removesuffix(" at"), text, error.lineno, error.colno) from None
    except (RecursionError, ValueError):
        raise ThewError("not valid JSON: it is nested too deeply or holds an endless number") from None


def format_json(data: Any, indent: str = "") -> str:
    """JSON for people: whatever fits on a line stays on one."""
    flat = json.dumps(data, ensure_ascii=False, allow_nan=False)
    if len(indent) + len(flat) <= 110 or not isinstance(data, dict | list):
        return flat
    inner = indent + "  "
    if isinstance(data, list):
        return "[\n" + ",\n".join(inner + format_json(each, inner) for each in data) + f"\n{indent}]"
    rows = (f"{inner}{json.dumps(key, ensure_ascii=False)}: {format_json(each, inner)}" for key, each in data.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"


def strip_header(data: Any, format_name: str, version: int) -> dict[str, Any]:
    """Check a stored file's `format` and `version`, and return its other keys."""
    keys = {key.casefold(): key for key in data} if isinstance(data, dict) else {}
    stated = data[keys["format"]] if "format" in keys else None
    stated = stated.strip().casefold() if isinstance(stated, str) else ""
    if stated != format_name:
        why = f"it is a {stated[:40]} file" if stated.startswith("thew-") else f'it has no "format": "{format_name}"'
        raise ThewError(f"not a {format_name} file ({why})")
    found = _convert(int, data.get(keys.get("version")), "version")
    if found > version:
        raise ThewError(f"written by a newer Thew ({format_name} version {found}; this one reads up to {version})")
    if found < 1:
        raise ThewError(f"version: there is no {format_name} version {found}")
    return {key: value for key, value in data.items() if key.casefold() not in ("format", "version")}


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ThewError(f'the key "{key}" is given twice in one object')
        found[key] = value
    return found


def _wrong(where: str, wanted: str, data: Any) -> ThewError:
    try:
        shown = json.dumps(data, ensure_ascii=False, default=str)
    except (RecursionError, ValueError):
        shown = "something endless"
    quoted = isinstance(data, str) and wanted == "true or false" and data in ("true", "false")
    advice = "; leave out the quotes" if quoted else ""
    return ThewError(f"{where or 'the file'}: expected {wanted}, found {shown[:40]}{'...' * (len(shown) > 40)}{advice}")


def _convert(kind: Any, data: Any, where: str) -> Any:
    origin, arguments = _parts(kind)
    if origin in (types.UnionType, typing.Union):
        return None if data is None else _convert(arguments[0], data, where)
    if origin is Literal:
        word = _convert(str, data, where).strip().casefold()
        if word not in arguments:
            raise ThewError(f"{where}: {unknown('value', data, arguments)}")
        return word
    if origin is tuple:
        return _convert_tuple(arguments, data, where)
    if origin is dict:
        if not isinstance(data, dict):
            raise _wrong(where, "an object", data)
        return {key: _convert(arguments[1], each, f"{where}.{key}") for key, each in data.items()}
    if dataclasses.is_dataclass(kind):
        return _convert_dataclass(kind, data, where)
    if kind in (float, int):
        if isinstance(data, str) and re.search(r"\d", data):
            try:
                data = read_number(data, COUNT if kind is int else _QUANTITIES.get(where.rpartition(".")[2], RATIO))
            except ThewError as error:
                raise ThewError(f"{where}: {error}" if where else error) from None
        is_number = isinstance(data, int | float) and not isinstance(data, bool)
        if not is_number or not abs(data) <= LARGEST or (kind is int and data != int(data)):
            raise _wrong(where, "a whole number" if kind is int else "a finite number", data)
        return kind(data)
    if not isinstance(data, kind):
        raise _wrong(where, "true or false" if kind is bool else "text", data)
    if kind is str and _NOT_TEXT.search(data):
        raise ThewError(f"{where}: {data[:40]!a} holds a character that is not text")
    return data


def _convert_tuple(kinds: tuple[Any, ...], data: Any, where: str) -> tuple[Any, ...]:
    if not isinstance(data, list):
        raise _wrong(where, "a list", data)
    if kinds[-1] is Ellipsis:
        kinds = kinds[:1] * len(data)
    elif len(data) != len(kinds):
        raise _wrong(where, f"a list of {len(kinds)}", data)
    if set(kinds) == {float} and all(type(each) is float and abs(each) <= LARGEST for each in data):
        return tuple(data)  # most of a creature is such rows
    labels = (
        f'"{each["name"]}"' if isinstance(each, dict) and isinstance(each.get("name"), str) else i
        for i, each in enumerate(data)
    )
    return tuple(
        _convert(kind, each, f"{where}[{label}]") for kind, each, label in zip(kinds, data, labels, strict=True)
    )


def _convert_dataclass(kind: Any, data: Any, where: str) -> Any:
    if not isinstance(data, dict):
        raise _wrong(where, "an object", data)
    hints, values, place = _hints(kind), {}, f"{where}: " if where else ""
    for key, each in data.items():
        name = key.strip().casefold()
        if name not in hints:
            raise ThewError(f"{place}{unknown('key', key, hints)}")
        if name in values:
            raise ThewError(f'{place}the key "{name}" is given twice')
        values[name] = _convert(hints[name], each, f"{where}.{name}" if where else name)
    for field in dataclasses.fields(kind):
        if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise ThewError(f'{place}the key "{field.name}" is missing')
    return kind(**values)
