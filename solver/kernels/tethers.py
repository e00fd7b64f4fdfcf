"""Tethers: implicit springs from a link to a moving place in the world. They are an artist's Assist and pins.

They are the only outside help that the solver has, and no task ties one.
"""

from ..units import DT
from .algebra import Vec3, conjugate, cross, isotropic, larger, length, plus_cross, smaller, spun, where, zero_vector
from .bridge import wide
from .compiling import inlined, stage
from .lanes import Lanes
from .layout import Batch, TetherWork
from .spatial import Articulated, Spatial, at_point, with_contact, wrench_at


@wide
def _share_within(pull: Vec3, most: Lanes) -> Lanes:
    return smaller(most / larger(length(pull), 1e-9), 1.0)


@stage
def pull_tethers(batch: Batch) -> None:
    """Adds what each would give if its link coasted. One that would pull too hard is made softer for this substep."""
    whole = batch.whole
    for index in range(len(batch.tethers)):
        tether, work, link = batch.tethers[index], batch.tether_work[index], batch.tether_points[index].link
        state, coasting = batch.link_states[link], batch.link_work[link].coasting
        lever, spin = state.rotation @ batch.tether_points[index].point, state.motion.angular
        gap = (tether.place - whole.centre) - whole.centre_error + whole.root_to_centre - state.position - lever
        resistance = tether.stiffness * DT + tether.damping
        force = tether.lift + gap * tether.stiffness + (tether.velocity - at_point(state.motion, lever)) * resistance
        share = _share_within(force, tether.most_force)
        falling = plus_cross(at_point(coasting, lever) + whole.gravity, spin, cross(spin, lever))
        work.lever, work.mass = lever, resistance * share * DT
        work.force = force * share - falling * work.mass

        turn = tether.rotation * conjugate(state.rotation)
        resistance = tether.turn_stiffness * DT + tether.turn_damping
        twist = turn.v * (where(turn.w < 0.0, -2.0, 2.0) * tether.turn_stiffness) + (tether.spin - spin) * resistance
        share = _share_within(twist + tether.twist, tether.most_torque)
        work.inertia = resistance * share * DT
        work.torque = (twist + tether.twist) * share - coasting.angular * work.inertia
        batch.link_work[link].bias -= Spatial(plus_cross(work.torque, lever, work.force), work.force)


@inlined
def with_tether(subtree: Articulated, work: TetherWork) -> Articulated:
    subtree = with_contact(subtree, work.lever, work.mass, zero_vector(), work.mass)
    return Articulated(subtree.rotational + isotropic(work.inertia), subtree.coupling, subtree.translational)


@stage
def settle_tethers(batch: Batch, sense_weight: float) -> Spatial:
    """Returns their wrench about the root's pivot, and moves their far ends on."""
    total = Spatial(zero_vector(), zero_vector())
    for index in range(len(batch.tethers)):
        tether, work, link = batch.tethers[index], batch.tether_work[index], batch.tether_points[index].link
        acceleration = batch.link_work[link].acceleration
        force = work.force - at_point(acceleration, work.lever) * work.mass
        torque = work.torque - acceleration.angular * work.inertia
        tether.force += force * sense_weight
        tether.torque += torque * sense_weight
        tether.place += tether.velocity * DT
        tether.rotation = spun(tether.rotation, tether.spin * DT)
        total += wrench_at(batch.link_states[link].position + work.lever, force) + Spatial(torque, zero_vector())
    return total
