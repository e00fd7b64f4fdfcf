"""The solver's units for one creature, each given in SI, and the constants that are stated in them."""

from dataclasses import dataclass

from .body.creature import Creature

DT = 1 / 64  # a substep, in time units
SUBSTEPS = 8  # for each action of a policy
STEP = SUBSTEPS * DT
DEFAULT_FRICTION = 1.0
MOST_AGITATION = 1e6  # a joint turning 15 radians in a substep


@dataclass(frozen=True)
class Units:
    mass: float
    length: float
    time: float

    @classmethod
    def of(cls, creature: Creature) -> "Units":
        return cls(creature.mass, creature.length_scale, creature.time_scale)

    @property
    def rate(self) -> float:
        return 1 / self.time

    @property
    def speed(self) -> float:
        return self.length / self.time

    @property
    def acceleration(self) -> float:
        return self.speed / self.time

    @property
    def force(self) -> float:
        return self.mass * self.acceleration

    @property
    def torque(self) -> float:
        return self.force * self.length

    @property
    def inertia(self) -> float:
        return self.mass * self.length**2
