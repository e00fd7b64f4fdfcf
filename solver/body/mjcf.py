"""The same creature for MuJoCo: bodies, joints, colliders and muscles, in the same order.

A muscle that wraps has constant moment arms, so it is exactly a fixed tendon; any other is a spatial one.
"""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from numpy.typing import ArrayLike

from ..mechanics.muscle_curves import LONGEST_PULL, MOST_LENGTHENING_FORCE, SHORTEST_PULL
from ..mechanics.muscle_paths import muscle_geometry
from ..mechanics.posing import Array, inertia_matrix
from ..units import DEFAULT_FRICTION, DT
from .creature import EARTH_GRAVITY, Body, Creature
from .hulls import ANGULAR_DRAG, BLUNT_DRAG, SLENDER_DRAG, Hull, hulls
from .links import collision_pairs
from .validation import validated


def creature_to_mjcf(creature: Creature, self_collision: bool = True, density: float = 0.0) -> str:
    """With the `density` of a fluid, each body gets its ellipsoid. MuJoCo has no buoyancy, and not Thew's lift."""
    creature = validated(creature)
    model = Element("mujoco", model=_printable(creature.name))
    SubElement(model, "compiler", angle="radian", inertiafromgeom="false", alignfree="false")
    timestep = DT * creature.time_scale
    option = SubElement(
        model, "option", timestep=_numbers(timestep), gravity=f"0 0 {-EARTH_GRAVITY}", integrator="implicitfast"
    )
    defaults = SubElement(model, "default")
    softness = _numbers([4 * timestep, 1])
    SubElement(
        defaults, "geom", friction=_numbers(DEFAULT_FRICTION), solref=softness, conaffinity=str(int(self_collision))
    )
    SubElement(defaults, "joint", solreflimit=softness)
    SubElement(defaults, "site", size=_numbers(0.005 * creature.length_scale))
    world = SubElement(model, "worldbody")
    SubElement(world, "geom", name="ground", type="plane", size=f"0 0 {creature.length_scale:g}", conaffinity="1")

    names = _unique_names((body.name for body in creature.bodies), taken={"world"})
    elements: list[Element] = []
    for body, parent, name in zip(creature.bodies, creature.parents, names, strict=True):
        holder, origin = (world, (0, 0, 0)) if parent < 0 else (elements[parent], creature.bodies[parent].pivot)
        elements.append(_add_body(holder, body, name, np.subtract(body.pivot, origin)))
    if density:
        option.set("density", _numbers(density))
        for element, body, hull in zip(elements, creature.bodies, hulls(creature), strict=True):
            _add_hull(element, hull, np.array(body.pivot))
    if self_collision:
        contact = SubElement(model, "contact")
        for a, b in np.argwhere(np.triu(collision_pairs(creature)[1])):
            SubElement(contact, "exclude", body1=names[a], body2=names[b])
    _add_muscles(model, creature, elements)
    indent(model)
    return tostring(model, encoding="unicode") + "\n"


def _add_body(holder: Element, body: Body, name: str, offset: Array) -> Element:
    element = SubElement(holder, "body", name=name, pos=_numbers(offset))
    moments, axes = np.linalg.eigh(inertia_matrix(body))
    moments[2] = min(moments[2], (moments[0] + moments[1]) * (1 - 1e-12))  # MuJoCo allows for no rounding
    SubElement(
        element,
        "inertial",
        pos=_numbers(np.subtract(body.centre, body.pivot)),
        mass=_numbers(body.mass),
        diaginertia=_numbers(moments),
        xyaxes=_numbers(axes.T[:2]),
    )
    if body.joint is None:
        SubElement(element, "freejoint", name="root")
    for index, axis in enumerate(body.joint.axes if body.joint else ()):
        springs = {"stiffness": _numbers(axis.stiffness), "damping": _numbers(axis.damping)}
        SubElement(
            element,
            "joint",
            {"name": f"{name}:{index}"} | springs,
            axis=_numbers(axis.direction),
            range=_numbers(axis.range),
        )
    for collider in body.colliders:
        ends = np.subtract([collider.start, collider.end], body.pivot)
        is_sphere = np.linalg.norm(ends[1] - ends[0]) < 1e-6 * collider.radius + 1e-7
        shape = (
            {"type": "sphere", "pos": _numbers(ends[0])} if is_sphere else {"type": "capsule", "fromto": _numbers(ends)}
        )
        SubElement(element, "geom", shape, size=_numbers(collider.radius))
    return element


def _add_hull(element: Element, hull: Hull, pivot: Array) -> None:
    shape = {"pos": hull.centre - pivot, "xyaxes": hull.axes.T[:2], "size": hull.half_size}
    settings = {name: _numbers(values) for name, values in shape.items()} | {"contype": "0", "conaffinity": "0"}
    settings["fluidcoef"] = _numbers([BLUNT_DRAG, SLENDER_DRAG, ANGULAR_DRAG, 0, 0])
    SubElement(element, "geom", settings, type="ellipsoid", fluidshape="ellipsoid", group="3")


def _add_muscles(model: Element, creature: Creature, bodies: list[Element]) -> None:
    joints = [joint.attrib["name"] for body in bodies for joint in body.findall("joint")]
    tendons, actuators = SubElement(model, "tendon"), SubElement(model, "actuator")
    names = _unique_names((muscle.name for muscle in creature.muscles), taken=set())
    for muscle, name, length, arms in zip(creature.muscles, names, *muscle_geometry(creature), strict=True):
        if muscle.wraps and arms.any():
            tendon, stance_length = SubElement(tendons, "fixed", name=name), 0.0
            for axis in np.flatnonzero(arms):
                SubElement(tendon, "joint", joint=joints[axis], coef=_numbers(-arms[axis]))
        else:
            tendon, stance_length = SubElement(tendons, "spatial", name=name), length
            for index, point in enumerate(muscle.path):
                body = creature.body_index[point.body]
                place = np.subtract(point.position, creature.bodies[body].pivot)
                SubElement(bodies[body], "site", name=f"{name}:{index}", pos=_numbers(place))
                SubElement(tendon, "site", site=f"{name}:{index}")
        # MuJoCo maps a range of tendon lengths to a range of fibre lengths; any matching pair will do.
        stretches = np.array([0.5, 1.5])
        lengths = stance_length + (stretches - muscle.stance_stretch) * muscle.optimal_length
        elasticity = max(muscle.elasticity, 1e-12)  # MuJoCo refuses zero
        curves = [SHORTEST_PULL, LONGEST_PULL, muscle.max_speed, elasticity, MOST_LENGTHENING_FORCE]
        parameters = _numbers([*stretches, muscle.max_force, 1, *curves])
        SubElement(
            actuators,
            "general",
            name=name,
            tendon=name,
            ctrlrange="0 1",
            lengthrange=_numbers(lengths),
            actearly="true",
            dyntype="muscle",
            dynprm=_numbers([muscle.activation_time, muscle.deactivation_time]),
            gaintype="muscle",
            gainprm=parameters,
            biastype="muscle",
            biasprm=parameters,
        )


def _numbers(values: ArrayLike) -> str:
    return " ".join(f"{value + 0.0:.15g}" for value in np.ravel(values))


def _printable(name: str) -> str:
    return re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", "_", name)


def _unique_names(names: Iterable[str], taken: set[str]) -> list[str]:
    unique = []
    for name in map(_printable, names):
        while name in taken:
            name += "_"
        taken.add(name)
        unique.append(name)
    return unique
