"""Fluids and scales. Their forces change so steeply with a link's motion that they are solved as added inertia."""

from ..units import DT
from .algebra import Vec3, across, cross, dot, isotropic, larger, length, where, zero_vector
from .compiling import inlined, stage
from .contact import APART, speed_change
from .fluids import immerse
from .lanes import Lanes
from .layout import Batch, MediumWork, Touch
from .spatial import Spatial, about_origin, rigid_body, with_contact, wrench_at, wrench_for

CREEP = 0.005  # below this speed, the scales' friction falls to nothing in proportion


@inlined
def _rub(work: MediumWork, touch: Touch, way: Vec3, force: Lanes, speed: Lanes) -> None:
    """With a damper that gives this force at this speed, or at half the free one if a blow has made that greater."""
    free = dot(touch.free_velocity, way)
    resistance = force / larger(larger(speed, abs(free) * 0.5), CREEP)
    work.wrench -= wrench_at(touch.lever, way * (free * resistance))
    work.inertia = with_contact(work.inertia, touch.lever, 0.0, way, resistance * DT)


@stage
def _rub_scales(batch: Batch, touches: int) -> None:
    """The contacts keep the forward friction. What there is beyond that goes by the last substep's load."""
    for index in range(touches):
        touch = batch.touches[index]
        grain, memory, work = batch.grains[touch.link], batch.scales[touch.memory], batch.medium_work[touch.link]
        pressing = touch.near & (batch.contacts[touch.memory].mode > APART)
        load, sliding = (
            where(pressing, memory.load * touch.friction, 0.0),
            where(pressing, memory.sliding, zero_vector()),
        )
        touch.friction *= grain.forward
        ahead = across(batch.link_states[touch.link].rotation @ grain.headwards, touch.normal)
        ahead *= 1.0 / larger(length(ahead), 1e-6)
        aside, forwards = cross(touch.normal, ahead), dot(sliding, ahead)
        _rub(work, touch, aside, load * grain.sideways, abs(dot(sliding, aside)))
        _rub(work, touch, ahead, where(forwards < 0.0, load * grain.backward, 0.0), -forwards)


@stage
def resist_motion(batch: Batch, touches: int) -> None:
    for index in range(len(batch.links)):
        work = batch.medium_work[index]
        work.wrench, work.inertia = (
            Spatial(zero_vector(), zero_vector()),
            rigid_body(isotropic(0.0), zero_vector(), 0.0),
        )
    if len(batch.flows):
        immerse(batch)
    if len(batch.grains):
        _rub_scales(batch, touches)
    for index in range(len(batch.links)):
        batch.link_work[index].bias -= batch.medium_work[index].wrench


@stage
def settle_medium(batch: Batch, touches: int) -> Spatial:
    """Returns its wrench about the root's pivot."""
    total = Spatial(zero_vector(), zero_vector())
    for index in range(len(batch.links)):
        work, own = batch.medium_work[index], batch.link_work[index]
        spent = wrench_for(work.inertia, own.acceleration)
        own.bias += spent  # for `sense_joint_forces`
        total += about_origin(work.wrench - spent, batch.link_states[index].position)
    for index in range(touches if len(batch.grains) else 0):
        touch = batch.touches[index]
        memory, sliding = batch.scales[touch.memory], touch.free_velocity + speed_change(batch, touch)
        memory.load = where(touch.near, larger(dot(touch.force, touch.normal), 0.0), memory.load)
        memory.sliding = where(touch.near, sliding, memory.sliding)
    return total
