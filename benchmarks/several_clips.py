"""One policy, trained once on two clips and a generated walk, follows each of them and then a clip that it never saw.

python benchmarks/several_clips.py RIG HEIGHT CLIP CLIP UNSEEN [--folder DIR]

The training resumes. The takes stay in the folder: bake them, and look.
"""

import argparse
from pathlib import Path

from skills import HERE, thew

from thew.training.evaluation.scoring import evaluate
from thew.training.runs.policy import load_policy
from thew.training.runs.run import Run
from thew.training.tasks.task import Order


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rig")
    parser.add_argument("height")
    parser.add_argument("clips", nargs=3)
    parser.add_argument("--folder", type=Path, default=HERE.parent / "out" / "several-clips")
    args = parser.parse_args()
    creature, run, learned = args.folder / "creature.json", args.folder / "run", [*args.clips[:2], "gait:walk"]
    if not creature.exists():
        thew("rig", args.rig, "--height", args.height, "-o", creature, *(f"--clip={name}" for name in args.clips))
    thew("train", creature, "-o", run, "--resume", "--threads", 1, *(f"--clip={name}" for name in learned))
    print(f"{Run(run).metrics()[-1]['samples'] / 1e6:.1f}M samples\n\n| Follows | Falls | Bone error |\n|---|---|---|")
    for name in (*learned, args.clips[2]):
        result = evaluate(load_policy(run), seconds=10, order=Order(clip=name))
        print(f"| {name} | {result.fall_rate:.0%} | {result.figures['bone_error_share']:.0%} |", flush=True)
        thew("play", run, "--clip", name, "-o", args.folder / f"{name.replace(':', '-')}.npz", "--overwrite")


if __name__ == "__main__":
    main()
