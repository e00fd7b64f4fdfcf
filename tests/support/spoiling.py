"""Hypothesis strategies that take something sound and spoil one part of it."""

import copy
import math

import numpy as np
from hypothesis import strategies as st

EXTREMES = [0, -1, 1, 2, 0.5, 1e-6, 1e-30, 5e-324, 1e3, 1e6, 2**31, 2**63, 1e30, -1e30, 1e300, math.nan, math.inf]
ODD_VALUES = st.sampled_from([None, True, "", "\0", "\ud800", "../x", "x" * 999, [], [[]], {}, {"name": []}, 10**400])
KINDS = st.sampled_from(["bool", "uint8", "int32", "int64", "float16", "float32", "float64"])


def places(data, path=()):
    """The path to every value within `data`."""
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield (*path, key)
        yield from places(data[key], (*path, key))


def at(data, path):
    return at(data[path[0]], path[1:]) if path else data


def spoilt_data(original):
    """JSON-like data. Each sort of place is as likely as any other, however many there are of it."""
    sorts = {}
    for path in places(original):
        sorts.setdefault(tuple(key if isinstance(key, str) else 0 for key in path), []).append(path)

    @st.composite
    def strategy(draw):
        data, alike = copy.deepcopy(original), draw(st.sampled_from(list(sorts.values())))
        path = draw(st.sampled_from(alike))
        owner, key = at(data, path[:-1]), path[-1]
        value, how = owner[key], draw(st.sampled_from(["plausible"] * 4 + ["swap", "drop", "odd"]))
        if how == "drop":
            del owner[key]
        elif how == "odd":
            owner[key] = draw(ODD_VALUES)
        elif how == "plausible" and isinstance(value, bool):
            owner[key] = not value
        elif how == "plausible" and isinstance(value, int | float):
            owner[key] = draw(st.sampled_from(EXTREMES))
        elif how == "plausible" and isinstance(value, list):
            owner[key] = draw(st.sampled_from([[], value[:1], value[1:], value[::-1], value * 2]))
        else:
            owner[key] = at(original, draw(st.sampled_from(alike)))
        return data

    return strategy()


@st.composite
def spoilt_arrays(draw, original):
    arrays, name = dict(original), draw(st.sampled_from(sorted(original)))
    values, how = arrays[name], draw(st.sampled_from(["one", "one", "all", "shape", "kind", "drop"]))
    with np.errstate(all="ignore"):
        if how == "drop":
            del arrays[name]
        elif how == "kind":
            arrays[name] = values.astype(draw(KINDS))
        elif how == "shape" or not values.size:
            rows = np.atleast_1d(values)
            shapes = [rows[:0], rows[1:], rows[None], rows.T, rows.ravel(), np.concatenate([rows, rows]), rows.sum()]
            arrays[name] = np.array(draw(st.sampled_from(shapes)))
        else:
            arrays[name] = values.copy()
            where = draw(st.integers(0, values.size - 1)) if how == "one" else slice(None)
            arrays[name].reshape(-1)[where] = np.array(draw(st.sampled_from(EXTREMES)), float).astype(values.dtype)
    return arrays


@st.composite
def spoilt_bytes(draw, original):
    """Cut short, or with a few bytes changed, mostly near either end, where formats keep their tables."""
    size = len(original)
    start = draw(st.integers(0, min(400, size)) | st.integers(0, size) | st.integers(max(size - 400, 0), size))
    rest = original[start + draw(st.sampled_from([0, 1, 4, size])) :]
    patch = draw(st.binary(min_size=1, max_size=4) | st.sampled_from([b"\xff" * 4, b"\0" * 4, b"9", b"-", b"(", b"["]))
    return original[:start] + patch + (rest if draw(st.booleans()) else original[start + len(patch) :])
