"""Moving the skin's muscle shapes, if the rig has them, with the preview's frames."""

from collections.abc import Sequence

import bpy
import numpy as np

from ....solver.body.creature import Creature
from ....solver.mechanics.posing import Array, pose_bodies
from ....solver.mechanics.transforms import body_moves
from ...skin.channels import set_values, values_at
from ...skin.fleshing import has_shapes, musculature_of
from ...skin.jiggle import MEMORY
from ...skin.musculature import Musculature


class Flesh:
    def __init__(self, creature: Creature) -> None:
        self._creature = creature
        self._muscles: Musculature | None = None

    def show(self, armature: bpy.types.Object, frames: Sequence[dict[str, Array]], number: int, rate: float) -> None:
        """The jiggle is run up from the frames before, so it is the same however the timeline came here."""
        if not (self._creature.muscles and has_shapes(armature)):
            return
        self._muscles = self._muscles or musculature_of(armature, self._creature)
        number = min(number, len(frames) - 1)
        first = max(number - round(MEMORY * rate), 0)
        roots, turns, activations = (
            np.array([frame[name] for frame in frames[first : number + 2]]) for name in ("root", "turns", "activations")
        )
        moves = body_moves(self._creature, pose_bodies(self._creature, roots, turns))
        set_values(armature, values_at(self._muscles, moves, activations, rate, number - first))
