"""Checks on the arguments of the public Python names, so that a wrong one is a ThewError that names it."""

import reprlib
from typing import Any

import numpy as np

from .errors import ThewError

MOST_CREATURES = 2**20
MOST_THREADS = 1024
LARGEST = 1e30  # safely within single precision


def wrong(name: str, wanted: str, value: Any) -> ThewError:
    return ThewError(f"{name} must be {wanted}, not {reprlib.repr(value)}")


def require_type(name: str, value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise wrong(name, wanted, value)


def require_flag(name: str, value: Any) -> None:
    """Text is refused, since "no" would count as true."""
    require_type(name, value, int | float | np.bool_ | np.number | None, "True or False")


def whole_number(name: str, value: Any, least: int = 1, most: int = 2**31) -> int:
    if not isinstance(value, int | np.integer) or not least <= value <= most:
        raise wrong(name, f"a whole number, {least} or more and at most {most:.9g}", value)
    return int(value)


def numbers(name: str, values: Any, kind: type = float) -> np.ndarray[Any, Any]:
    """As an array of any shape. None is refused, though NumPy would take it for NaN."""
    try:
        if values is not None and not np.iscomplexobj(values):
            return np.asarray(values, kind)
    except (ValueError, TypeError, OverflowError):
        pass
    raise wrong(name, "numbers, in rows of one length", values)


def finite_numbers(name: str, values: Any, count: int) -> tuple[float, ...]:
    array = numbers(name, values)
    if array.shape != (count,) or not (abs(array) <= LARGEST).all():
        raise wrong(name, f"{count} finite numbers", values)
    return tuple(array.tolist())
