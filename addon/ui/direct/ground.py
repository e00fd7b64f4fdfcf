"""Keeping up with the mesh that is the preview's ground, a little at each beat."""

import time

import bpy
import numpy as np

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....solver.mechanics.posing import Array
from ...bake.steps import Steps
from ..reporting import sentence
from .scenery import SampledGround, sample_ground

WORK_SECONDS = 0.008


class WatchedGround:
    def __init__(self) -> None:
        self.sampled: SampledGround | None = None
        self.problem, self.edited = "", False
        self._sampling: Steps[SampledGround] | None = None
        self._source: tuple[int, bytes] | None = None  # which mesh, and from where

    @property
    def busy(self) -> bool:
        return self._sampling is not None

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.problem,) if self.problem else self.sampled.warnings if self.sampled else ()

    def keep_up(self, mesh: bpy.types.Object | None, world_from_creature: Array, creature: Creature) -> bool:
        """Returns whether a new sampling has just been finished."""
        if mesh is None:
            self.sampled = self._sampling = self._source = None
            self.problem = ""
            return False
        try:
            source = mesh.session_uid, np.array([world_from_creature, mesh.matrix_world]).tobytes()
            if not self._sampling and (self.edited or source != self._source) and mesh.mode != "EDIT":
                self._source, self.edited, self.problem = source, False, ""
                from_world = np.linalg.pinv(world_from_creature)
                self._sampling = sample_ground(mesh, from_world, creature.length_scale)
            deadline = time.monotonic() + WORK_SECONDS
            while self._sampling and time.monotonic() < deadline:
                next(self._sampling)
        except StopIteration as stop:
            self.sampled, self._sampling = stop.value, None
            return True
        except ThewError as error:
            self.sampled, self._sampling, self.problem = None, None, f"{sentence(str(error))}."
        return False
