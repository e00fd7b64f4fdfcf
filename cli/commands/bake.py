"""Bake a take onto the rig it was made from, as keyframes that play without Thew."""

import argparse
import json
import sys
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from ...solver.files.atomic import backed_up, is_same
from ...solver.take import load_take
from ..bake_options import add_bake_arguments, bake_options
from ..outputs import output_file
from ..streams import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rig", type=Path, metavar="RIG", help="a .blend, .glb, .gltf, .fbx or .bvh file")
    add("take", type=Path, metavar="TAKE", help="a take.npz from `thew play`")
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend, .glb or .fbx to write")
    add("--armature", metavar="NAME", help="which armature, if the file has several")
    add("--replace-rig", action="store_true", help="allow the output to be the rig's own file, and keep a backup")
    add("--json", action="store_true", help="print the report as JSON")
    add_bake_arguments(parser)


def run(args: argparse.Namespace) -> None:
    options = bake_options(args)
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
