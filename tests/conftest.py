"""Fixtures for every test: real Blender with a fresh scene, the add-on, and material from outside the project."""

import importlib.util
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from thew.cli.exiting import leave_process

# Each core has a process of its own, and threads that wait for one another on busy cores only spin.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
# A job that is started in the background ignores Ctrl-C, and so would every process that a test means to interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest.register_assert_rewrite("support")

settings.register_profile(
    "quick", max_examples=40, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=300)
settings.load_profile("quick")

HAS_ENGINE = all(importlib.util.find_spec(name) for name in ("numba", "torch"))
collect_ignore = [] if HAS_ENGINE else ["files", "solver", "training"]

# Started first, so that no core is left waiting for one of them at the end.
_LONGEST = ("test_window.py", "test_learning_to_walk.py", "test_animate.py", "test_real_rigs.py", "test_rewards.py")

_USER_FOLDER = pytest.StashKey[str]()
_STATUS = pytest.StashKey[int]()


def pytest_configure(config):
    # Blender must neither read nor change the preferences and extensions of whoever runs the tests.
    config.stash[_USER_FOLDER] = os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="thew-tests-")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: _LONGEST.index(item.path.name) if item.path.name in _LONGEST else len(_LONGEST))


def pytest_runtest_setup(item):
    if item.get_closest_marker("engine") and not HAS_ENGINE:
        pytest.skip("needs numba and torch")


def pytest_sessionfinish(session, exitstatus):
    session.config.stash[_STATUS] = int(exitstatus)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    shutil.rmtree(config.stash.get(_USER_FOLDER, ""), ignore_errors=True)
    if "bpy" in sys.modules and _STATUS in config.stash and not hasattr(config, "workerinput"):
        leave_process(config.stash[_STATUS])


@pytest.fixture
def blender():
    """The bpy module, with an empty scene."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy


@pytest.fixture(autouse=True)
def _fresh_scene(request):
    """Every test in a file that imports bpy starts from an empty scene."""
    if hasattr(request.module, "bpy"):
        request.getfixturevalue("blender")


@pytest.fixture
def addon(blender):
    """The bpy module, with an empty scene and the add-on registered."""
    import thew

    thew.register()
    yield blender
    thew.unregister()


@pytest.fixture(scope="session")
def rigs():
    return _outside("THEW_RIGS", "a folder of real rigs")


@pytest.fixture(scope="session")
def judge():
    return _outside("THEW_JUDGE", "the script that judges a baked file")


@pytest.fixture(scope="session")
def blender_executable():
    return _outside("THEW_BLENDER", "a Blender that can open a window")


def _outside(variable, meaning):
    if not os.environ.get(variable):
        pytest.skip(f"set {variable} to {meaning}")
    path = Path(os.environ[variable]).absolute()
    assert path.exists(), f"{variable} names {path}, which does not exist"
    return path
