"""What es, ga and neat share: a generation runs as one batch, and a breeder makes the next from its scores."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from ...solver.mechanics.posing import Array
from ..networks.kinds import network_from
from ..networks.network import Network
from ..networks.normaliser import Normaliser, normalised
from ..runs.tensor_file import tensors_under
from ..tasks.environment import Environment
from .contest import Contest, Result
from .crowd import crowd_of
from .learner import Checker, never
from .settings import EvolutionSettings
from .shape import Shape

CHALLENGERS = 7
GENERATIONS_BETWEEN_CHALLENGES = 8
FLAILING = 0.5  # the spread of the random actions that show what range each sense has
LEVELS_IN_A_GENERATION = 0.05

_BREEDING, _COURSES, _FIXED_COURSES, _FLAILING = range(4)  # streams of random numbers


class Breeder(Protocol):
    def members(self, champion: Network, settings: EvolutionSettings, rng: np.random.Generator) -> Sequence[Network]:
        """This generation, of `settings.population`. Calling it again instead of `select` must do no harm."""

    def select(self, scores: Array, settings: EvolutionSettings, rng: np.random.Generator) -> dict[str, float]:
        """Learn from those members' scores. Returns figures for the metrics."""

    def favourite(self) -> Network:
        """Its own best guess."""

    @property
    def holds_challenges(self) -> bool:
        """If so, a member must beat the champion on fixed courses to replace it. If not, the favourite is it."""

    def adopt(self, network: Network) -> None: ...
    def save(self) -> tuple[dict[str, Any], dict[str, Array]]: ...
    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None: ...


class Evolution:
    patience = 5

    def __init__(self, environment: Environment, settings: EvolutionSettings, seed: int, breeder: Breeder) -> None:
        self.settings, self.seed, self.breeder = settings, seed, breeder
        self.updates = self.samples = 0
        self.ranking: list[tuple[float, Network]] = []  # of the last generation, best first
        self._shape, self._contest = Shape.of(environment, settings.symmetric), Contest(environment, settings.steps)
        self.normaliser = Normaliser(self._shape.senses, self._shape.mirrors and self._shape.mirrors[0])
        self._champion, self._level = breeder.favourite(), 0.0

    def move_to(self, environment: Environment) -> None:
        """For a population of another size."""
        self._contest = Contest(environment, self.settings.steps)

    def improve(self, check: Checker = never) -> tuple[Result, dict[str, float]]:
        if not self.normaliser.counts.all():
            self._measure_senses(check)
        rng, champion = self._chance(_BREEDING, self.updates), self._champion
        members = self.breeder.members(champion, self.settings, rng)
        result = self._compare(members, self._chance(_COURSES, self.updates), check)
        order, samples = np.argsort(-result.scores, kind="stable"), result.rewards.size
        if self.breeder.holds_challenges and self.updates % GENERATIONS_BETWEEN_CHALLENGES == 0:
            rivals = [champion, *(members[index] for index in order[:CHALLENGERS])]
            challenge = self._compare(rivals, self._chance(_FIXED_COURSES), check)
            champion = rivals[int(challenge.scores.argmax())]  # the first of equals, so a draw changes nothing
            samples += challenge.rewards.size

        figures = self.breeder.select(result.scores, self.settings, rng)
        self._champion = champion if self.breeder.holds_challenges else self.breeder.favourite()
        self.ranking = [(float(result.scores[index]), members[index]) for index in order]
        self.updates, self.samples = self.updates + 1, self.samples + samples
        moved = self._level + LEVELS_IN_A_GENERATION * np.sign(result.lasted - 0.5)
        self._level = float(np.clip(moved, 0, self._contest.environment.levels + 1))
        # Many mutations do harm however well it has learned, so progress is told by the better half.
        better, costs = order[: len(order) // 2], self._contest.environment.cost_names
        figures |= {f"term/{name}": float(cost) for name, cost in zip(costs, result.costs, strict=True)}
        return result.among(better), figures | {
            "score": float(result.scores[better].mean()),
            "best_score": float(result.scores.max()),
            "generation": self.updates,
            "population": self.settings.population,
            "mutation": self.settings.mutation,
        }

    def _compare(self, networks: Sequence[Network], rng: np.random.Generator, check: Checker) -> Result:
        crowd = crowd_of(networks, self._contest.environment.stepper)
        mean, scale = self.normaliser.mean, self.normaliser.scale
        return self._contest.hold(
            lambda senses: crowd(normalised(senses, mean, scale)), len(networks), rng, self._level, check
        )

    def _measure_senses(self, check: Checker) -> None:
        """Once only: a change of scale later on would change what every surviving member does."""
        rng, seen = self._chance(_FLAILING), []

        def flail(senses: Array) -> Array:
            seen.append(senses[:256].copy())
            return rng.normal(0, FLAILING, (len(senses), self._shape.actions))

        self.samples += self._contest.hold(flail, 1, rng, 2.0, check).rewards.size
        known, moments = self.normaliser.counts > 0, self.normaliser.moments.copy()
        self.normaliser.update(np.concatenate(seen))
        self.normaliser.moments[:, known] = moments[:, known]

    def _chance(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    def network(self) -> Network:
        return self._champion

    def adopt(self, network: Network, head_start: float = 0.0) -> None:
        self.breeder.adopt(network)
        self._champion = self.breeder.favourite()

    def save(self) -> tuple[dict[str, Any], dict[str, Array]]:
        own, arrays = self.breeder.save()
        header = {"updates": self.updates, "samples": self.samples, "level": self._level, "breeder": own}
        return header, arrays | {f"champion/{name}": each for name, each in self._champion.arrays().items()}

    def restore(self, header: dict[str, Any], arrays: dict[str, Array]) -> None:
        self.updates, self.samples, self._level = int(header["updates"]), int(header["samples"]), float(header["level"])
        self.breeder.restore(header["breeder"], arrays)
        fresh, shape = self._champion, self._shape
        self._champion = network_from(fresh.kind, tensors_under("champion/", arrays), shape.senses, shape.actions)
        if fresh.kind != "graph" and self._champion.wiring().columns != fresh.wiring().columns:
            raise ValueError("the champion is of another size, and the kernel takes all to be of one")
