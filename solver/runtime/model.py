"""A creature as the constant tables of `kernels.layout`, in the solver's units."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ..body.creature import Creature
from ..body.links import Colliders, Links, collision_pairs, merge_fixed
from ..kernels import layout
from ..kernels.layout import Batch
from ..mechanics.muscle_paths import muscle_geometry
from ..mechanics.posing import Array, ancestry, axis_directions, unit
from ..units import DT, Units
from .probes import Probe
from .storage import Tables, constants

STOP_DAMPING = 100.0  # for each unit of torque that a joint may have to bear: it gives way by 0.03 degrees
MOST_INNER_SPHERES = 6
LEAST_SLIDING_MASS = 0.005


def build_tables(creature: Creature, skin: Sequence[Probe] = ()) -> Tables:
    units, links, colliders = Units.of(creature), merge_fixed(creature), Colliders.of(creature)
    arms = muscle_geometry(creature)[1]
    return _skeleton(creature, units, links, colliders, arms, skin) | _muscles(creature, units, links, arms)


def _bounds(owners: Any, count: int) -> tuple[Array, Array]:
    """Where each owner's rows start and end, in a table sorted by owner."""
    edges = np.searchsorted(owners, np.arange(count + 1))
    return edges[:-1], edges[1:]


def _contact_spheres(
    links: Links, colliders: Colliders, skin: Sequence[Probe]
) -> list[tuple[int, bool, int, Array, float]]:
    """(link, inner, body, centre, radius). On a plane a capsule rests on its ends; elsewhere also between them."""
    spheres = []
    for body, start, end, radius in zip(
        colliders.bodies, colliders.starts, colliders.ends, colliders.radii, strict=True
    ):
        span = float(np.linalg.norm(end - start)) / radius
        count = 1 if span < 1e-6 else 2 + min(int(span / 1.2), MOST_INNER_SPHERES)
        for index, centre in enumerate(np.linspace(start, end, count)):
            spheres.append((links.of_body[body], 0 < index < count - 1, body, centre, radius))
    spheres += [(links.of_body[each.body], False, each.body, each.start, each.radius) for each in skin]
    return sorted(spheres, key=lambda sphere: sphere[:2])


def _skeleton(
    creature: Creature, units: Units, links: Links, colliders: Colliders, arms: Array, skin: Sequence[Probe]
) -> Tables:
    count, parents = len(links.parents), links.parents
    spheres = _contact_spheres(links, colliders, skin)
    sphere_links = np.array([sphere[0] for sphere in spheres], int)
    centres = (np.reshape([sphere[3] for sphere in spheres], (-1, 3)) - links.pivots[sphere_links]) / units.length
    radii = np.array([sphere[4] for sphere in spheres]) / units.length
    reach = np.zeros(count)
    np.maximum.at(reach, sphere_links, np.linalg.norm(centres, axis=1) + radii)
    offsets = (links.pivots - links.pivots[np.maximum(parents, 0)]) / units.length
    subtree_reach, last_child = np.maximum(reach, 0.05), np.full(count, -1)
    for link in range(count - 1, 0, -1):
        parent = parents[link]
        subtree_reach[parent] = max(subtree_reach[parent], subtree_reach[link] + np.linalg.norm(offsets[link]))
        last_child[parent] = max(last_child[parent], link)

    axis_links = links.of_body[creature.axis_bodies]
    axes = [axis for _, axis in creature.axes]
    forces = np.array([muscle.max_force for muscle in creature.muscles])
    heaviest_load = forces @ abs(arms) / units.torque + subtree_reach[axis_links]
    first_axis, axis_end = _bounds(axis_links, count)
    sphere_starts, sphere_ends = _bounds([2 * sphere[0] + sphere[1] for sphere in spheres], 2 * count)
    return {
        Batch.links: constants(
            layout.Link,
            count,
            parent=parents,
            first_axis=first_axis,
            axis_end=axis_end,
            first_sphere=sphere_starts[::2],
            inner_sphere=sphere_starts[1::2],
            sphere_end=sphere_ends[1::2],
            carries_next=last_child >= 0,
            branches=last_child > np.arange(count) + 1,
            opens_branch=last_child[parents] == np.arange(count),
            offset=offsets,
            mass=links.masses / units.mass,
            centre=(links.centres - links.pivots) / units.length,
            inertia=links.inertias[:, [0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]] / units.inertia,
            reach=reach,
            slide=DT / (links.masses / units.mass + LEAST_SLIDING_MASS),
        ),
        Batch.body_shapes: constants(
            layout.BodyShape,
            len(creature.bodies),
            link=links.of_body,
            centre=(creature.centres - links.pivots[links.of_body]) / units.length,
            grip_force=[body.grip / units.force for body in creature.bodies],
        ),
        Batch.joint_axes: constants(
            layout.JointAxis,
            len(axes),
            link=axis_links,
            direction=axis_directions(creature),
            lower=creature.ranges[0],
            upper=creature.ranges[1],
            stiffness=[axis.stiffness / units.torque for axis in axes],
            damping=[axis.damping / (units.torque * units.time) for axis in axes],
            stop_damping=STOP_DAMPING * heaviest_load,
        ),
        Batch.spheres: constants(
            layout.Sphere, len(spheres), body=[s[2] for s in spheres], centre=centres, radius=radii
        ),
    }


