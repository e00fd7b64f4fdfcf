import pytest

from support.skin_rigs import sample


@pytest.fixture
def biped(addon):
    """The armature and its creature."""
    return sample("biped")
