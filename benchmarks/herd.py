"""A herd of 30 for 20 s: whether any two touch or step in time, and how much faster it is than one at a time.

    python benchmarks/herd.py [POLICY ...] [--layouts packed loose milling] [--seeds 1] [--gait NAME]

By default with the ready-made policies. One at a time is `thew play` for every sixth member, times six.
"""

import argparse
import time
from itertools import product
from pathlib import Path

import rigs  # noqa: F401 (it puts the tests' helpers on the path)

from support.herds import herd_of, least_gap, most_in_time
from thew.addon.engine.library import SHIPPED
from thew.training.performing.herding import perform_herd
from thew.training.performing.playback import play
from thew.training.runs.policy import load_policy
from thew.training.tasks.task import Order

SECONDS = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    shipped = [SHIPPED / f"{name}.safetensors" for name in ("biped", "quadruped")]
    parser.add_argument("policies", type=Path, nargs="*", default=shipped)
    parser.add_argument("--layouts", nargs="+", default=["packed", "loose", "milling"])
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--gait", default="")
    args = parser.parse_args()
    print("| Policy | Layout | Seed | Falls | Least gap | Most in time | CPU s | One at a time |")
    for path in args.policies:
        policy = load_policy(path)
        play(policy, 0.1)
        began = time.process_time()
        for seed in range(5):
            play(policy, SECONDS, seed, Order(gait=args.gait or None))
        singly = 6 * (time.process_time() - began)
        for layout, seed in product(args.layouts, range(args.seeds)):
            herd, began = herd_of(policy.creature, 6, 5, SECONDS, layout, args.gait, seed), time.process_time()
            takes = perform_herd(policy, herd)
            seconds, falls = time.process_time() - began, sum(take.fall is not None for take in takes)
            figures = f"{least_gap(herd, takes):.2f} H | {most_in_time(takes):.0%} | {seconds:.1f}"
            print(
                f"| {path.stem} | {layout} | {seed} | {falls} | {figures} | {singly / seconds:.1f} times |", flush=True
            )


if __name__ == "__main__":
    main()
