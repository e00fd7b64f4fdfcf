"""PPO's settings, apart from PPO so that reading a run does not import PyTorch."""

from dataclasses import dataclass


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
