"""A command line as people type it: numbers with units, and Thew's own words in any letter case."""

import argparse
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from ..solver.errors import ThewError, matching
from ..solver.files.typed_numbers import COUNT, RATIO, Quantity, read_number
from .streams import warn


class UsageError(ThewError):
    """The command line itself is wrong."""


@dataclass(frozen=True)
class Number:
    """An argument type. Without bounds, it leaves the checking to the command."""

    quantity: Quantity = RATIO
    least: float = -math.inf
    most: float = math.inf

    def __call__(self, text: str) -> float:
        try:
            value = read_number(text, self.quantity)
        except ThewError as error:
            raise argparse.ArgumentTypeError(str(error)) from None
        whole, bounded = self.quantity is COUNT, self.least > -math.inf
        if (whole and not value.is_integer()) or (
            bounded and not (math.isfinite(value) and self.least <= value <= self.most)
        ):
            raise argparse.ArgumentTypeError(f'expected {self._wanted()}, not "{text}"')
        if whole and re.fullmatch(r"[1-9]\d{0,2}\.000", text):
            warn(f"{text} is read as {value:.0f}, since its point is a decimal one; for thousands, write {value:.0f}k")
        return int(value) if whole else value

    def _wanted(self) -> str:
        kind = "a whole number" if self.quantity is COUNT else "a number"
        if self.most < math.inf:
            return f"{kind} from {self.least:g} to {self.most:g}" + " (0% to 100%)" * (self == FRACTION)
        return kind + f" of at least {self.least:g}" * (self.least > -math.inf)


FRACTION = Number(RATIO, 0, 1)
SEED = Number(COUNT, 0, 2**31)


def word(text: str) -> str:
    """An argument type, for one of Thew's own names."""
    return text.strip().casefold()


def _is_inches(before: str, text: str) -> bool:
    return before.endswith("ft") and bool(re.fullmatch(r"\d+(in)?", text))


class _StoreOnce(argparse._StoreAction):
    given = False

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if self.given and getattr(namespace, self.dest) != values:
            warn(f"{option_string} is given more than once, and only the last counts")
        self.given = True
        super().__call__(parser, namespace, values, option_string)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._negative_number_matcher = re.compile(r"-[.,]?\d")  # or -30deg would be taken for an option
        self.register("action", None, _StoreOnce)
        self.register("type", float, Number())
        self.register("type", int, Number(COUNT))

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def with_units_joined(self, words: Sequence[str]) -> list[str]:
        """`--height 6 ft` reaches us as two words."""
        joined, kind = list[str](), None
        for each in words:
            if isinstance(kind, Number) and (
                kind.quantity.size(each.casefold()) if joined[-1][-1].isdigit() else _is_inches(joined[-1], each)
            ):
                joined[-1] += each
                continue
            if each.startswith("--"):
                kind = getattr(self._option_string_actions.get(each.partition("=")[0]), "type", None)
            elif not re.match(r"[-+.,]*\d", each):
                kind = None
            joined.append(each)
        return joined

    def _get_value(self, action: argparse.Action, arg_string: str) -> Any:
        value = super()._get_value(action, arg_string)
        if not (action.option_strings and action.choices and isinstance(value, str)):
            return value
        try:
            return matching(action.dest.replace("_", " "), value, action.choices)
        except ThewError as error:
            raise UsageError(str(error)) from None
