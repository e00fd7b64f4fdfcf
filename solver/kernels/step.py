"""One substep, stage by stage, and the kernel that runs it."""

from ..mechanics.posing import Array
from ..units import DT
from .aba import sense_joint_forces, sweep_forces, sweep_inertias, sweep_outwards
from .algebra import Vec3, cross, dot, splat, spun, where, zero_vector
from .bridge import any_lane, wide
from .compiling import flush_denormals, kernel, restore_float_mode, stage
from .contact import pushes_and_pulls, relinearise_touches, settle_touches
from .joints import advance_joints, linearise_joints, reaches_hard_stop, start_joints
from .kinematics import find_bias_forces, place_links
from .lanes import Mask
from .layout import Batch, open_batch
from .medium import resist_motion, settle_medium
from .muscles import pull_muscles
from .props import advance_props
from .self_collision import collide_limbs
from .solids import pose_solids
from .spatial import Spatial, wrench_at
from .tethers import pull_tethers, settle_tethers
from .touching import find_touches

LEAST_PASSES, MOST_PASSES = 2, 5
TOLERATED_PULL = 1.0  # weights


@kernel
def advance(addresses: Array, first_group: int, group_end: int, substeps: int, sense_muscles: bool) -> None:
    """Step these groups, and leave their poses up to date. Zero substeps only does the latter."""
    float_mode = flush_denormals()
    sense_weight = 1 / max(substeps, 1)
    for group in range(first_group, group_end):
        batch = open_batch(addresses, group)
        motorised = any_lane(batch.whole.motorised > 0.0)
        if substeps:
            _begin(batch)
        for remaining in range(substeps, -1, -1):
            place_links(batch)
            if len(batch.solids):
                pose_solids(batch)
            if remaining or sense_muscles:
                start_joints(batch)
                pull_muscles(batch, remaining == 0)
            if remaining == 0:
                break
            find_bias_forces(batch)
            pushes = _apply_pushes(batch)
            pull_tethers(batch)
            collide_limbs(batch, sense_weight)
            touches, pressed = find_touches(batch)
            if len(batch.medium_work):
                resist_motion(batch, touches)
            unsettled, pushed, pulled = splat(1.0) > 0.0, splat(0.0), splat(0.0)
            for passes in range(1, MOST_PASSES + 1):
                if passes > 1:
                    pressed = relinearise_touches(batch, touches, unsettled)
                linearise_joints(batch, passes == 1, motorised, unsettled)
                sweep_inertias(batch, pressed)
                sweep_forces(batch, pressed)
                sweep_outwards(batch, False)
                if passes >= LEAST_PASSES:
                    # A settled lane keeps its choices, so further passes give it the same bits again.
                    pushed, pulled = pushes_and_pulls(batch, pressed)
                    unsettled = pulled > TOLERATED_PULL
                    if not any_lane(unsettled):
                        break
            contacts, touching = settle_touches(batch, touches, pushed, pulled, sense_weight, remaining == 1)
            if len(batch.tethers):
                pushes += settle_tethers(batch, sense_weight)
            if len(batch.medium_work):
                pushes += settle_medium(batch, touches)
            if len(batch.props):
                advance_props(batch, touches)
            if remaining == 1:
                sense_joint_forces(batch)
            # After the contacts are settled: they would answer a motion that was not solved for with a huge force.
            if reaches_hard_stop(batch):
                sweep_outwards(batch, True)
            batch.whole.agitation = advance_joints(batch, sense_weight)
            _advance_whole(batch, contacts + pushes, touching)
    restore_float_mode(float_mode)


@stage
def _begin(batch: Batch) -> None:
    """Clear the senses, and what the working space remembers of another group."""
    for index in range(len(batch.links)):
        batch.link_work[index].touched = 1
    for index in range(len(batch.bodies)):
        body = batch.bodies[index]
        body.ground_force, body.self_force, body.rubbing = zero_vector(), zero_vector(), splat(0.0)
    for index in range(len(batch.axes)):
        batch.axes[index].stop_torque = splat(0.0)
    for index in range(len(batch.tethers)):
        batch.tethers[index].force, batch.tethers[index].torque = zero_vector(), zero_vector()


@stage
def _apply_pushes(batch: Batch) -> Spatial:
    """Returns their wrench about the root's pivot."""
    total = Spatial(zero_vector(), zero_vector())
    if any_lane(batch.whole.pushed > 0.0):
        for index in range(len(batch.bodies)):
            shape, push = batch.body_shapes[index], batch.bodies[index].push
            state = batch.link_states[shape.link]
            lever = state.rotation @ shape.centre
            batch.link_work[shape.link].bias -= wrench_at(lever, push)
            total += wrench_at(state.position + lever, push)
    return total


@wide
def _exact_sum(a: Vec3, b: Vec3) -> tuple[Vec3, Vec3]:
    """Knuth's two-sum: the rounded sum, and what the rounding lost."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


@stage
def _advance_whole(batch: Batch, outside: Spatial, touching: Mask) -> None:
    """Only outside forces change the momentum."""
    whole = batch.whole
    acceleration = whole.gravity + outside.linear
    velocity = whole.velocity + acceleration * DT
    whole.velocity = velocity
    whole.angular_momentum += (outside.angular - cross(whole.root_to_centre, outside.linear)) * DT
    # Contacts were solved for the velocity at the substep's end. In flight its mean gives the exact parabola.
    travel = where(touching, velocity, velocity - acceleration * (DT / 2)) * DT
    whole.centre, whole.centre_error = _exact_sum(whole.centre, whole.centre_error + travel)
    spin = batch.link_states[0].motion.angular + batch.link_work[0].acceleration.angular * DT
    whole.orientation = spun(whole.orientation, spin * DT)
    whole.time += DT
    whole.agitation += dot(spin, spin) + dot(velocity, velocity) * 1e-4 + dot(whole.centre, whole.centre) * 1e-12
