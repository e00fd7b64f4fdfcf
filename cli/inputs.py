"""A file of one kind where a command needs another is named for what it is, rather than as a damaged one."""

import argparse
import os
from pathlib import Path

from ..solver.errors import ThewError
from ..solver.files.suffixes import KINDS

_NEEDED = {"start_from": "policy", "like": "take"} | {kind: kind for kind in KINDS.values()}  # by argument
_MAKERS = {("rig", "creature"): "rig", ("creature", "policy"): "train", ("policy", "take"): "play"}


def check_inputs(args: argparse.Namespace) -> None:
    for name in args.input_names:
        if name in _NEEDED and isinstance(path := getattr(args, name), Path):
            require_kind(path, _NEEDED[name])


def require_kind(path: Path, needed: str) -> None:
    found = KINDS.get(path.suffix.lower(), needed)
    if found != needed and os.path.isfile(path):
        maker = _MAKERS.get((found, needed))
        advice = f"`thew {maker}` makes one from it" if maker else "see --help for the order of the arguments"
        raise ThewError(f"{path} is named as a {found}, but a {needed} is needed here; {advice}")
