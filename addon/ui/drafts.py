"""A plan together with the creature that it makes on a scanned rig."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ...solver.body.check import Finding, check_creature
from ...solver.body.creature import Body, Creature, Muscle
from ...solver.body.doubts import doubts
from ...solver.body.validation import rounded
from ...solver.errors import ThewError
from ...solver.mechanics.posing import Array, unit
from ..anatomy.build import draft_creature
from ..anatomy.findings import plan_findings
from ..anatomy.geometry import as_vector, transformed
from ..anatomy.layout import Layout
from ..anatomy.measure import Measure
from ..anatomy.placement import bone_frames
from ..anatomy.plan import BonePlan, MusclePlan, Plan, PointPlan
from ..anatomy.rig_data import RigData
from .leverage import Pull, pulls, torque_curve, turned_bodies
from .reporting import sentence
from .scans import Scan

Item = TypeVar("Item", Plan, BonePlan, MusclePlan)


def by_hand(item: Item, **changes: Any) -> Item:
    """Changed, and marked so that Auto Setup leaves those fields alone."""
    return replace(item, **changes, edited=tuple(dict.fromkeys([*item.edited, *changes])))


def automatic(item: Item, *fields: str) -> Item:
    """With those fields back at their defaults, and Auto Setup's to guess."""
    blank = {Plan: Plan(), BonePlan: BonePlan(), MusclePlan: MusclePlan("", ())}[type(item)]
    defaults = {field: getattr(blank, field) for field in fields}
    return replace(item, **defaults, edited=tuple(field for field in item.edited if field not in fields))


@dataclass(frozen=True, eq=False)
class Draft:
    plan: Plan
    scan: Scan

    @property
    def rig(self) -> RigData:
        return self.scan.reading.rig

    @property
    def measure(self) -> Measure:
        return self.scan.measure

    @property
    def meshes(self) -> tuple[str, ...]:
        return self.measure.meshes

    @cached_property
    def measured_plan(self) -> Plan:
        """Another choice of meshes waits for the next scan, so that a draft never takes long."""
        return replace(self.plan, meshes=self.scan.meshes)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.rig, self.measured_plan, self.measure)

    @cached_property
    def _outcome(self) -> Creature | str:
        try:
            return draft_creature(self.rig, self.measured_plan, self.measure)
        except ThewError as error:
            return str(error)

    @property
    def creature(self) -> Creature | None:
        """None if the plan describes nothing possible; the findings then say why."""
        return None if isinstance(self._outcome, str) else self._outcome

    def needed_creature(self) -> Creature:
        if isinstance(self._outcome, str):
            raise ThewError(self._outcome)
        return self._outcome

    @cached_property
    def finished_creature(self) -> Creature:
        """Rounded and validated, as a file holds it. That is too slow to do at every step of a drag."""
        return rounded(self.needed_creature())

    @cached_property
    def findings(self) -> list[Finding]:
        try:
            found = check_creature(self.finished_creature) + doubts(self.finished_creature)
        except ThewError as error:
            found = [Finding("error", sentence(str(error)) + ".")]
        return sorted(plan_findings(self.rig, self.plan) + found, key=lambda finding: finding.severity != "error")

    def body(self, name: str) -> Body | None:
        creature = self.creature
        return creature.bodies[creature.body_index[name]] if creature and name in creature.body_index else None

    def muscle(self, name: str) -> Muscle | None:
        """None for one that is muted or has lost a bone."""
        return next((each for each in self.creature.muscles if each.name == name), None) if self.creature else None

    def body_of(self, bone: str) -> str:
        """The body that a bone is part of; "" if there is no such bone, or no body at all."""
        return self._bodies_by_bone.get(bone, "")

    def body_meant_by(self, bone: str) -> str:
        """As `body_of`, but a control that lies along a body stands for that body, wherever it is parented."""
        rig, index = self.rig, self.rig.bone_index.get(bone)
        if index is None or not self.body_of(bone) or self.measure.weighted[index] or self.body_of(bone) == bone:
            return self.body_of(bone)
        bodies = self.layout.bodies
        along = unit(rig.tails - rig.heads)
        misses = np.linalg.norm(rig.heads[bodies] - rig.heads[index], axis=1) / rig.lengths[bodies]
        misses += 0.1 * np.linalg.norm(along[bodies] - along[index], axis=1)
        return rig.bone_names[bodies[misses.argmin()]] if misses.min() < 0.25 else self.body_of(bone)

    @cached_property
    def _bodies_by_bone(self) -> dict[str, str]:
        try:
            return dict(zip(self.rig.bone_names, map(self.layout.name, self.layout.body_of), strict=True))
        except ThewError:
            return {}

    @cached_property
    def muscle_bodies(self) -> list[set[str]]:
        """For each muscle of the plan, the bodies that it is attached to or whose joints it turns."""
        turned = turned_bodies(self.creature) if self.creature else {}
        return [{self.body_of(p.bone) for p in m.path} | turned.get(m.name, set()) for m in self.plan.muscles]

    def leverage(self, muscle: str) -> list[tuple[Pull, list[tuple[float, float]]]]:
        """Each axis that the muscle turns, with its torque curve. A panel asks at every redraw."""
        if muscle not in self._leverages and (creature := self.creature):
            self._leverages[muscle] = [(p, torque_curve(creature, muscle, p)) for p in pulls(creature, muscle)]
        return self._leverages.get(muscle, [])

    @cached_property
    def _leverages(self) -> dict[str, list[tuple[Pull, list[tuple[float, float]]]]]:
        return {}

    def rest_position(self, point: PointPlan) -> Array:
        """In the armature's space."""
        if point.bone not in self.rig.bone_index:
            raise ThewError(f'the bone "{point.bone}" is gone; put that point of the muscle on another')
        return transformed(bone_frames(self.rig)[self.rig.bone_index[point.bone]], point.position)

    def point_on(self, bone: str, rest_position: Array) -> PointPlan:
        frame = bone_frames(self.rig)[self.rig.bone_index[bone]]
        return PointPlan(bone, as_vector(transformed(np.linalg.inv(frame), rest_position)))
