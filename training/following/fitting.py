"""Joint angles for keyed poses, in which bones may stretch and slide. Each frame is fitted alone, for speed."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...solver.body.creature import Creature
from ...solver.mechanics import rotations
from ...solver.mechanics.clip_poses import body_centres
from ...solver.mechanics.inverse_kinematics import inverse_kinematics
from ...solver.mechanics.jacobian import Jacobian
from ...solver.mechanics.posing import UP, Array, Pose
from ...solver.motion.footing import ContactSpheres
from ...solver.motion.motion import Motion
from ...solver.motion.sketch import Sketch
from .freeing import freed, widest
from .shot import Pin

# Weights, for a leg length or a radian of error
FOOT_PLACE, FOOT_TURN, PIN_PLACE = 6.0, 1.0, 4.0
THROUGH_FLOOR, KEYED_ANGLES = 2.0, 0.05
NEAR = 0.05  # leg lengths over the floor: a part that is never lower is not watched


def plain_fit(
    creature: Creature,
    sketch: Sketch,
    set_by_hand: tuple[str, ...],
    held: Sequence[tuple[Pin, Array, Array]] = (),
    floors: Array | None = None,
) -> tuple[Creature, Motion]:
    """The creature with the axes that the sketch uses, and its motion. `held` are pins, their places and strengths.

    `floors` (frames, contact spheres) are the heights that it must stay above.
    """
    creature, angles = freed(creature, sketch.turns, set_by_hand)
    length, wanted, bodies = creature.length_scale, sketch.poses, np.arange(len(creature.bodies))
    feet = np.array([creature.body_index[name] for leg in creature.legs for name in leg.foot], int)
    centres, weights = body_centres(creature, wanted), np.where(np.isin(bodies, feet), FOOT_PLACE, 1)[:, None] / length
    spheres = ContactSpheres.of(creature)
    floors = np.full((len(centres), len(spheres.legs)), -np.inf) if floors is None else floors
    low = (spheres.bottoms(creature, wanted)[..., 2] < floors + NEAR * length).any(0)
    near = np.flatnonzero(low & (spheres.legs < 0))  # the feet have been put on it already

    def goals(pose: Pose, jacobian: Jacobian) -> Iterator[tuple[Array, Array]]:
        now = body_centres(creature, pose)
        yield (centres - now) * weights, jacobian.linear(bodies, now) * weights[..., None]
        turned = rotations.turns_between(pose.rotations[:, feet], wanted.rotations[:, feet])
        yield turned * FOOT_TURN, jacobian.angular(feet) * FOOT_TURN
        if len(near):
            bottoms = spheres.bottoms(creature, pose)[:, near]
            depths = (floors[:, near] - bottoms[..., 2])[..., None]
            weight = (depths > 0) * UP * THROUGH_FLOOR / length
            yield np.maximum(depths, 0) * weight, jacobian.linear(spheres.bodies[near], bottoms) * weight[..., None]
        for pin, places, strengths in held:
            now, weight = pose.place(creature, [pin.body], [pin.point]), strengths[:, None, None] * PIN_PLACE / length
            yield (places[:, None] - now) * weight, jacobian.linear([pin.body], now) * weight[..., None]

    limits, turns = widest(creature, angles, set_by_hand), rotations.continuous(sketch.turns[:, 0])
    roots, angles = inverse_kinematics(
        creature,
        goals,
        (sketch.positions[:, 0], turns, angles.clip(*limits)),
        np.arange(angles.shape[1]),
        limits,
        moves_root=True,
        damping=0.02,
        restraint=KEYED_ANGLES,
        preferred=angles,
        iterations=6 if held else 3,
    )
    return creature, Motion(
        sketch.seconds, False, roots, turns, angles, np.zeros((len(roots), len(creature.legs)), bool)
    )
