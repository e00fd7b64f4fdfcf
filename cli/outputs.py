"""No command writes over a file unless asked, or over one of its own inputs at all."""

import argparse
import os
from pathlib import Path

from ..solver.errors import ThewError
from ..solver.files.atomic import holds_something, is_same


def output_file(text: str) -> Path:
    """The type of an argument that names a file to write. Its command gains `--overwrite`."""
    return Path(text)


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    """Call it once the command has added its own arguments."""
    outputs = [action.dest for action in parser._actions if action.type is output_file]
    inputs = [action.dest for action in parser._actions if action.type is Path]
    parser.set_defaults(output_names=outputs, input_names=inputs)
    if outputs:
        parser.add_argument("--overwrite", action="store_true", help="replace an output that is already there")


def check_outputs(args: argparse.Namespace) -> None:
    outputs, inputs = _paths(args, args.output_names), _paths(args, args.input_names)
    for index, output in enumerate(outputs):
        if any(os.path.realpath(output) == os.path.realpath(other) for other in outputs[:index]):
            raise ThewError(f"{output} is given for two outputs; choose another name for one")
        _require_writable(output)
        if getattr(args, "replace_rig", False) and is_same(output, args.rig):
            continue
        if any(is_same(output, each) for each in inputs):
            raise ThewError(f"{output} is an input of this command; choose another name for the result")
        if not (args.overwrite or getattr(args, "guards_its_output", False)):
            require_free(output)


def require_free(output: Path) -> None:
    if holds_something(output):
        raise ThewError(f"{output} already exists; add --overwrite to replace it, or choose another name")


def _require_writable(output: Path) -> None:
    """Now, rather than after the minutes that it may take to make."""
    folder = next((each for each in output.absolute().parents if os.path.exists(each)), output)
    if not os.path.isdir(folder):
        raise ThewError(f"cannot write {output}: {folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise ThewError(f"cannot write {output}: {folder} is read-only")


def _paths(args: argparse.Namespace, names: list[str]) -> list[Path]:
    values = (getattr(args, name) for name in names)
    return [path for value in values for path in (value if isinstance(value, list) else [value]) if path]
