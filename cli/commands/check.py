"""Say whether a creature can work, before any training."""

import argparse
import json
from dataclasses import asdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "creature", metavar="CREATURE", help="a creature.json, or a .blend to check against its meshes too"
    )
    parser.add_argument("--json", action="store_true", help="print only JSON")


def run(args: argparse.Namespace) -> int:
    from ...solver.check import check_creature, summary
    from ...solver.clips.demands import check_clips
    from ...solver.creature_file import load_creature
    from ...solver.errors import ThewError

    if args.creature.lower().endswith(".blend"):
        from ...addon.anatomy.build import build_creature
        from ...addon.anatomy.findings import plan_findings
        from .rig import rig_and_plan

        rig, plan = rig_and_plan(args.creature)
        creature = build_creature(rig, plan)
        findings = check_creature(creature) + plan_findings(rig, plan)
    else:
        creature = load_creature(args.creature)
        findings = check_creature(creature) + check_clips(creature)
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
            "clips": {clip.name: clip.notes for clip in creature.clips},
        }
        print(json.dumps(report, indent=2))
    else:
        print(summary(creature, findings))
    if errors:
        more = f" That is the first of {len(errors)} errors." if len(errors) > 1 else ""
        raise ThewError(f"{args.creature} cannot work as it is. {errors[0].message}{more}")
    return 0
