"""A name and a mirror image for every action, and every row that the senses in `kernels.senses` fill."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import merge_fixed
from ...solver.mechanics.posing import Array
from ..control.actions import ActionMap
from ..control.controller import Controller
from ..planners.climbs.climber import gripping_bodies
from ..planners.strides.build import Build
from ..planners.strokes.stroke import MODES
from .kernels.senses import GROUND_AHEAD
from .kernels.tracking_senses import HARMONICS
from .symmetry import Mirror, Symmetry

_POINT = {"x": 1, "y": -1, "z": 1}
_TARGET = {"now x": 1, "now y": -1, "goal x": 1, "goal y": -1}
_SPIN = {"x": -1, "y": 1, "z": -1}


@dataclass(frozen=True)
class Row:
    name: str
    mirror_name: str
    mirror_sign: float


def axis_names(creature: Creature) -> list[str]:
    return [f"{body.name}:{i}" for body in creature.bodies if body.joint for i in range(len(body.joint.axes))]


def sense_rows(
    sense: str, creature: Creature, actions: ActionMap, symmetry: Symmetry | None, controller: Controller
) -> list[Row]:
    def of_each(
        names: Sequence[str], partners: Array | None, parts: dict[str, int], among: Array | None = None
    ) -> list[Row]:
        return [
            Row(f"{sense}/{names[i]} {part}", f"{sense}/{names[i if partners is None else partners[i]]} {part}", sign)
            for i in (range(len(names)) if among is None else among)
            for part, sign in parts.items()
        ]

    def of_whole(parts: dict[str, int]) -> list[Row]:
        return [Row(f"{sense}/{part}", f"{sense}/{part}", sign) for part, sign in parts.items()]

    def of_legs(parts: dict[str, int]) -> list[Row]:
        return of_each([leg.name for leg in creature.legs], symmetry.legs if symmetry else None, parts)

    def of_bodies(parts: dict[str, int], among: Array | None = None) -> list[Row]:
        return of_each([body.name for body in creature.bodies], symmetry.bodies if symmetry else None, parts, among)

    def named(what: str, parts: dict[str, int]) -> dict[str, int]:
        return {f"{what} {part}": sign for part, sign in parts.items()}

    match sense:
        case "tilt":
            return of_whole(named("up", _POINT) | {"facing": -1, "height": 1})
        case "velocities":
            spins = named("spin", _SPIN) | named("momentum", _SPIN)
            return of_whole(named("velocity", _POINT) | spins | {"error x": 1, "error y": -1})
        case "joint_angles" | "joint_rates" | "pose_errors" | "joint_errors":
            return _axis_rows(sense, creature, actions.acted_axes, symmetry)
        case "action" | "last_action":
            muscles = [muscle.name for muscle in creature.muscles]
            return [
                *_axis_rows(sense, creature, actions.axes, symmetry),
                *of_each(muscles, symmetry.muscles if symmetry else None, {"excitation": 1}, actions.muscles),
                *(of_legs({"ahead": 1, "aside": -1, "lift": 1}) if len(actions.legs) else []),
                *of_bodies({"grip": 1}, actions.grippers),
                *of_whole({name: MODES[name] for name in (actions.stroke.mode_names if actions.stroke else ())}),
            ]
        case "feet":
            return of_legs({"x": 1, "y": -1, "height": 1})
        case "contacts":
            return of_legs({"load": 1})
        case "ground_forces":
            return of_legs(_POINT)
        case "joint_forces":
            return of_bodies(_POINT, merge_fixed(creature).first_body[1:])
        case "body_contacts":
            return of_bodies({"load": 1})
        case "stroking":
            mirrored = -1 if actions.stroke and actions.stroke.alternates else 1
            plan = {
                "sine": mirrored,
                "cosine": mirrored,
                "beat": 1,
                "aloft": 1,
                "low": 1,
                "turning": -1,
                "speed": 1,
                "climb": 1,
            }
            errors = named("turn", _SPIN) | named("velocity", _POINT) | named("course", _POINT)
            return of_whole(plan | errors | named("spin", _SPIN) | named("momentum", _SPIN) | {"height": 1})
        case "holds":
            parts = named("miss", _POINT) | named("way", _POINT) | named("force", _POINT)
            parts |= {"gap": 1, "touching": 1, "closed": 1, "share": 1, "coming share": 1}
            return of_bodies(parts, np.array(gripping_bodies(Build(creature)), int))
        case "slack":
            return of_whole({"time": 1})
        case "wall":
            return of_whole(named("gravity", _POINT))
        case "leap":
            return of_whole({"height": 1, "distance": 1})
        case "phase" | "tracking" | "reference":
            phase = of_whole({f"{part} {each}": 1 for each in HARMONICS for part in ("sine", "cosine")})
            errors = named("turn", _SPIN) | named("path", _POINT) | named("velocity", _POINT) | named("momentum", _SPIN)
            tracking = of_whole(errors | {"rising": 1, "airborne": 1, "over": 1}) + of_legs({"swing": 1})
            return phase * (sense != "tracking") + tracking * (sense != "phase")
        case "stride_errors":
            return of_whole(named("turn", _SPIN) | named("velocity", _POINT) | {"height": 1}) + of_legs(_POINT)
        case "gait_blend":
            return of_whole({gait.name: 1 for gait in controller.gaits})
        case "treading":
            return of_whole({"climb": 1, "slope": 1, "look aside": -1, "look up": 1}) + of_legs({"rise": 1, "floor": 1})
        case "coming_poses":
            pose = named("turn", _SPIN) | named("velocity", _POINT) | {"height": 1}
            labels = [f"+{steps}" for steps in controller.tuning.lookaheads]
            return [row for each in labels for row in of_whole(named(each, pose)) + of_legs(named(each, _POINT))]
        case "muscle_state":
            return of_each(
                [m.name for m in creature.muscles], symmetry.muscles if symmetry else None, {"activation": 1}
            )
        case "clock":
            return of_legs({"sine": 1, "cosine": 1, "swing": 1})
        case "order":
            return of_whole({"speed": 1, "sideways": -1, "turning": -1, "stepping": 1, "duty": 1, "crouch": 1})
        case "gait":
            return of_whole({"sides together": 1, "ends together": 1, "cadence": 1})
        case "weight_target":
            return of_whole(_TARGET)
        case "foot_targets":
            return of_legs(_TARGET)
        case "ground":
            return of_legs({f"{ahead:+g}": 1 for ahead in GROUND_AHEAD})
    raise AssertionError(f"the sense {sense} has no names")


def _axis_rows(prefix: str, creature: Creature, axes: Array, symmetry: Symmetry | None) -> list[Row]:
    names = [f"{prefix}/{name}" for name in axis_names(creature)]
    mirror = symmetry.axes if symmetry else Mirror(np.arange(len(names)), np.ones(len(names)))
    return [Row(names[axis], names[mirror.order[axis]], mirror.signs[axis]) for axis in axes]


def mirror_of(rows: Sequence[Row]) -> Mirror | None:
    """None if some row's mirror image is not among them."""
    index = {row.name: i for i, row in enumerate(rows)}
    if any(row.mirror_name not in index for row in rows):
        return None
    return Mirror(np.array([index[row.mirror_name] for row in rows], int), np.array([row.mirror_sign for row in rows]))