def capsule_tables(
    creature: Creature, self_collision: bool, soft_flanks: bool, passing: Array | bool = False
) -> Tables:
    units, links, colliders = Units.of(creature), merge_fixed(creature), Colliders.of(creature)
    if not self_collision:
        return {Batch.capsules: constants(layout.Capsule, 0), Batch.partners: constants(layout.Partner, 0)}
    colliding = collision_pairs(creature, soft_flanks)[0] & ~np.asarray(passing)
    owners, partners = np.nonzero(np.triu(colliding[np.ix_(colliders.bodies, colliders.bodies)]))
    first_partner, partner_end = _bounds(owners, len(colliders.bodies))
    own_links, spans = links.of_body[colliders.bodies], colliders.ends - colliders.starts
    return {
        Batch.capsules: constants(
            layout.Capsule,
            len(own_links),
            link=own_links,
            body=colliders.bodies,
            first_partner=first_partner,
            partner_end=partner_end,
            middle=(colliders.starts + spans / 2 - links.pivots[own_links]) / units.length,
            direction=unit(spans),
            half_length=np.linalg.norm(spans, axis=1) / (2 * units.length),
            radius=colliders.radii / units.length,
        ),
        Batch.partners: constants(layout.Partner, len(partners), capsule=partners),
    }


def _table(record: Any, rows: list[dict[str, Any]]) -> Array:
    return constants(record, len(rows), **{name: [row[name] for row in rows] for name in record.fields()})


def _muscles(creature: Creature, units: Units, links: Links, arms: Array) -> Tables:
    turned_by = ancestry(creature)[:, creature.axis_bodies].astype(int)
    models: list[dict[str, Any]] = []
    levers: list[dict[str, Any]] = []
    spans: list[dict[str, Any]] = []
    crossings: list[dict[str, Any]] = []
    for muscle, stance_arms in zip(creature.muscles, arms, strict=True):
        first_lever, first_span, slack = len(levers), len(spans), muscle.stance_stretch
        lever_of = {int(axis): first_lever + i for i, axis in enumerate(np.flatnonzero(stance_arms))}
        for start, end in () if muscle.wraps else pairwise(muscle.path):
            a, b = creature.body_index[start.body], creature.body_index[end.body]
            sides, first_crossing = turned_by[a] - turned_by[b], len(crossings)
            if not sides.any():
                continue
            for axis in np.flatnonzero(sides):
                crossings.append({"lever": lever_of.setdefault(axis, first_lever + len(lever_of)), "side": sides[axis]})
            slack -= float(np.linalg.norm(np.subtract(end.position, start.position))) / muscle.optimal_length
            spans.append({
                "start_link": links.of_body[a],
                "end_link": links.of_body[b],
                "first_crossing": first_crossing,
                "crossing_end": len(crossings),
                "start": (start.position - links.pivots[links.of_body[a]]) / units.length,
                "end": (end.position - links.pivots[links.of_body[b]]) / units.length,
            })  # fmt: skip
        scaled, weights = stance_arms / muscle.optimal_length, unit(stance_arms)
        for crossed in lever_of:
            drag = abs(scaled[crossed]) * abs(scaled).sum()
            levers.append({"axis": crossed, "arm": scaled[crossed], "drag": drag, "reflex_weight": weights[crossed]})
        models.append({
            "first_lever": first_lever,
            "lever_end": len(levers),
            "first_span": first_span,
            "span_end": len(spans),
            "slack_stretch": slack,
            "per_length": units.length / muscle.optimal_length,
            "max_work": muscle.max_force * muscle.optimal_length / units.torque,
            "per_max_speed": units.rate / muscle.max_speed,
            "rise": DT * units.time / muscle.activation_time,
            "decay": DT * units.time / muscle.deactivation_time,
            "elasticity": muscle.elasticity,
        })  # fmt: skip
    return {
        Batch.muscle_models: _table(layout.MuscleModel, models),
        Batch.levers: _table(layout.Lever, levers),
        Batch.spans: _table(layout.Span, spans),
        Batch.crossings: _table(layout.Crossing, crossings),
    }
