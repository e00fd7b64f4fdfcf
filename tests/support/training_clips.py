"""Creatures with a clip, made without Blender."""

from dataclasses import replace
from functools import cache

import numpy as np

from thew.addon.samples.catalogue import sample_creature
from thew.solver.body.creature import Clip
from thew.training.planners.leaps import leap


def as_clip(name, reference, **changes):
    tracks = ("root_positions", "root_rotations", "angles", "planted")
    rows = {track: tuple(map(tuple, np.asarray(getattr(reference, track)).tolist())) for track in tracks}
    return replace(Clip(name, reference.seconds, reference.cycle, **rows), **changes)


@cache
def with_clip(sample, cycle=False):
    """The sample creature, with a hop forwards as its one clip."""
    creature = sample_creature(sample)
    return replace(creature, clips=(as_clip("Hop", leap(creature, 0.3, 0.5), cycle=cycle),))
