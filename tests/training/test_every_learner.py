"""What holds whichever learner and network a run has."""

import gc
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from support.training_runs import EVERY_KIND, train_for
from thew.addon.engine.library import entry_at
from thew.solver import ThewError
from thew.solver.runtime import Batch
from thew.solver.take import load_take
from thew.training.performing.playback import environment_for, play
from thew.training.runs.policy import load_policy


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Twenty updates of each."""
    folder = tmp_path_factory.mktemp("learners")
    return {kind: (folder / kind, train_for(20, folder / kind, settings)) for kind, settings in EVERY_KIND.items()}


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_twenty_updates_equal_ten_and_ten_more_on_other_threads(runs, tmp_path, kind):
    whole, half = runs[kind][1], train_for(10, tmp_path, EVERY_KIND[kind], threads=2)
    resumed = train_for(10, tmp_path, EVERY_KIND[kind], resume=True, threads=2)
    assert whole.keys() == resumed.keys()
    assert [name for name in whole if not np.array_equal(whole[name], half[name])]
    assert [name for name in whole if not np.array_equal(whole[name], resumed[name])] == []


def test_a_policy_file_moved_to_another_folder_and_process_replays_bit_for_bit(runs, tmp_path):
    code = "import sys; from thew.cli.main import execute\n"
    for kind, (folder, _) in runs.items():
        shutil.copy(folder / "policy.safetensors", tmp_path / f"{kind}.safetensors")
        code += f"assert execute('play {kind}.safetensors -o {kind}.npz --seconds 1'.split()) == 0\n"
    subprocess.run(
        [sys.executable, "-c", code + "assert not {'torch', 'neat'} & set(sys.modules)"], cwd=tmp_path, check=True
    )
    takes = {kind: load_take(tmp_path / f"{kind}.npz").positions for kind in runs}
    for kind, (folder, _) in runs.items():
        np.testing.assert_array_equal(takes[kind], play(load_policy(folder), 1).take.positions)
    assert len({each.tobytes() for each in takes.values()}) == len(runs)


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_blender_finds_a_runs_newest_policy_and_can_draw_its_network(runs, kind):
    checkpoint = runs[kind][0] / "checkpoint.safetensors"
    policy, entry = load_policy(checkpoint), entry_at(checkpoint)
    assert (entry.kind, entry.task) == ("checkpoint", "walk")
    assert entry.samples == policy.samples > 0
    actor, wiring = policy.actor(), policy.network.wiring()
    actions = actor.act(policy.mean[None] + 0.1)
    assert actor.units().shape[1] == sum(column.size for column in wiring.columns) > wiring.targets.max()
    np.testing.assert_array_equal(actor.units()[:, -actions.size :], actions)


@pytest.mark.parametrize(
    ("source", "kind"), [("mlp", "mlp"), ("mamba", "mamba"), ("mlp", "es"), ("es", "ga"), ("neat", "neat")]
)
def test_a_new_task_starts_by_acting_as_the_old_policy_did(runs, tmp_path, source, kind):
    old = load_policy(runs[source][0])
    task = replace(old.task, senses=("gait", *old.task.senses[::-1]))
    train_for(0, tmp_path, replace(EVERY_KIND[kind], task=task), start_from=old)
    new = load_policy(tmp_path)
    senses = environment_for(new, 4, "test").reset() + 0.1
    wanted = old.actor(4).act(senses[:, [new.sense_names.index(name) for name in old.sense_names]])
    assert len(new.sense_names) > len(old.sense_names)
    assert abs(wanted).max() > 0.01
    np.testing.assert_allclose(new.actor(4).act(senses), wanted, atol=1e-4)


@pytest.mark.parametrize(("source", "kind"), [("mamba", "mlp"), ("neat", "ga"), ("mlp", "neat")])
def test_a_network_of_another_kind_is_no_start(runs, tmp_path, source, kind):
    with pytest.raises(ThewError, match="cannot start from that policy"):
        train_for(0, tmp_path / "run", EVERY_KIND[kind], start_from=load_policy(runs[source][0]))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", EVERY_KIND)
def test_a_nan_in_one_creature_leaves_the_weights_and_the_normaliser_finite(runs, tmp_path, kind):
    def spoil(training, row):
        environment, step = training.environment, type(training.environment).step

        def spoiled_step(actions):
            environment.storage.write(Batch.axes.speed, np.nan, np.array([3]))
            outcome = step(environment, actions)
            outcome.senses[5] = np.nan  # as if a sense went bad and no rule noticed
            endings.add(environment.endings[outcome.endings[3] - 1])
            return outcome

        environment.step = spoiled_step

    endings = set()
    shutil.copytree(runs[kind][0], tmp_path, dirs_exist_ok=True)
    before, after = runs[kind][1], train_for(3, tmp_path, EVERY_KIND[kind], resume=True, attend=spoil)
    assert endings == {"unstable"}
    assert [name for name, each in after.items() if "creatures/" not in name and not np.isfinite(each).all()] == []
    if kind in ("mlp", "mamba"):  # the others go on being learned from
        assert after["actor.0.step"] - before["actor.0.step"] == before["actor.0.step"] * 3 / 20
        assert (after["counts"] - before["counts"] > before["counts"] * 2.5 / 21).all()


@pytest.mark.parametrize("kind", ["mlp", "mamba"])
def test_an_update_leaves_no_tensor_behind(tmp_path, kind):
    """However small, one that stays keeps the large blocks around it from being used again."""
    counts = []

    def count_tensors(training, row):
        if training.learner.updates in (2, 8):
            gc.collect()
            counts.append(sum(type(each) is torch.Tensor for each in gc.get_objects()))

    train_for(8, tmp_path, EVERY_KIND[kind], attend=count_tensors)
    assert counts[1] == counts[0]
