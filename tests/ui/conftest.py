import pytest

from support.ui_rigs import authored_arms


@pytest.fixture
def arms(addon):
    return authored_arms()


@pytest.fixture
def biped(addon):
    addon.ops.thew.add_sample(sample="biped")
    return addon.context.object


@pytest.fixture
def settings(addon):
    return addon.context.scene.thew
