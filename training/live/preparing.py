"""The last step of Install Engine: load every package and compile every kernel, so that nothing waits later."""

import importlib
import importlib.util

from ...solver.body.creature import Axis, Body, Collider, Creature, Joint, Muscle, PathPoint
from ...solver.body.validation import validated


def prepare() -> None:
    """Each line that it prints gives the share that is done, and what comes next."""
    _begin(0, "Loading the packages")
    from ...solver.runtime.stepper import Stepper
    from ..learners.choosing import creatures_for, learner_for
    from ..learners.learner import never
    from ..learners.settings import LEARNERS, EvolutionSettings, PpoSettings
    from ..runs.run import RunSettings
    from ..tasks.catalogue import TASKS
    from ..tasks.environment import Environment

    for name in (".preview_server", *["torch"] * bool(importlib.util.find_spec("torch"))):
        importlib.import_module(name, __package__)
    creature, task = _smallest_creature(), TASKS["stand"]
    _begin(5, "Compiling the solver")
    Stepper(creature, 1, 1, True)
    _begin(40, "Compiling the tasks")
    load_kernels()
    if not importlib.util.find_spec("matplotlib"):  # it is for playback only
        return
    _begin(75, "Compiling the learners")
    sizes = PpoSettings(creatures=16), EvolutionSettings(population=8, courses=1, steps=2)
    for learner in (each for each in LEARNERS if each != "neat" or importlib.util.find_spec("neat")):
        settings = RunSettings(task, 0, learner, "mlp", *sizes)
        environment = Environment(creature, task, creatures_for(settings), "train")
        environment.reset()
        learner_for(settings, environment, 1, "cpu").improve(never)
    _begin(90, "Loading the packages for training")
    for name in (".training_server", "..pictures.report"):
        importlib.import_module(name, __package__)


def load_kernels() -> None:
    """Those that a preview needs."""
    from ..tasks.catalogue import TASKS
    from ..tasks.environment import Environment

    Environment(_smallest_creature(), TASKS["stand"], 1, "perform")


def _begin(percent: int, what: str) -> None:
    print(f"{percent}% {what}", flush=True)


def _smallest_creature() -> Creature:
    inertia, ball = (0.01, 0.01, 0.01, 0.0, 0.0, 0.0), (Collider((0, 0, 0.1), (0, 0, 0.1), 0.1),)
    hinge = Joint("driven", (Axis((0, 1, 0), (-1, 1)),))
    base = Body("base", None, (0, 0, 0.1), 1, (0, 0, 0.1), inertia, colliders=ball)
    top = Body("top", "base", (0, 0, 0.2), 1, (0, 0, 0.4), inertia, hinge)
    muscle = Muscle("muscle", (PathPoint("base", (0.05, 0, 0.1)), PathPoint("top", (0.05, 0, 0.4))), 100, 0.2)
    return validated(Creature("smallest", 0.5, (base, top), (muscle,)))
