"""Very small trainings of the sample quadruped, for every learner."""

from dataclasses import replace

from thew.addon.samples.catalogue import sample_creature
from thew.training.learners.settings import EvolutionSettings, PpoSettings
from thew.training.runs.run import Run, RunSettings
from thew.training.tasks.catalogue import TASKS, patterned
from thew.training.trainer import train

SETTINGS = RunSettings(
    TASKS["walk"],
    ppo=PpoSettings(creatures=40, steps=8, hidden=(32, 32), minibatches=2),
    evolution=EvolutionSettings(population=11, courses=1, steps=12, hidden=(6,)),
)
EVERY_KIND = {"mlp": SETTINGS, "mamba": replace(SETTINGS, network="mamba")} | {
    learner: replace(SETTINGS, learner=learner, task=patterned(SETTINGS.task)) for learner in ("es", "ga", "neat")
}


def train_for(updates, folder, settings=SETTINGS, name="quadruped", threads=1, **options):
    """Stops as Ctrl-C does, which leaves out the final test and the report. Returns the checkpoint's tensors."""
    seen = []
    options = {"watch": seen.append, "interrupted": lambda: len(seen) >= updates, "threads": threads} | options
    assert train(sample_creature(name), settings, folder, **options).stopped == "interrupted"
    return Run(folder).checkpoint()[1]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}
