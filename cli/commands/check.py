"""Say whether a creature can work, before any training."""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...solver.files.suffixes import RIG_SUFFIXES
from ...solver.files.typed_numbers import METRES
from ..inputs import require_kind
from ..parsing import Number
from ..streams import warn

if TYPE_CHECKING:
    from ...solver.body.check import Finding
    from ...solver.body.creature import Creature


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "creature", metavar="CREATURE", help="a creature.json, or a rig to check against its meshes too"
    )
    parser.add_argument("--height", type=Number(METRES), metavar="METRES", help="a rig's real height")
    parser.add_argument("--armature", metavar="NAME", help="which of a rig's armatures")
    parser.add_argument("--task", metavar="NAME", help="also say what would keep it from learning this")
    parser.add_argument("--json", action="store_true", help="print only JSON")


def run(args: argparse.Namespace) -> int:
    from ...solver.body.check import summary
    from ...solver.body.creature_file import load_creature
    from ...solver.body.doubts import doubts
    from ...solver.errors import ThewError

    if args.creature.lower().endswith(RIG_SUFFIXES):
        from ...addon.anatomy.build import build_creature
        from ...addon.anatomy.findings import plan_findings
        from .rig import rig_and_plan

        rig, plan = rig_and_plan(args.creature, args.height, args.armature)
        creature = build_creature(rig, plan)
        findings = _findings(creature, args.task) + plan_findings(rig, plan)
    else:
        require_kind(Path(args.creature), "creature")
        if args.height is not None or args.armature is not None:
            warn("--height and --armature are ignored for a creature; give them with its rig")
        creature = load_creature(args.creature)
        findings = _findings(creature, args.task)
    findings += doubts(creature)
    errors = [finding for finding in findings if finding.severity == "error"]
    if args.json:
        report = {
            "ok": not errors,
            "problems": [finding.message for finding in findings],
            "mass_kg": creature.mass,
            "height_m": creature.height,
            "bodies": len(creature.bodies),
            "joint_dofs": len(creature.axes),
            "muscles": len(creature.muscles),
            "legs": len(creature.legs),
            "findings": [asdict(finding) for finding in findings],
            "notes": creature.notes,
            "least_sure": creature.least_sure,
            "clips": {clip.name: clip.notes for clip in creature.clips},
        }
        print(json.dumps(report, indent=2))
    else:
        print(summary(creature, findings))
    if errors:
        more = f" That is the first of {len(errors)} errors." if len(errors) > 1 else ""
        raise ThewError(f"{args.creature} cannot work as it is. {errors[0].message}{more}")
    return 0


def _findings(creature: "Creature", task_name: str | None) -> "list[Finding]":
    """Of the body, of each of its clips, and of the task."""
    from ...solver.body.check import check_creature
    from ...solver.motion.findings import check_clips

    if task_name is None and not creature.clips:
        return check_creature(creature)

    from ...training.tasks.catalogue import learnable, orders_of, settings_of, suited
    from ...training.tasks.fitting import objections
    from ...training.tasks.task_file import find_task

    task = learnable(
        suited(find_task("imitate" if task_name is None else task_name), creature), False, len(creature.legs)
    )
    found = check_creature(creature, orders_of(task).needs_legs) + check_clips(creature)
    if any(finding.severity == "error" for finding in found):
        return found
    for clip in creature.clips:
        strains = objections(creature, replace(find_task("imitate"), clip=clip.name))
        found += [replace(each, message=f"{clip.name}: {each.message}") for each in strains]
    is_covered = "clip" in settings_of(task) and creature.clips and not (task.clip or task.clips)
    return found if is_covered else found + objections(creature, task)
