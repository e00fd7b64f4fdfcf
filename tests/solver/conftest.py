import functools

import pytest

from support.solver_creatures import random_creature
from thew.addon.samples.catalogue import sample_creature

random_creature = functools.cache(random_creature)


@pytest.fixture(params=["biped", "quadruped", "monster", 0, 1, 2])
def creature(request):
    """Each sample, and random trees."""
    return sample_creature(request.param) if isinstance(request.param, str) else random_creature(request.param)


@pytest.fixture(params=["random", "all-or-nothing"])
def drive(request):
    return request.param
