"""Numbers as people type them: 0,6 and 4,000,000 and 4M and 60cm and 5'10". docs/commands.md lists the forms."""

import math
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from ..errors import ThewError


@dataclass(frozen=True, eq=False)
class Quantity:
    example: str
    units: dict[str, float]  # spellings, apart by spaces, and their size in the unit that a bare number has

    def size(self, unit: str) -> float | None:
        return next((size for spellings, size in self.units.items() if unit in spellings.split()), None)


def _time(unit: float) -> dict[str, float]:
    seconds = {
        "ms": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
    }
    return {spellings: size / unit for spellings, size in seconds.items()}


COUNT = Quantity("2500, 4M or 4,000,000", {"k thousand": 1e3, "m mio million": 1e6, "b g billion": 1e9})
RATIO = Quantity("0.6 or 60%", {"% percent": 0.01, "x \u00d7": 1})
PERCENT = Quantity("0.5 or 0.5%", {"% percent": 1})
SECONDS, MINUTES = Quantity("10, 10s or 2min", _time(1)), Quantity("10, 90s or 1h30", _time(60))
DEGREES = Quantity("30, 30deg or 0.5rad", {"\u00b0 deg degree degrees": 1, "rad radian radians": math.degrees(1)})
FRAME_RATE = Quantity("24 or 29.97fps", {"fps hz": 1})
SPEED = Quantity(
    "1.4, 5km/h or 3mph", {"m/s": 1, "cm/s": 0.01, "km/h kmh kph": 1 / 3.6, "mph": 0.44704, "ft/s": 0.3048}
)
METRES = Quantity(
    "0.6, 60cm or 6ft",
    {"mm": 0.001, "cm": 0.01, "m metre metres meter meters": 1, "km": 1000}
    | {'" in inch inches': 0.0254, "' ft foot feet": 0.3048, "yd": 0.9144},
)
KILOGRAMS = Quantity(
    "70, 500g or 150lb",
    {"mg": 1e-6, "g gram grams": 0.001, "kg kilo kilos kilogram kilograms": 1, "t tonne tonnes": 1000}
    | {"oz": 0.028349523125, "lb lbs pound pounds": 0.45359237},
)

_LONGEST = 60  # characters
_LOOKALIKES = str.maketrans("\u2212\u2013\u2019\u2032\u201d\u2033\u00ba", "--''\"\"\u00b0")
_TERM = r"([.,]?\d(?:[\d.,_]|[ '](?=\d{3}(?!\d)))*(?:e[-+]?\d{1,3})?) ?([^\d\s.,+-]*) ?"
_NEXT_UNIT = {"'": "in", "ft": "in", "h": "min", "min": "s"}  # as in 5'10 and 1h30


def read_number(text: str, quantity: Quantity = RATIO) -> float:
    """In the quantity's own unit. Whatever Python reads as a number means what it does there."""
    with suppress(ValueError):
        return float(text)
    plain = " ".join(unicodedata.normalize("NFKC", text.translate(_LOOKALIKES)).casefold().split()).replace("''", '"')
    sign, rest = -1 if plain.startswith("-") else 1, re.sub("^[-+]", "", plain)
    terms: list[tuple[str, str]] = re.findall(_TERM, rest[:_LONGEST])
    refusal = f'cannot read "{text[:_LONGEST]}" as a number such as {quantity.example}'
    if not terms or re.sub(_TERM, "", rest[:_LONGEST]) or len(rest) > _LONGEST:
        raise ThewError(refusal)
    total, last_unit, last_size = Decimal(0), "", math.inf
    for digits, unit in terms:
        if last_unit and not unit:
            in_metres = quantity is METRES and last_unit == "m" and len(digits) == 2  # 1m80
            unit = "cm" if in_metres else _NEXT_UNIT.get(last_unit, "")
        size = quantity.size(unit) if unit else 1
        if size is None:
            raise ThewError(f'{refusal}: "{unit}" is not one of its units')
        number = _plain_digits(digits, text, must_be_whole=quantity is COUNT and not unit)
        if number is None or size >= last_size or (len(terms) > 1 and not unit):
            raise ThewError(refusal)
        total, last_unit, last_size = total + number * Decimal(str(size)), unit, size  # exact, so 4.1M is whole
    return sign * float(total)


def _plain_digits(digits: str, typed: str, must_be_whole: bool) -> Decimal | None:
    """Either of the point and the comma may be the decimal mark, and the other then groups thousands."""
    digits, _, power = digits.replace("_", "").partition("e")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits) and not must_be_whole:
        large, small = digits.replace(",", ""), digits.replace(",", ".")
        raise ThewError(
            f'"{typed}" is ambiguous, as a comma marks thousands in some countries and decimals in others; '
            f"write {large} or {small}"
        )
    grouped = re.fullmatch(r"([1-9]\d{0,2}([.,' ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?", digits)
    if grouped and not re.fullmatch(r"\d+\.\d+", digits):
        return Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}e{power or 0}")
    return Decimal(f"{digits.replace(',', '.')}e{power or 0}") if re.fullmatch(r"\d*[.,]?\d*", digits) else None
