"""The learners' settings, apart from the learners so that Blender can read them."""

from dataclasses import dataclass

LEARNERS = ("ppo", "es", "ga", "neat")
NETWORKS = ("mlp", "mamba")
POPULATIONS = 8, 4096  # the least and the most
MUTATIONS = 0.001, 2.0


@dataclass(frozen=True)
class PpoSettings:
    creatures: int = 1024  # simulated side by side
    steps: int = 8  # that each takes between updates
    hidden: tuple[int, ...] = (128, 128)
    epochs: int = 2
    minibatches: int = 4
    discount: float = 0.96
    trace_decay: float = 0.8  # GAE's lambda
    clip: float = 0.2
    learning_rate: float = 1e-3  # the critic's, and the actor's first
    divergence: float = 0.004  # the KL for each action that the actor's rate is steered to keep
    first_noise: float = 0.5  # exploration's standard deviation; it is learned, under a ceiling that
    last_noise: float = 0.15  # falls from the first to the last over the task's usual samples
    noise_band: float = 0.7  # its floor, as a share of the ceiling
    symmetric: bool = True  # tie left and right where the creature allows it


@dataclass(frozen=True)
class EvolutionSettings:
    """The first two may change in the middle of a run."""

    population: int = 128
    mutation: float = 0.1  # about how far a mutation moves each unit's value, an action's among them
    courses: int = 2  # episodes that each member runs; they are the same for all of a generation
    steps: int = 150  # in each
    hidden: tuple[int, ...] = (32,)  # NEAT grows its own
    symmetric: bool = True
