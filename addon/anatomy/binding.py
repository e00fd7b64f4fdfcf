"""Binds the creature to its rig: the bones that a bake must key for the skin to follow the bodies."""

import numpy as np

from ...solver.body.creature import Binding, BoundBone
from ...solver.mechanics.posing import Array
from .geometry import as_vector
from .layout import Layout
from .placement import as_affine, snapped

MAJOR_SHARE = 0.12  # of a body's skin: a merged bone with this much is part of its shape, unlike a finger


def bind(layout: Layout) -> Binding:
    rig, back = layout.rig, np.linalg.inv(layout.space)
    poses = layout.as_stored(back @ layout.moves @ rig.rest)
    back[:3, :3] = snapped(back[:3, :3], abs(back[:3, :3]).max() / 100)
    back[:3, 3], heads = snapped(back[:3, 3], layout.rig_size), snapped(rig.heads, layout.rig_size)
    keyed, rests = keyed_bones(layout), layout.as_stored(rig.rest)
    bones = [
        BoundBone(
            layout.name(bone), layout.name(body), as_affine(poses[bone]), as_vector(heads[bone]), as_affine(rests[bone])
        )
        for body in layout.bodies
        for bone in sorted(np.flatnonzero(keyed & (layout.body_of == body)), key=lambda bone: bone != body)
    ]
    return Binding(rig.name, as_affine(back), tuple(bones))


def keyed_bones(layout: Layout) -> Array:
    rig, body_of, weighted = layout.rig, layout.body_of, layout.measure.weighted
    count = len(rig.parents)
    skin = np.bincount(layout.measure.surface.bones, minlength=count)
    major = skin > MAJOR_SHARE * np.bincount(body_of, skin, count)[body_of]
    # On a control rig the keys go to the controls, and fingers and faces ride on those.
    constrained = [bone for bone, _ in rig.constraint_targets] + [ik.bone for ik in rig.ik_constraints]
    driven = np.isin(np.arange(count), constrained)
    keyed = np.isin(np.arange(count), layout.bodies)
    carried = np.zeros(count, bool)  # it moves with its own body once the keyed bones do
    below_keyed = np.zeros(count, bool)
    for bone, (parent, body) in enumerate(zip(rig.parents, body_of, strict=True)):
        driven[bone] |= parent >= 0 and driven[parent] and not keyed[parent]
        rides = parent >= 0 and carried[parent] and body_of[parent] == body
        posed = bone in layout.posed
        bears_weight = layout.role(body) in ("leg", "tail")
        keyed[bone] |= weighted[bone] and (major[bone] or bears_weight or posed or not (rides or driven[bone]))
        carried[bone] = keyed[bone] or rides
        below_keyed[bone] = parent >= 0 and (keyed[parent] or below_keyed[parent])
    # A bone between two keyed ones is keyed too: a connected child can only go where it points.
    above_keyed = np.zeros(count, bool)
    for bone in reversed(range(count)):
        if rig.parents[bone] >= 0 and (keyed[bone] or above_keyed[bone]):
            above_keyed[rig.parents[bone]] = True
    between = above_keyed & below_keyed
    if (keyed & driven).any():
        between[list(rig.controls)] = False
    keyed |= between
    for bone, settings in layout.settings.items():
        if settings.keyed is not None and settings.use == "merge":
            keyed[bone] = settings.keyed
    return keyed
