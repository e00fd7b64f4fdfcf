"""Make a rig's muscles show in its skin, and work them out for actions that you keyed."""

import argparse
from dataclasses import replace
from pathlib import Path

from ...addon.skin.looks import COLOURS, MOST_AMOUNT, MOST_SHAPES
from ...solver.errors import ThewError
from ...solver.files.typed_numbers import COUNT, METRES, RATIO
from ..outputs import output_file
from ..parsing import Number
from ..progress import progress_line
from ..streams import warn
from .rig import rig_and_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, factor = parser.add_argument, Number(RATIO, 0, MOST_AMOUNT)
    add("rig", type=Path, metavar="RIG", help="a .blend, .glb, .gltf or .fbx")
    add("-o", "--output", type=output_file, required=True, metavar="FILE", help="the .blend, .glb or .fbx to write")
    add("--action", action="append", default=[], metavar="NAME", help="an action to move the skin in; may be repeated")
    add("--amount", type=factor, metavar="TIMES", help="how far the muscles bulge (default: 1, or as set in the rig)")
    add("--jiggle", type=factor, metavar="TIMES", help="how far loose flesh swings (likewise)")
    add("--shapes", type=Number(COUNT, 1, MOST_SHAPES), metavar="N", help="the most shape keys to add (default: 32)")
    add("--colours", choices=COLOURS, help="add activation and strain as a colour attribute, or show it as well")
    add("--height", type=Number(METRES), metavar="METRES", help="its real height (default: as in the file)")
    add("--armature", metavar="NAME", help="which one (default: the one that moves the most skin)")


def run(args: argparse.Namespace) -> None:
    from ...addon.anatomy.build import build_creature
    from ...addon.bake.game_scene import apply_mirrors
    from ...addon.bake.installing import Changes
    from ...addon.bake.saving import check_output
    from ...addon.bake.steps import finish
    from ...addon.rig.opening import enter_object_mode, find_armature, require_unharmed
    from ...addon.settings.declaring import settings_declared
    from ...addon.settings.skin import store_looks, stored_looks
    from ...addon.skin.fleshing import add_shapes, musculature_of
    from ...addon.skin.keyed import add_keys, work_out
    from ...addon.skin.saving import save_skinned

    check_output(args.rig, args.output)
    suffix, names = args.output.suffix.lower(), list(dict.fromkeys(args.action))
    if suffix != ".blend" and len(names) != 1:
        raise ThewError(f"a {suffix} file gets one clip, so give one --action")
    with settings_declared(), progress_line() as progress, Changes() as changes:
        rig, plan = rig_and_plan(args.rig, args.height, args.armature, progress)
        require_unharmed(args.rig, args.output)
        armature = find_armature(args.armature)
        enter_object_mode()
        lost, looks = [] if suffix == ".blend" else apply_mirrors(armature), stored_looks(armature)
        given = {name: value for name in ("amount", "jiggle") if (value := getattr(args, name)) is not None}
        looks = replace(looks, most_shapes=args.shapes or looks.most_shapes, colours=args.colours or looks.colours)
        store_looks(armature, replace(looks, whole=replace(looks.whole, **given)))
        muscles = musculature_of(armature, build_creature(rig, plan))
        efforts = [
            finish(work_out(armature, muscles, name), lambda share: progress(share, "Working")) for name in names
        ]
        count, faults = add_shapes(changes, armature, muscles)
        changes.pop_all()
        for effort in efforts:
            add_keys(effort)
        lines = [f"The skin has {count} muscle shapes", *(effort.summary for effort in efforts)]
        lost += save_skinned(armature, efforts[0].playable if efforts else None, args.rig, args.output)
    print(*lines, f"Wrote {args.output}", sep="\n")
    for fault in faults + [f"A {suffix} file cannot hold {', '.join(lost)}"] * bool(lost):
        warn(fault)
