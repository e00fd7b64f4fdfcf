"""The errand server: performs a game set's drills or a herd, and leaves the takes in a folder."""

from pathlib import Path

from ...solver.take import save_take
from ..performing.drill_files import save_drills
from ..performing.drills import perform_drills, policies_of
from ..performing.herd import herd_from
from ..performing.herding import perform_herd
from ..runs.policy import load_policy
from .channel import Channel


def serve_errand(channel: Channel) -> None:
    if not (message := channel.receive(wait=True)):
        return
    policy, folder = Path(message["policy"]), Path(message["folder"])

    def progress(share: float) -> None:
        channel.send("progress", share=share)

    if message.kind == "drills":
        save_drills(perform_drills(policies_of(policy), progress=progress), folder)
    else:
        herd = herd_from(message.arrays, message["orders"])
        for index, take in enumerate(perform_herd(load_policy(policy), herd, progress)):
            save_take(take, folder / f"{index}.npz")
    channel.send("done")
    channel.receive(wait=True)
