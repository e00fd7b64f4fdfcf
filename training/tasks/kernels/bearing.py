"""Measures where a creature and its feet are, once a step."""

from ....solver.kernels.algebra import (
    Quat,
    Vec3,
    across,
    clamp,
    conjugate,
    dot,
    length,
    smaller,
    splat,
    sqrt,
    vector,
    where,
    zero_vector,
)
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import inlined, stage
from ....solver.kernels.lanes import Lanes, Real
from ....solver.kernels.spatial import at_point
from ....solver.kernels.surfaces import FAR, height_above_ground
from .layout import RISE, Arena


@wide
def in_frame(world: Vec3, frame: Quat) -> Vec3:
    return conjugate(frame) @ world


@wide
def level(v: Vec3) -> Vec3:
    return vector(v.x, v.y, 0.0)


@inlined
def clearance(arena: Arena, point: Vec3) -> Lanes:
    """Along the guide's up, for a point relative to the root."""
    return height_above_ground(arena, point) * arena.guide.up.z


@inlined
def foot_place(arena: Arena, leg: int) -> Vec3:
    """Over the ground, from where that foot stood."""
    return level(arena.bearing.place + arena.feet[leg].position - arena.legs[leg].home)


@stage
def take_bearing(arena: Arena) -> None:
    whole, bearing, up = arena.whole, arena.bearing, arena.guide.up
    if arena.rules.orders == RISE:
        arena.guide.frame = whole.orientation  # a body that lies has no heading, and may get up facing any way
    frame = arena.guide.frame
    bearing.velocity = in_frame(whole.velocity, frame)
    bearing.upright = dot(whole.orientation @ vector(0.0, 0.0, 1.0), up)
    bearing.place = level(whole.centre + whole.centre_error - arena.rules.stance_centre)
    facing = zero_vector()
    for index in range(len(arena.feet)):
        arena.feet[index].force = zero_vector()
    for index in range(len(arena.roles)):
        role = arena.roles[index]
        facing += (arena.link_states[arena.body_shapes[index].link].rotation @ vector(1.0, 0.0, 0.0)) * role.trunk
        if role.leg >= 0:
            arena.feet[role.leg].force += arena.bodies[index].ground_force
    bearing.facing = in_frame(facing, frame)

    # Height is taken over the ground under the feet, so that a step in the ground makes no jump in it.
    over_ground = splat(0.0)
    for index in range(len(arena.feet)):
        leg, foot = arena.legs[index], arena.feet[index]
        middle, height, glide = zero_vector(), splat(FAR), splat(FAR)
        for each in range(leg.first_sole, leg.sole_end):
            sole = arena.soles[each]
            state = arena.link_states[sole.link]
            lever = state.rotation @ sole.centre - up * sole.radius
            above, velocity = clearance(arena, state.position + lever), across(at_point(state.motion, lever), up)
            point = (state.position + lever - whole.root_to_centre) * (1 / (leg.sole_end - leg.first_sole))
            middle, height, glide = middle + point, smaller(height, above), smaller(glide, dot(velocity, velocity))
            over_ground += (above * (1 / (leg.sole_end - leg.first_sole)) - dot(point, up)) * (1 / len(arena.feet))
        foot.position, foot.height, foot.glide = in_frame(middle, frame), height, glide
        foot.load = where(arena.rules.wall > 0.0, length(foot.force), foot.force.z)
        foot.force = in_frame(foot.force, frame)
    bearing.height = over_ground if len(arena.feet) else clearance(arena, whole.root_to_centre)
    tall = clamp((bearing.height / arena.rules.stance_centre.z - 0.55) * (1 / 0.3), 0.0, 1.0)
    bearing.risen = tall * clamp((bearing.upright - 0.4) * (1 / 0.45), 0.0, 1.0)


@wide
def squared(v: Vec3) -> Lanes:
    return dot(v, v)


@wide
def gentle(squared_error: Lanes, scale: Real) -> Lanes:
    """Quadratic within `scale`, then linear: small errors still count, and large ones leave some reward."""
    return sqrt(squared_error + scale * scale) - scale
