"""The water and air round a creature, and the scales under it. SI units, in creature space; NumPy only."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from .arguments import finite_numbers, numbers
from .errors import ThewError
from .files.limits import MOST_SOLID_KEYS, require_at_most
from .mechanics.posing import Array
from .solids import FARTHEST

WATER_DENSITY, AIR_DENSITY = 1000.0, 1.2  # kg/m^3. Flesh is taken to be as dense as the first
DRY, DEEP = -1e6, 1e6  # levels of the water: there is none, and there is nothing else
_WIDTHS = {"times": 1, "water_level": 1, "water_density": 1, "air_density": 1, "current": 3, "wind": 3}


@dataclass(frozen=True, eq=False)
class Fluid:
    """Water up to a level, and air above it. Each setting is one value, or one for each of the `times`.

    Between times a setting changes evenly, and beyond them it holds.
    """

    water_level: ArrayLike = DRY  # m
    current: ArrayLike = (0.0, 0.0, 0.0)  # m/s
    wind: ArrayLike = (0.0, 0.0, 0.0)
    water_density: ArrayLike = WATER_DENSITY
    air_density: ArrayLike = AIR_DENSITY
    times: ArrayLike = (0.0,)  # seconds, rising

    def __post_init__(self) -> None:
        count, columns = numbers("a fluid's times", self.times).size, []
        require_at_most(MOST_SOLID_KEYS, count, "keys of the water and air")
        for name, width in _WIDTHS.items():
            values, shapes = numbers(f"a fluid's {name}", getattr(self, name)), [(3,), (count, 3)]
            least = 0 if name.endswith("density") else -FARTHEST
            fits = values.shape in (shapes if width > 1 else [(), (count,)])
            if not (fits and ((values >= least) & (values <= FARTHEST)).all()):
                kind = "a finite vector" if width > 1 else "a finite number" + ", not negative" * (least == 0)
                raise ThewError(f"a fluid's {name} must be {kind}, or one for each of its times")
            columns.append(np.broadcast_to(values.reshape(-1, width), (count, width)))
        if not count or (np.diff(columns[0][:, 0]) <= 0).any():
            raise ThewError("a fluid needs at least one time, and its times must rise")
        vars(self)["_table"] = np.hstack(columns)

    @property
    def table(self) -> Array:
        """(times, 10): the time, the level, the two densities, the current and the wind."""
        return np.array(vars(self)["_table"])

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Fluid) and np.array_equal(self.table, other.table))

    def __hash__(self) -> int:
        return hash(self.table.tobytes())

    def at(self, times: Array) -> dict[str, Array]:
        """Each setting by its name, with a row for each of these times."""
        keys = self.table
        return _settings(np.transpose([np.interp(times, keys[:, 0], column) for column in keys.T]))


def _settings(table: Array) -> dict[str, Array]:
    columns = np.split(table, np.cumsum(list(_WIDTHS.values()))[:-1], axis=1)
    return {name: each[:, 0] if _WIDTHS[name] == 1 else each for name, each in zip(_WIDTHS, columns, strict=True)}


@dataclass(frozen=True)
class Scales:
    """Friction for each way that a body can slide, as a share of the surface's own."""

    forward: float = 0.08
    backward: float = 0.3
    sideways: float = 1.0

    def __post_init__(self) -> None:
        forward, backward, sideways = finite_numbers("the frictions of scales", astuple(self), 3)
        if not 0 <= forward <= min(backward, sideways):
            raise ThewError("scales slide most easily forwards, and no friction is negative")


def medium_arrays(fluid: Fluid | None, scales: Scales | None) -> dict[str, Array]:
    return ({"fluid": fluid.table} if fluid else {}) | ({"scales": np.array(astuple(scales), float)} if scales else {})


def medium_from(arrays: Mapping[str, Array], prefix: str = "") -> tuple[Fluid | None, Scales | None]:
    """Checks every size, so the arrays may come from anywhere."""
    table, frictions = arrays.get(f"{prefix}fluid"), arrays.get(f"{prefix}scales")
    if table is not None and table.shape[1:] != (sum(_WIDTHS.values()),):
        raise ThewError("its water and air are damaged")
    fluid = None if table is None else Fluid(**_settings(table))
    return fluid, None if frictions is None else Scales(*finite_numbers("the frictions of scales", frictions, 3))
