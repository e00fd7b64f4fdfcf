import sys

import pytest


@pytest.fixture
def studio(addon, monkeypatch, tmp_path):
    """The add-on, with this Python as its engine, in a file that is saved in a folder of its own."""
    monkeypatch.setenv("THEW_ENGINE", sys.executable)
    addon.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    return addon
