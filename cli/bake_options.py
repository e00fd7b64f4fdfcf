"""The options of every command that bakes."""

import argparse

from ..addon.bake.options import KEYS, MUSCLES, ONTO, ROOT_MOTIONS, BakeOptions
from ..solver.files.typed_numbers import FRAME_RATE, PERCENT, SECONDS
from .parsing import Number


def add_bake_arguments(parser: argparse.ArgumentParser) -> None:
    """`bake_options` reads all but --fps, which is an argument of `bake_file`."""
    add = parser.add_argument_group("baking").add_argument
    add("--onto", choices=ONTO, default="controls", help="which bones get keys on a rig with constraints")
    add("--root-motion", choices=ROOT_MOTIONS, default="bone", help="what carries the travel (default: bone)")
    add("--loop", action="store_true", help="cut out whole strides and close them seamlessly")
    add("--strides", type=int, metavar="N", help="how many strides the loop holds (default: as few as close well)")
    add("--keys", choices=KEYS, default="all", help="on every frame, or on each limb's poses, as an animator sets them")
    add("--twos", action="store_true", help="hold each pose for two frames")
    add(
        "--tolerance",
        type=Number(PERCENT),
        default=0.0,
        metavar="PERCENT",
        help="remove keys, to within this much of the height (default: 0, or 1 for poses)",
    )
    add("--name", default="", help="of the new action (default: the take's task)")
    add("--start-frame", type=int, metavar="FRAME", help="default: the scene's first")
    add("--fps", type=Number(FRAME_RATE, 1, 1000), help="set the written file's frame rate (default: the scene's own)")
    add(
        "--range",
        type=Number(SECONDS),
        nargs=2,
        default=(0.0, None),
        metavar=("FROM", "TO"),
        help="seconds of the take",
    )
    add("--bones", nargs="+", metavar="BONE", help="key only these bones")
    add("--nla", type=int, nargs="?", const=8, metavar="FRAMES", help="add an NLA strip that blends in and out")
    add("--layer", action="store_true", help="add an NLA strip that holds only the difference from the rig's own keys")
    add(
        "--muscles",
        choices=MUSCLES,
        default="none",
        help="also key activations, and show them as meshes or in the skin",
    )
    add("--no-markers", action="store_true", help="leave out the markers on footfalls")
    add("--no-ground", action="store_true", help="do not add the take's hills or wall as a mesh")


def bake_options(args: argparse.Namespace) -> BakeOptions:
    """Checked, so that a command can refuse them before its long work."""
    options = BakeOptions(
        name=args.name,
        onto=args.onto,
        root_motion=args.root_motion,
        start_frame=args.start_frame,
        begin=args.range[0],
        end=args.range[1],
        bones=tuple(args.bones) if args.bones else None,
        loop=args.loop or args.strides is not None,
        strides=args.strides,
        tolerance=args.tolerance / 100,
        ground=not args.no_ground,
        markers=not args.no_markers,
        nla_strip=args.nla is not None,
        blend_frames=args.nla or 0,
        muscles=args.muscles,
        layer=args.layer,
        keys=args.keys,
        twos=args.twos,
    )
    options.check()
    options.check_fit(args.output.suffix.lower())
    return options
