"""Planned climbs as the tables that `kernels.clambering` reads."""

from collections.abc import Sequence

import numpy as np

from ...solver.body.creature import Creature
from ...solver.body.links import merge_fixed
from ...solver.mechanics.jacobian import ROOT_DOFS, Jacobian
from ...solver.mechanics.posing import Array
from ...solver.runtime import constants
from ...solver.runtime.storage import Tables
from ..planners.climbs.ascent import Ascent
from ..planners.climbs.climber import Climber
from ..planners.demands import Demands
from ..planners.planned_motion import PlannedMotion
from .kernels.layout import FrameHold, FrameHoldAxis, Hold, HoldAxis, TaskBatch, WallFrame
from .skills.clambering import SLOPE

DAMPING = 0.12  # leg lengths: a limb is hardly aimed along a way that it moves less than this for a radian


def wall_tables(creature: Creature, sampled: Sequence[Demands[PlannedMotion]]) -> Tables:
    """They are empty for any other motions."""
    names = TaskBatch.wall_frames, TaskBatch.frame_holds, TaskBatch.frame_hold_axes
    parts = [tuple(constants(record, 0) for record in (WallFrame, FrameHold, FrameHoldAxis))]
    limbs = {TaskBatch.holds: constants(Hold, 0), TaskBatch.hold_axes: constants(HoldAxis, 0)}
    if sampled and isinstance(first := sampled[0].frames, Ascent):
        climber, links = first.climber, merge_fixed(creature)
        own, (holds, axes) = np.asarray(links.of_body)[climber.bodies], _limb_axes(climber)
        centres, radii = climber.homes - links.pivots[own] / climber.scale, [each.radius for each in climber.grippers]
        limbs[TaskBatch.holds] = constants(Hold, len(own), body=climber.bodies, link=own, centre=centres, radius=radii)
        limbs[TaskBatch.hold_axes] = constants(HoldAxis, len(axes), axis=axes, hold=holds)
        parts += [_frames(each, (each.frames.goal[0] - first.goal[0]) / SLOPE) for each in sampled]
    return limbs | dict(zip(names, map(np.concatenate, zip(*parts, strict=True)), strict=True))


def _limb_axes(climber: Climber) -> tuple[Array, Array]:
    """Those of the arms and the legs, but for the grippers' own joints: the hold that each moves, and its index."""
    build, bodies = climber.build, climber.creature.axis_bodies
    in_limbs = np.array([build.role(body) in ("arm", "leg") for body in bodies]) & ~np.isin(bodies, climber.bodies)
    holds, axes = np.nonzero(build.carried[climber.bodies][:, bodies] & in_limbs & build.driven)
    return holds, axes


def _frames(now: Demands[PlannedMotion], aside: float) -> tuple[Array, Array, Array]:
    ascent = now.frames
    assert isinstance(ascent, Ascent)
    climber, count = ascent.climber, len(now.centre)
    centres, places, (holds, axes) = now.centre / climber.scale, climber.places(now.pose), _limb_axes(climber)
    rows = Jacobian(climber.creature, now.pose).linear(climber.bodies, places * climber.scale) / climber.scale
    levers = rows.swapaxes(2, 3)[:, holds, ROOT_DOFS + axes]
    squares = np.einsum("fai,faj,ab->fbij", levers, levers, holds[:, None] == holds) + DAMPING**2 * np.eye(3)
    aims = np.linalg.solve(squares, levers[..., None])[..., 0]
    return (
        constants(
            WallFrame,
            count,
            site=(0, aside, 0),
            centre=centres,
            level=(centres[:, 2] - centres[0, 2]).clip(0, ascent.wall.height),
            loose=np.arange(count) == 0,
        ),
        constants(
            FrameHold,
            ascent.shares.size,
            place=places.reshape(-1, 3),
            normal=ascent.wall.gaps(places)[1].reshape(-1, 3),
            closed=ascent.closed.ravel() > 0.5,
            aimed=ascent.aimed.ravel(),
            share=ascent.shares.ravel(),
        ),
        constants(FrameHoldAxis, count * len(axes), lever=levers.reshape(-1, 3), aim=aims.reshape(-1, 3)),
    )
