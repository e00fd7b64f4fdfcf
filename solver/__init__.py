"""The creature and its physics.

The names below are the public API. `Simulation` loads on first use, so that Blender can
import the NumPy-only modules of this package without Numba.
"""

from typing import TYPE_CHECKING, Any

from .body.creature import Creature
from .body.creature_file import load_creature, save_creature
from .errors import ThewError

if TYPE_CHECKING:
    from .simulation import Simulation

__all__ = ["Creature", "Simulation", "ThewError", "load_creature", "save_creature"]


def __getattr__(name: str) -> Any:
    if name == "Simulation":
        from .simulation import Simulation

        return Simulation
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
