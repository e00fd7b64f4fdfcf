"""Water and air on each body's ellipsoid: buoyancy, drag, lift and added mass. docs/computation.md states the model."""

import math

from ..units import DT
from .algebra import (
    Vec3,
    as_matrix,
    clamp,
    cross,
    diagonal,
    dot,
    larger,
    length,
    plus_cross,
    scaled,
    sqrt,
    transposed,
    turned,
    vector,
    zero_vector,
)
from .bridge import any_lane, get_lane, wide
from .compiling import stage
from .lanes import Lanes
from .layout import Batch
from .spatial import Articulated, Spatial, about_origin, at_point, rigid_body, shifted, wrench_at

SHALLOWEST = 0.01  # the depth over which even the thinnest body enters the water


@wide
def _facing_area(half_size: Vec3, velocity: Vec3) -> Lanes:
    """The area with which it meets the flow, as MuJoCo reckons it."""
    sections = Vec3(half_size.y * half_size.z, half_size.z * half_size.x, half_size.x * half_size.y)
    once = scaled(sections, velocity)
    twice = scaled(sections, once)
    return sqrt(dot(twice, twice) / larger(dot(once, once), 1e-30)) * math.pi


@stage
def immerse(batch: Batch) -> None:
    whole = batch.whole
    rows = clamp(whole.time * (1 / DT), 0.0, len(batch.flows) - 1)
    row = get_lane(rows, 0)
    if any_lane(abs(rows - row) > 0.0):
        flows = batch.flows[rows]
        level, water, air, current, wind = (
            flows.water_level,
            flows.water_density,
            flows.air_density,
            flows.current,
            flows.wind,
        )
    else:
        flow = batch.flows[int(row)]
        level, water, air, current, wind = (
            flow.water_level,
            flow.water_density,
            flow.air_density,
            flow.current,
            flow.wind,
        )
    level = (level - whole.centre.z) - whole.centre_error.z + whole.root_to_centre.z
    for index in range(len(batch.hulls)):
        hull = batch.hulls[index]
        state, coasting, work = (
            batch.link_states[hull.link],
            batch.link_work[hull.link].coasting,
            batch.medium_work[hull.link],
        )
        lever, to_world, spin = (
            state.rotation @ hull.centre,
            as_matrix(state.rotation * hull.rotation),
            state.motion.angular,
        )
        to_hull = transposed(to_world)

        half_height = larger(length(scaled(to_world.z, hull.half_size)), SHALLOWEST)
        depth = clamp((level - state.position.z - lever.z) / half_height, -1.0, 1.0)
        wet = 0.5 + depth * (0.75 - 0.25 * depth * depth)  # the share of an ellipsoid under a plane
        in_water, in_air = water * wet, air * (1.0 - wet)
        density = in_water + in_air
        through = at_point(state.motion, lever) - (current * in_water + wind * in_air) * (1.0 / larger(density, 1e-20))

        velocity, turning = to_hull @ through, to_hull @ spin
        speed = length(velocity)
        heading = velocity * (1.0 / larger(speed, 1e-9))
        drag = hull.skin_drag + hull.blunt_drag * _facing_area(hull.half_size, heading)
        damping = (hull.lift + vector(drag, drag, drag)) * speed
        # A surface's force along its normal is implicit. Taking back most of its drag turns it into lift.
        suction = velocity * (dot(heading, scaled(hull.lift, velocity)) * (1.0 - hull.stall))
        spin_damping, carried = length(scaled(hull.spin_drag, turning)), scaled(hull.added_mass, velocity)
        force = plus_cross(suction - scaled(damping, velocity), carried, turning) * density
        torque = plus_cross(cross(carried, velocity), scaled(hull.added_inertia, turning), turning)
        torque = (torque - turning * spin_damping) * density

        mass = turned(diagonal((hull.added_mass + damping * DT) * density), to_world)
        spin_damping *= DT
        inertia = turned(
            diagonal((hull.added_inertia + vector(spin_damping, spin_damping, spin_damping)) * density), to_world
        )
        # How its velocity, along its own axes, would change if its link coasted.
        falling = plus_cross(at_point(coasting, lever) + whole.gravity, spin, cross(spin, lever) - through)
        wrench = Spatial(to_world @ torque - inertia @ coasting.angular, to_world @ force - mass @ falling)
        buoyancy = wrench_at(state.rotation @ hull.float_centre, whole.gravity * (hull.volume * -density))
        work.wrench += about_origin(wrench, lever) + buoyancy
        work.inertia += shifted(Articulated(inertia, rigid_body(inertia, zero_vector(), 0.0).coupling, mass), lever)
