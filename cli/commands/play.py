"""Play a trained policy and keep the result as a take."""

import argparse
import sys
from pathlib import Path

from ...solver.errors import ThewError
from ..training_options import number, seed_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", type=Path, metavar="RUN", help="a run folder or a policy file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="take.npz")
    parser.add_argument("--seconds", type=number(0.01), default=10.0, metavar="S", help="default 10")
    parser.add_argument("--seed", type=seed_number, default=0, metavar="S", help="another seed gives another take")
    orders = parser.add_argument_group("orders, for a policy that learned to steer")
    orders.add_argument("--speed", type=number(-1000, most=1000), metavar="M/S", help="0 stands still")
    orders.add_argument("--gait", metavar="NAME", help="walk, run, trot, pace, bound, gallop, wave or tripod")
    orders.add_argument(
        "--heading", type=number(-360, most=360), metavar="DEGREES", help="turn to the left by this much"
    )
    parser.add_argument("--gif", type=Path, metavar="FILE", help="also draw it as an animated GIF")
    parser.add_argument("--filmstrip", type=Path, metavar="FILE", help="also draw it as a PNG of poses and footfalls")


def run(args: argparse.Namespace) -> None:
    from ...solver.take import save_take
    from ...training.playback import play
    from ...training.policy import load_policy
    from ...training.tasks.environment import Order

    if args.output.suffix.casefold() != ".npz":
        raise ThewError(f"a take is an .npz file, so it cannot be written to {args.output}")
    given = {name: getattr(args, name) for name in ("speed", "gait", "heading") if getattr(args, name) is not None}
    performance = play(load_policy(args.policy), args.seconds, args.seed, Order(**given) if given else None)
    save_take(performance.take, args.output)
    if performance.fall:
        print(f"It fell at {performance.fall[0]:.1f} s ({performance.fall[1]}). Train it for longer.", file=sys.stderr)
    if args.gif:
        from ...training.pictures.gif import write_gif

        write_gif(performance.take, args.gif)
    if args.filmstrip:
        from ...training.pictures.filmstrip import write_filmstrip

        write_filmstrip(performance.take, args.filmstrip)
