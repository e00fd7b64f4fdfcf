"""What a take of followed keys holds beyond its motion: its frames, the outside help, and the bones that ride."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from .errors import ThewError
from .files.schema import from_data, parse_json
from .mechanics.posing import Array

PREFIX = "followed."
_ARRAYS = ("wrenches", "sizes", "riding")


@dataclass(frozen=True)
class Account:
    """In words and figures."""

    action: str  # its name; empty if it followed all that the rig plays
    first_frame: int
    frame_seconds: float
    departure: float = 0.0  # the mean distance of the body from its keys, in heights
    pins: tuple[str, ...] = ()  # the bones that were pinned
    falls: tuple[tuple[int, int], ...] = ()  # the first and last frames of each time that nothing holds it up
    notes: tuple[str, ...] = ()
    impossible: tuple[str, ...] = ()  # which frames no body could do, and why


@dataclass(frozen=True)
class Followed:
    account: Account
    # (frames of the take, 1 + pins, 2, 3): the net force and torque of the Assist, and then of each pin.
    # Forces are in body weights, and torques in body weights at one leg length.
    wrenches: Array
    sizes: Array  # (frames of the take, 1 + pins): of force and torque together, summed over the bodies that get them
    riding: Array  # (frames of the scene, bound bones, 3, 4): each one's keyed move on its body. Or of no frames

    @property
    def assist(self) -> Array:
        return self.sizes[:, 0]

    @property
    def figures(self) -> dict[str, float]:
        assist = self.assist
        return {
            "departure": self.account.departure,
            "assist_mean": float(assist.mean()),
            "assist_peak": float(assist.max()),
        }

    def lines(self, departure: bool = True) -> list[str]:
        assist, pulls = self.assist, self.sizes[:, 1:].T
        return [
            *[f"Departs from the keys by {self.account.departure:.1%} of height on average"] * departure,
            f"Assist: {assist.mean():.1%} of body weight on average, {assist.max():.0%} at its peak",
            *(
                f'Pin on "{bone}": {pull.mean():.1%} of body weight on average, {pull.max():.0%} at its peak'
                for bone, pull in zip(self.account.pins, pulls, strict=True)
            ),
            *self.account.notes,
        ]

    def arrays(self) -> dict[str, Array]:
        account = np.frombuffer(json.dumps(asdict(self.account)).encode(), np.uint8)
        return {f"{PREFIX}account": account} | {PREFIX + name: getattr(self, name) for name in _ARRAYS}

    def check(self, frames: int, bones: int) -> None:
        account = self.account
        if not (
            self.wrenches.shape == (frames, 1 + len(account.pins), 2, 3)
            and self.sizes.shape == self.wrenches.shape[:2]
            and (self.riding.shape == (0, 0, 3, 4) or (self.riding.shape[1:] == (bones, 3, 4) and len(self.riding) > 1))
            and all(
                each.dtype.kind == "f" and np.isfinite(each).all() for each in (self.wrenches, self.sizes, self.riding)
            )
            and account.frame_seconds > 0
        ):
            raise ThewError("the take's record of the keys that it followed is damaged")


def followed_from(arrays: Mapping[str, Array]) -> Followed | None:
    if f"{PREFIX}account" not in arrays:
        return None
    account = from_data(Account, parse_json(arrays[f"{PREFIX}account"].tobytes().decode(errors="replace")), "followed")
    return Followed(account, *(arrays.get(PREFIX + name, np.zeros(0)) for name in _ARRAYS))
