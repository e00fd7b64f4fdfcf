"""What a network has to fit."""

from dataclasses import dataclass

from ..tasks.symmetry import Mirror
from .rollout import Learnable


@dataclass(frozen=True)
class Shape:
    senses: int
    actions: int
    mirrors: tuple[Mirror, Mirror] | None  # of the senses and of the actions, if left and right are to be tied

    @classmethod
    def of(cls, environment: Learnable, symmetric: bool) -> "Shape":
        given, made = environment.sense_mirror, environment.action_mirror
        mirrors = (given, made) if symmetric and given and made else None
        return cls(len(environment.sense_names), len(environment.action_names), mirrors)
