"""The events are read back with TensorBoard's own reader."""

import pytest

from support.made_policies import released
from thew.cli.main import execute
from thew.training.learners.settings import EvolutionSettings
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS
from thew.training.trainer import train

events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")


def test_the_events_are_the_metrics_even_when_asked_for_late(tmp_path):
    creature, run, updates = released("quadruped").creature, Run(tmp_path / "run"), []
    settings = RunSettings(TASKS["walk"], learner="es", evolution=EvolutionSettings(population=8, steps=20))
    train(creature, settings, run.folder, threads=1, watch=updates.append, interrupted=lambda: len(updates) > 5)
    assert not (run.folder / "tensorboard").exists()

    command = ["train", run.folder / "creature.json", "--task", "walk", "-o", run.folder, "--threads", 1]
    assert execute([*map(str, command), "--resume", "--samples", str(3 * updates[-1].samples), "--tensorboard"]) == 0
    reader, metrics = events.EventAccumulator(str(run.folder / "tensorboard")).Reload(), run.metrics()
    assert len(metrics) > 3
    for tag, name in (("run/score", "score"), ("term/speed", "term/speed")):
        expected = [(row["samples"], pytest.approx(row[name])) for row in metrics]
        assert [(event.step, event.value) for event in reader.Scalars(tag)] == expected
