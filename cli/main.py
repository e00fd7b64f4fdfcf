"""The entry point: finds the command, runs it, and turns any failure into one plain line."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from importlib import metadata
from typing import NoReturn

from ..solver.errors import ThewError, unknown
from ..training.machine import runtime_advice
from . import commands
from .exiting import leave_process
from .inputs import check_inputs
from .outputs import add_overwrite_option, check_outputs
from .parsing import Parser, UsageError
from .streams import as_text, debugging, only_json, plain_output

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
_ENGINE = ("llvmlite", "matplotlib", "numba", "rich", "safetensors", "scipy", "torch")
_EXTRAS = ("gymnasium", "ray", "tensorboard")
_PIP_NAMES = {name: name for name in _ENGINE + _EXTRAS} | {"PIL": "pillow", "neat": "neat-python"}


def main() -> NoReturn:
    warnings.filterwarnings("ignore", "Glyph .* missing from")  # a picture shows a box for a letter that its font lacks
    if sys.platform == "win32":  # Ctrl-Break, the only interruption that one program can send to another there
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    leave_process(execute(sys.argv[1:]))


def execute(argv: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    try:
        args = _parse(argv)
        check_inputs(args)
        check_outputs(args)
        with plain_output():
            with only_json() if getattr(args, "json", False) else nullcontext():
                status = args.run_command(args)
            sys.stdout.flush()
        return status or 0
    except SystemExit as request:  # --help and --version
        return request.code if isinstance(request.code, int) else 0
    except KeyboardInterrupt:
        return _report("interrupted", INTERRUPTED)
    except BrokenPipeError:  # whoever reads our output has seen enough
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        return FAILED
    except UsageError as error:
        return _report(str(error), MISUSED)
    except Exception as error:
        if debugging():
            sys.excepthook(type(error), error, error.__traceback__)
        return _report(_explain(error), FAILED)


def command_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="thew", description="Any rig, moving under its own muscles.")
    parser.add_argument("--version", action="version", version=f"thew {_version()}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = command_names()
    if argv and not argv[0].startswith("-"):
        argv = [argv[0].casefold(), *argv[1:]]
        if argv[0] not in names:
            raise UsageError(str(unknown("command", argv[0], names)))
        names = [argv[0]]  # a command pays only for its own imports
    for name in names:
        module = importlib.import_module(f"{commands.__name__}.{name}")
        summary = (module.__doc__ or "").strip()
        subparser = subparsers.add_parser(name, help=summary.partition("\n")[0], description=summary)
        module.add_arguments(subparser)
        add_overwrite_option(subparser)
        subparser.set_defaults(run_command=module.run)
    args, others = parser.parse_known_args(subparser.with_units_joined(argv) or ["--help"])
    if others and others[0].startswith("--"):
        raise UsageError(str(unknown("option", others[0].partition("=")[0], subparser._option_string_actions)))
    if others:
        subparser.error(f"unrecognized arguments: {' '.join(others)}")
    return args


def _version() -> str:
    try:
        return metadata.version("thew")
    except metadata.PackageNotFoundError:
        return "(not installed)"


def _explain(error: Exception) -> str:
    if isinstance(error, ThewError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    missing = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    if missing in {"bpy", "bmesh", "mathutils"}:
        return (
            "this command opens Blender files and needs the bpy package, which is not installed; "
            "`pip install bpy` works on Python 3.11 and 3.13"
        )
    if package := _PIP_NAMES.get(missing):
        return f"this command needs the {package} package, which is not installed; try `pip install {package}`"
    if isinstance(error, ImportError) and "cannot open shared object file" in str(error):
        return f"a system library is missing ({error}); README.md lists those that Blender needs"
    return runtime_advice(error) or f"internal error, {type(error).__name__}: {error} (set THEW_DEBUG=1 to see where)"


def _report(message: str, status: int) -> int:
    print("thew:", as_text(" ".join(line.strip() for line in message.splitlines())), file=sys.stderr)
    return status
