"""Say whether a creature can work, before any training."""

import argparse
import json
from dataclasses import asdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("creature", metavar="CREATURE", help="a creature.json")
    parser.add_argument("--json", action="store_true", help="print only JSON")


def run(args: argparse.Namespace) -> int:
    from ...solver.check import check_creature, summary
    from ...solver.creature_file import load_creature
    from ...solver.errors import ThewError

    creature = load_creature(args.creature)
    findings = check_creature(creature)
    errors = [finding for finding in findings if finding.severity == "error"]
    if args.json:
        report = {
            "ok": not errors,
            "problems": [finding.message for finding in errors],
            "mass_kg": creature.mass,
            "height_m": creature.height,
            "bodies": len(creature.bodies),
            "joint_dofs": len(creature.axes),
            "muscles": len(creature.muscles),
            "legs": len(creature.legs),
            "findings": [asdict(finding) for finding in findings],
            "notes": creature.notes,
        }
        print(json.dumps(report, indent=2))
    else:
        print(summary(creature, findings))
    if errors:
        more = f" ({len(errors) - 1} more like it are listed.)" if len(errors) > 1 else ""
        raise ThewError(f"{args.creature} cannot work as it is. {errors[0].message}{more}")
    return 0
