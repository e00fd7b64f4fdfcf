"""Turning a ThewError into a message in Blender's status bar."""

import functools
import re
from collections.abc import Callable
from typing import Any

import bpy

from ...solver.errors import ThewError

Execute = Callable[[Any, bpy.types.Context], set[str]]


def reports_errors(execute: Execute) -> Execute:
    """Decorate an operator's `execute`, so that a ThewError cancels it with a plain message."""

    # Blender counts a method's arguments, so the wrapper must spell them out.
    @functools.wraps(execute)
    def guarded(self: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        try:
            return execute(self, context)
        except ThewError as error:
            self.report({"ERROR"}, sentence(str(error)))
            return {"CANCELLED"}

    return guarded


def sentence(message: str) -> str:
    """With a capital, and without the command line's flags."""
    return message[:1].upper() + re.sub(r" \(--[\w-]+\)", "", message[1:])
