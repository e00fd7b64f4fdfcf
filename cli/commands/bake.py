"""Bake a take onto the rig it was made from, as keyframes that play without Thew."""

import argparse
import json
import sys
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from ...addon.bake.options import MUSCLES, ONTO, ROOT_MOTIONS, BakeOptions
from ...solver.files.atomic import backed_up, is_same
from ...solver.files.typed_numbers import FRAME_RATE, PERCENT, SECONDS
from ...solver.take import load_take
from ..outputs import output_file
from ..parsing import Number
from ..streams import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rig", type=Path, metavar="RIG", help="a .blend, .glb, .gltf, .fbx or .bvh file")
    add("take", type=Path, metavar="TAKE", help="a take.npz from `thew play`")
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend, .glb or .fbx to write")
    add("--onto", choices=ONTO, default="controls", help="which bones get keys on a rig with constraints")
    add("--root-motion", choices=ROOT_MOTIONS, default="bone", help="what carries the travel (default: bone)")
    add("--loop", action="store_true", help="cut out whole strides and close them seamlessly")
    add("--strides", type=int, metavar="N", help="how many strides the loop holds (default: as few as close well)")
    add(
        "--tolerance",
        type=Number(PERCENT),
        default=0.0,
        metavar="PERCENT",
        help="remove keys, to within this much of the height",
    )
    add("--name", default="", help="of the new action (default: the take's task)")
    add("--start-frame", type=int, metavar="FRAME", help="default: the scene's first")
    add("--fps", type=Number(FRAME_RATE), help="set the written file's frame rate (default: the scene's own)")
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
    add(
        "--muscles",
        choices=MUSCLES,
        default="none",
        help="also key activations, and show them as meshes or in the skin",
    )
    add("--no-markers", action="store_true", help="leave out the markers on footfalls")
    add("--no-ground", action="store_true", help="do not add the take's hills or wall as a mesh")
    add("--armature", metavar="NAME", help="which armature, if the file has several")
    add("--replace-rig", action="store_true", help="allow the output to be the rig's own file, and keep a backup")
    add("--json", action="store_true", help="print the report as JSON")


def run(args: argparse.Namespace) -> None:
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
    )
    options.check()
    take = load_take(args.take)
    from ...addon.bake.saving import bake_file

    progress = _show_progress if sys.stderr.isatty() else None
    try:
        with backed_up(args.output) if is_same(args.output, args.rig) else nullcontext() as backup:
            report = bake_file(
                args.rig,
                take,
                args.output,
                options,
                progress,
                armature=args.armature,
                fps=args.fps,
                replace_rig=args.replace_rig,
            )
    finally:
        if progress:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
    if backup:
        report = replace(report, notes=(*report.notes, f"The rig as it was is kept as {backup}"))
    print(json.dumps(asdict(report)) if args.json else "\n".join([*report.lines(), f"Wrote {args.output}"]))
    for warning in report.warnings:
        warn(warning)


def _show_progress(share: float) -> None:
    print(f"\rBaking {share:4.0%}", end="", file=sys.stderr, flush=True)
