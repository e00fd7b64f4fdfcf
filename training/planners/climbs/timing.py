"""When, in a climb, each hand and foot lets go, moves and takes hold."""

from dataclasses import dataclass

import numpy as np

from ....solver.mechanics.interpolation import interpolated, smoothstep
from ....solver.mechanics.posing import Array
from .holds import FREE, Stances

FRAME_TIME = 0.125
STEP_TIME, REACH_TIME, RISING_TIME = 2.0, 3.0, 4.5  # to move one limb, to take hold with both hands, and to stand up
SHIFTING = 0.25  # time either side of a stance, in which the limbs stay and the load passes from one to another
CLOSING = 0.25  # time before it lands, from which a gripper is closed


@dataclass(frozen=True)
class Timing:
    stance_times: Array
    times: Array  # (frames,)
    stance: Array  # (frames,): the last that it was in. The others are (frames, grippers)
    progress: Array  # of a limb on its way to the next
    pinned: Array  # boolean: it is at a hold
    guided: Array  # how much one that moves must keep to its path. A free hand is left to swing
    closed: Array  # boolean
    shares: Array  # of the load that each may bear
    aimed: Array  # how much its place in the world matters
    flat: Array  # how far it stands on its whole sole


def timing_of(stances: Stances) -> Timing:
    holding, moves = stances.surfaces != FREE, ~stances.stays
    is_free = ~holding.all(1)
    spans = np.where(is_free[:-1], REACH_TIME, np.where(is_free[1:], RISING_TIME, STEP_TIME))
    stance_times = np.r_[0, np.cumsum(spans)]
    times = np.linspace(0, stance_times[-1], round(stance_times[-1] / FRAME_TIME) + 1)
    stance = np.searchsorted(stance_times, times, "right").clip(1, len(spans)) - 1
    since, until = (times - stance_times[stance])[:, None], (stance_times[stance + 1] - times)[:, None]
    stays, leaves, lands = ~moves[stance], moves[stance] & holding[stance], moves[stance] & holding[stance + 1]

    shares = stays + 0.7 * leaves * (1 - since / (2 * SHIFTING)).clip(0) + 0.5 * lands * (1 - until / SHIFTING).clip(0)
    has_landed = np.r_[moves[:1] & ~holding[:1], moves][stance]
    progress = smoothstep(((since - SHIFTING) / (since + until - 2 * SHIFTING)).clip(0, 1))
    closed = stays | (leaves & (progress == 0)) | (lands & (until <= SHIFTING + CLOSING))
    on_wall = np.interp(times, stance_times[[0, 1, -2, -1]] * (1, 0.5, 1, 1), (0, 1, 1, 0))
    return Timing(
        stance_times,
        times,
        stance,
        progress * ~stays,
        pinned=stays | (leaves & (progress == 0)) | (lands & (progress == 1)),
        guided=lands * np.where(leaves, 1, np.minimum(3 * progress, 1)),
        closed=closed,
        shares=shares * np.where(has_landed, (0.5 + since / (2 * SHIFTING)).clip(0, 1), 1),
        aimed=on_wall[:, None] * (closed | lands),
        flat=interpolated(stances.flat.astype(float), stance + (since / (since + until))[:, 0]),
    )
