"""Measures where a creature and its feet are, once a step."""

from ....solver.kernels.algebra import Vec3, dot, smaller, splat, square, vector, zero_vector
from ....solver.kernels.bridge import wide
from ....solver.kernels.compiling import stage
from ....solver.kernels.lanes import Lanes
from ....solver.kernels.spatial import at_point
from ....solver.kernels.surfaces import FAR, height_above_ground
from .layout import Arena


@wide
def in_frame(world: Vec3, forward: Vec3) -> Vec3:
    return Vec3(world.x * forward.x + world.y * forward.y, world.y * forward.x - world.x * forward.y, world.z)


@wide
def in_world(local: Vec3, forward: Vec3) -> Vec3:
    return Vec3(local.x * forward.x - local.y * forward.y, local.y * forward.x + local.x * forward.y, local.z)


@wide
def level(v: Vec3) -> Vec3:
    return vector(v.x, v.y, 0.0)


@stage
def take_bearing(arena: Arena) -> None:
    whole, bearing, forward = arena.whole, arena.bearing, arena.guide.forward
    bearing.velocity = in_frame(whole.velocity, forward)
    bearing.upright = (whole.orientation @ vector(0.0, 0.0, 1.0)).z
    bearing.place = level(whole.centre + whole.centre_error - arena.rules.stance_centre)
    facing = zero_vector()
    for index in range(len(arena.feet)):
        arena.feet[index].force = zero_vector()
    for index in range(len(arena.roles)):
        role = arena.roles[index]
        facing += (arena.link_states[arena.body_shapes[index].link].rotation @ vector(1.0, 0.0, 0.0)) * role.trunk
        if role.leg >= 0:
            arena.feet[role.leg].force += in_frame(arena.bodies[index].ground_force, forward)
    bearing.facing = in_frame(facing, forward)

    # Height is taken over the ground under the feet, so that a step in the ground makes no jump in it.
    over_ground = splat(0.0)
    for index in range(len(arena.feet)):
        leg, foot = arena.legs[index], arena.feet[index]
        middle, height, glide = zero_vector(), splat(FAR), splat(FAR)
        for each in range(leg.first_sole, leg.sole_end):
            sole = arena.soles[each]
            state = arena.link_states[sole.link]
            lever = state.rotation @ sole.centre - vector(0.0, 0.0, sole.radius)
            above, velocity = height_above_ground(arena, state.position + lever), level(at_point(state.motion, lever))
            point = (state.position + lever - whole.root_to_centre) * (1 / (leg.sole_end - leg.first_sole))
            middle, height, glide = middle + point, smaller(height, above), smaller(glide, dot(velocity, velocity))
            over_ground += (above * (1 / (leg.sole_end - leg.first_sole)) - point.z) * (1 / len(arena.feet))
        foot.position, foot.height, foot.glide = in_frame(middle, forward), height, glide
    bearing.height = over_ground if len(arena.feet) else height_above_ground(arena, whole.root_to_centre)


@wide
def squared(v: Vec3) -> Lanes:
    return square(v.x) + square(v.y) + square(v.z)
