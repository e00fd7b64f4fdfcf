"""A spoilt file is either refused with a ThewError or is sound enough to go all the way to the kernels.

Kernels check their indices only under THEW_CHECK_BOUNDS=1; docs/limits.md gives the longer run that uses it.
"""

import io
import json
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from support.spoiling import spoilt_arrays, spoilt_bytes, spoilt_data
from support.stored import STORED
from thew.solver import Simulation, ThewError, load_creature
from thew.solver.body.check import check_creature, summary
from thew.solver.body.mjcf import creature_to_mjcf
from thew.solver.files.schema import to_data
from thew.solver.motion.findings import check_clips
from thew.solver.runtime.recording import replay
from thew.solver.take import load_take, save_take
from thew.training.performing.playback import play
from thew.training.runs.policy import load_policy
from thew.training.tasks.catalogue import TASKS
from thew.training.tasks.environment import Environment
from thew.training.tasks.task_file import find_task

POLICIES = [path.read_bytes() for path in sorted(STORED.glob("*/policy.safetensors"))]
CREATURE, TASK = ((STORED / name).read_bytes() for name in ("creature.json", "task.toml"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("spoilt")


def opened(reader, path, data):
    """What the reader makes of these bytes, or None if it refuses them, which it must do by the file's name."""
    path.write_bytes(data)
    try:
        return reader(str(path))
    except ThewError as error:
        assert path.name in str(error)
        return None


def practise(creature, task):
    environment = Environment(creature, task, 2, "train")
    environment.reset()
    for _ in range(3):
        assert environment.step(np.ones((2, len(environment.action_names)))).rewards.shape == (2,)


def use_creature(creature):
    summary(creature, check_creature(creature) + check_clips(creature))
    creature_to_mjcf(creature)
    Simulation(creature).step(0.5)
    practise(creature, TASKS["imitate" if creature.clips else "walk"])


@given(spoilt_data(json.loads(CREATURE)).map(json.dumps).map(str.encode) | spoilt_bytes(CREATURE))
def test_creatures(folder, data):
    if creature := opened(load_creature, folder / "creature.json", data):
        with suppress(ThewError):
            use_creature(creature)


def spoilt_policies(data):
    arrays = safetensors.numpy.load(data)
    header = json.loads(json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"]["thew"])

    def packed(header, arrays):
        return safetensors.numpy.save(
            {n: np.array(a, order="C") for n, a in arrays.items()}, {"thew": json.dumps(header)}
        )

    creatures = spoilt_data(json.loads(header["creature"])).map(lambda each: header | {"creature": json.dumps(each)})
    return st.one_of(
        st.builds(packed, spoilt_data(header) | creatures, st.just(arrays)),
        st.builds(packed, st.just(header), spoilt_arrays(arrays)),
        spoilt_bytes(data),
    )


@given(st.one_of(map(spoilt_policies, POLICIES)))
def test_policies(folder, data):
    if policy := opened(load_policy, folder / "policy.safetensors", data):
        with suppress(ThewError):
            policy.network.wiring()
            assert np.isfinite(play(policy, seconds=0.1).take.positions).all()


def spoilt_takes():
    """Of a new take, since an older one's state may no longer fit the solver and so would never reach it."""
    with tempfile.TemporaryDirectory() as folder:
        save_take(play(load_policy(STORED / "mlp"), seconds=0.1).take, Path(folder, "take.npz"))
        packed = Path(folder, "take.npz").read_bytes()
    arrays = dict(np.load(io.BytesIO(packed)))
    # Most of a take's arrays are the solver's state, but the few others are those that say how much there is to do.
    telling = {name: each for name, each in arrays.items() if not name.startswith(("replay.start", "replay.input"))}
    others = {name: each for name, each in arrays.items() if name not in telling}
    return spoilt_arrays(arrays) | spoilt_arrays(telling).map(others.__or__) | spoilt_bytes(packed)


@given(st.deferred(spoilt_takes))
def test_takes(folder, data):
    path = folder / "take.npz"
    if isinstance(data, dict):
        np.savez(path, **data)
    if take := opened(load_take, path, path.read_bytes() if isinstance(data, dict) else data):
        with suppress(ThewError):
            assert replay(take).positions.shape[1:] == take.positions.shape[1:]


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {as_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(as_toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value)


def spoilt_task_files(name):
    settings = {key: value for key, value in to_data(TASKS[name]).items() if value is not None} | {"task": name}
    return spoilt_data(settings).map(lambda data: "".join(f"{k} = {as_toml(v)}\n" for k, v in data.items()).encode())


@pytest.fixture(scope="module")
def creature():
    return load_creature(STORED / "creature.json")


@given(st.one_of(*map(spoilt_task_files, TASKS), spoilt_bytes(TASK)))
def test_tasks(folder, creature, data):
    if task := opened(find_task, folder / "task.toml", data):
        with suppress(ThewError):
            practise(creature, task)
