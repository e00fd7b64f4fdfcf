"""Water, air and scales as the constant tables of `kernels.layout`, in the solver's units."""

import math

import numpy as np

from ..body.creature import Creature
from ..body.hulls import BLUNT_DRAG, SLENDER_DRAG, hulls
from ..body.links import merge_fixed
from ..body.spine import headwards
from ..errors import ThewError
from ..fluid import Fluid, Scales
from ..kernels import layout
from ..kernels.layout import Batch
from ..mechanics import rotations
from ..mechanics.posing import Array
from ..units import DT, Units
from .storage import Tables, constants

MOST_FLOWS = 4_000_000  # one for each substep, up to the last key


def fluid_tables(fluid: Fluid | None, creature: Creature) -> Tables:
    if fluid is None:
        return {Batch.hulls: constants(layout.Hull, 0), Batch.flows: constants(layout.Flow, 0)}
    units, links, shapes = Units.of(creature), merge_fixed(creature), hulls(creature)
    length, substep, keys = units.length, DT * units.time, fluid.table
    changes = np.flatnonzero((keys[1:, 1:] != keys[:-1, 1:]).any(1))
    count = 1 + max(math.ceil(keys[changes[-1] + 1, 0] / substep), 0) if len(changes) else 1
    if count > MOST_FLOWS:
        raise ThewError(f"the water and air are keyed beyond {MOST_FLOWS * substep:,.0f} s, the limit at this size")
    flow, pivots, density = fluid.at(np.arange(count) * substep), links.pivots[links.of_body], units.mass / length**3

    def column(name: str, power: int) -> Array:
        return np.array([getattr(each, name) for each in shapes]) / length**power

    added = np.array([each.added for each in shapes])
    return {
        Batch.hulls: constants(
            layout.Hull,
            len(shapes),
            link=links.of_body,
            centre=column("centre", 1) - pivots / length,
            rotation=rotations.from_matrix(column("axes", 0)),
            float_centre=column("float_centre", 1) - pivots / length,
            volume=column("volume", 3),
            half_size=column("half_size", 1),
            added_mass=added[:, 0] / length**3,
            added_inertia=added[:, 1] / length**5,
            blunt_drag=BLUNT_DRAG - SLENDER_DRAG,
            skin_drag=SLENDER_DRAG * column("area", 2),
            spin_drag=column("spin_drag", 5),
            lift=column("lift", 2),
            stall=column("stall", 0),
        ),
        Batch.flows: constants(
            layout.Flow,
            count,
            water_level=flow["water_level"] / length,
            water_density=flow["water_density"] / density,
            air_density=flow["air_density"] / density,
            current=flow["current"] / units.speed,
            wind=flow["wind"] / units.speed,
        ),
    }


def scale_tables(scales: Scales | None, creature: Creature) -> Tables:
    if scales is None:
        return {Batch.grains: constants(layout.Grain, 0)}
    bodies = merge_fixed(creature).first_body
    return {
        Batch.grains: constants(
            layout.Grain,
            len(bodies),
            headwards=headwards(creature)[bodies],
            forward=scales.forward,
            backward=scales.backward - scales.forward,
            sideways=scales.sideways - scales.forward,
        )
    }
