"""The policy that a run had at its last checkpoint, read without PyTorch."""

from ...solver.errors import ThewError
from ...solver.files import PathLike
from ..networks.normaliser import Normaliser
from ..policy import Policy
from ..runs import Run
from ..tasks.environment import Environment
from ..tasks.physique import Physique


def checkpoint_policy(folder: PathLike) -> Policy:
    run = Run(folder)
    settings, creature, checkpoint = run.settings(), run.creature(), run.checkpoint()
    if creature is None or checkpoint is None:
        raise ThewError(f"{folder} holds no checkpoint")
    (header, arrays), physique = checkpoint, Physique.of(creature)
    environment = Environment(creature, settings.task, physique, 1, "perform")
    normaliser = Normaliser(len(environment.sense_names), environment.sense_mirror if settings.ppo.symmetric else None)
    try:
        normaliser.moments[...], normaliser.counts[...] = arrays["moments"], arrays["counts"]
        count = len(settings.ppo.hidden) + 1
        layers = tuple((arrays[f"actor.{2 * i}"], arrays[f"actor.{2 * i + 1}"]) for i in range(count))
        samples = int(header["learner"]["updates"]) * settings.ppo.creatures * settings.ppo.steps
    except (KeyError, ValueError, TypeError):
        raise ThewError(f"the checkpoint in {folder} does not fit its creature and task") from None
    names = environment.sense_names, environment.action_names
    return Policy(creature, settings.task, physique, *names, normaliser.mean, normaliser.scale, layers, samples)
