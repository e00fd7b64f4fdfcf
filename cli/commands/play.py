"""Play a trained policy and keep the result as a take."""

import argparse
import sys
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.typed_numbers import DEGREES, METRES, SECONDS, SPEED
from ...training.performing.shot import GAITS
from ..outputs import output_file
from ..parsing import SEED, Number, word
from ..policy_options import add_policy_arguments, chosen_policy
from ..progress import progress_line
from ..streams import warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_policy_arguments(parser)
    parser.add_argument("-o", "--output", type=output_file, required=True, metavar="take.npz")
    parser.add_argument(
        "--seconds", type=Number(SECONDS, 0.01), metavar="S", help="default 10, or the whole of a one-off move"
    )
    parser.add_argument("--seed", type=SEED, metavar="S", help="another seed gives another take")
    orders = parser.add_argument_group("orders, for a policy that learned to steer")
    orders.add_argument("--speed", type=Number(SPEED, -1000, 1000), metavar="M/S", help="0 stands still")
    orders.add_argument("--gait", type=word, metavar="NAME", help=", ".join(GAITS[1:]))
    orders.add_argument(
        "--heading", type=Number(DEGREES, -360, 360), metavar="DEGREES", help="turn to the left by this much"
    )
    jumps = parser.add_argument_group("orders, for a policy that learned to jump")
    jumps.add_argument("--height", type=Number(METRES, 0), metavar="METRES", help="by which its centre of mass rises")
    jumps.add_argument("--distance", type=Number(METRES, 0), metavar="METRES", help="that it covers")
    parser.add_argument(
        "--clip", metavar="NAME", help="for a policy that imitates: any of its creature's clips, or gait:walk"
    )
    parser.add_argument(
        "--like",
        type=Path,
        metavar="TAKE",
        help="use the length, seed and directions of a take that was recorded in Blender",
    )
    parser.add_argument(
        "--gif", type=output_file, metavar="FILE", help="also draw it as an animated .gif, .png or .webp"
    )
    parser.add_argument(
        "--filmstrip", type=output_file, metavar="FILE", help="also draw it as a PNG of poses and footfalls"
    )


def run(args: argparse.Namespace) -> None:
    from ...solver.take import load_take, save_take
    from ...training.performing.beats.search import Search
    from ...training.performing.performer import perform
    from ...training.performing.playback import Performance, play
    from ...training.performing.shot import shot_from
    from ...training.runs.repertoire import Repertoire, load_moves
    from ...training.tasks.task import Order

    if args.output.suffix.casefold() != ".npz":
        raise ThewError(f"a take is an .npz file, so it cannot be written to {args.output}")
    orders = "speed", "gait", "heading", "height", "distance", "clip"
    given = {name: getattr(args, name) for name in orders if getattr(args, name) is not None}
    if args.like is None:
        with progress_line("Playing") as progress:
            order = Order(**given) if given else None
            performance = play(chosen_policy(args), args.seconds, args.seed or 0, order, progress)
    elif given or args.seconds or args.seed is not None:
        raise ThewError("--like takes the length, the seed and the orders from its take, so leave those out")
    else:
        directions = load_take(args.like).replay
        try:
            shot = shot_from(directions)
        except ThewError as error:
            raise ThewError(f"{args.like}: {error}") from None
        with progress_line("Playing") as progress:
            if shot.script:
                played = Search(Repertoire(chosen_policy(args), load_moves(args.policy)), shot).run(progress)
                performance = Performance(played.take, played.take.fall, tuple(played.faults))
            else:
                performance = perform(chosen_policy(args), shot, progress)
    save_take(performance.take, args.output)
    for sentence in performance.unlearned:
        warn(sentence)
    if performance.fall:
        advice = "Ask for what it has learned." if performance.unlearned else "Train it for longer."
        advice = "Ease the directions, or train it for longer." if args.like else advice
        print(f"It fell at {performance.fall[0]:.1f} s ({performance.fall[1]}). {advice}", file=sys.stderr)
    if args.gif:
        from ...training.pictures.gif import KINDS, MOST_SECONDS, write_gif

        with progress_line("Drawing") as progress:
            write_gif(performance.take, args.gif, progress)
        if args.gif.suffix.lower() not in KINDS:
            warn(f"{args.gif} is a GIF whatever its name; --gif writes {', '.join(KINDS)}")
        if performance.take.time[-1] > MOST_SECONDS + 1:
            warn(f"{args.gif} shows only the first {MOST_SECONDS} s")
    if args.filmstrip:
        from ...training.pictures import filmstrip

        filmstrip.write_filmstrip(performance.take, args.filmstrip)
        if args.filmstrip.suffix[1:].lower() not in filmstrip.KINDS:
            warn(f"{args.filmstrip} is a PNG whatever its name; --filmstrip writes .{', .'.join(filmstrip.KINDS)}")
