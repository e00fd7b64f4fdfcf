"""The options of `follow` that say how the keys are performed. They overrule what a .blend has stored."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..solver.errors import ThewError, matching
from ..solver.files.typed_numbers import COUNT, SPEED
from ..solver.mechanics.posing import Array
from ..training.following.shot import ASSIST, FASTEST_HIT, TENSION
from .parsing import FRACTION, SEED, Number

if TYPE_CHECKING:
    import bpy

    from ..addon.follow.casting import Cast, Keys
    from ..addon.follow.wishes import Wishes

SIDES = {"front": (-1, 0, 0), "behind": (1, 0, 0), "left": (0, -1, 0), "right": (0, 1, 0), "above": (0, 0, -1)}
SIDES |= {"below": (0, 0, 1)}


def add_follow_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("physics").add_argument
    by_group = {"type": _for_group, "action": "append", "default": [], "metavar": "[GROUP=]0..1"}
    add("--frames", type=int, nargs=2, metavar=("FIRST", "LAST"), help="default: the action's; a cycle repeats")
    add("--tension", **by_group, help=f"from limp to tight, of all, a part such as arm, or a bone (default: {TENSION})")  # type: ignore[arg-type]
    add("--blend", **by_group, help="from your keys to the simulation (default: 1)")  # type: ignore[arg-type]
    add("--assist", type=FRACTION, metavar="0..1", help=f"how much an outside force may help (default: {ASSIST})")
    add("--limp-at", type=int, metavar="FRAME", help="all muscles and the assist let go")
    add("--protect", action="store_true", help="in a fall, reach for the ground and save the head")
    add("--back-at", type=int, metavar="FRAME", help="blend back to the keys in the second before this frame")
    add("--pin", action="append", default=[], metavar="BONE[=OBJECT]", help="hold a bone to its keys, or to an object")
    add(
        "--hit",
        nargs=4,
        action="append",
        default=[],
        metavar=("BONE", "FRAME", "SPEED", "FROM"),
        help=f"strike a bone, giving the body so many metres a second, from {', '.join(SIDES)}",
    )
    add(
        "--solid",
        nargs="+",
        action="extend",
        default=[],
        metavar="OBJECT",
        help="objects or collections to collide with",
    )
    add("--solve", action="store_true", help="search for muscle activity that needs as little assist as possible")
    add("--seed", type=SEED, default=0, help="of that search")


def with_options(wishes: "Wishes", args: argparse.Namespace, cast: "Cast", keys: "Keys") -> "tuple[Wishes, list[str]]":
    """And warnings of those that do nothing."""
    rows, warnings = np.array(keys.rows), []
    # What is said of all comes first, so that it does not undo what is said of a part.
    wishes = replace(
        wishes,
        tension=wishes.tension + sorted(args.tension, key=lambda each: bool(each[0])),
        blend=wishes.blend + sorted(args.blend, key=lambda each: bool(each[0])),
        assist=wishes.assist if args.assist is None else args.assist,
        protect=1.0 if args.protect else wishes.protect,
        pins=wishes.pins + [_pin(text) for text in args.pin],
        hits=wishes.hits + [_hit(words, cast, keys) for words in args.hit],
    )
    if args.limp_at is not None:
        back = np.inf if args.back_at is None else args.back_at
        wishes.limp = ((rows >= args.limp_at) & (rows <= back)).astype(float)
    if args.back_at is not None:
        share = np.clip((args.back_at - rows) * keys.frame_seconds, 0, 1)
        wishes.whole_blend = share**2 * (3 - 2 * share)
    for option, frame in (("--limp-at", args.limp_at), ("--back-at", args.back_at)):
        if frame is not None and frame > keys.frames[-1]:
            warnings.append(
                f"{option} {frame} is after the last frame, {keys.frames[-1]}; --frames can go on for longer"
            )
    return wishes, warnings


def _for_group(text: str) -> tuple[str, float]:
    group, equals, share = text.rpartition("=")
    if equals and not group.strip():
        raise argparse.ArgumentTypeError(f'expected a group before the "=" of "{text}", as in arm=0.3')
    return group.strip(), FRACTION(share)


def _pin(text: str) -> "tuple[str, bpy.types.Object | None, float]":
    from ..addon.follow.wishes import named_object

    bone, _, name = text.partition("=")
    return bone.strip(), named_object(name.strip()) if name else None, 1.0


def _hit(words: list[str], cast: "Cast", keys: "Keys") -> tuple[str, int, Array]:
    bone, frame, speed, side = words
    try:
        when, size = int(Number(COUNT)(frame)), Number(SPEED, 0, FASTEST_HIT)(speed)
    except argparse.ArgumentTypeError as error:
        raise ThewError(f"--hit takes a bone, a frame, a speed and a side: {error}") from None
    return bone, when, size * cast.facing(keys, when) @ SIDES[matching("side", side, SIDES)]
