"""creature.json; docs/creature-format.md describes it."""

from .creature import Creature
from .errors import ThewError
from .files import PathLike, read_text, write_text
from .schema import format_json, parse_json, strip_header, to_data
from .validation import creature_from_data, validated

FORMAT = "thew-creature"
VERSION = 1


def creature_to_text(creature: Creature) -> str:
    return format_json({"format": FORMAT, "version": VERSION} | to_data(validated(creature))) + "\n"


def creature_from_text(text: str) -> Creature:
    return creature_from_data(strip_header(parse_json(text), FORMAT, VERSION))


def save_creature(creature: Creature, path: PathLike) -> None:
    write_text(path, creature_to_text(creature))


def load_creature(path: PathLike) -> Creature:
    """Read and validate a creature.json. Raises ThewError, naming the file and the fault."""
    text = read_text(path)
    try:
        return creature_from_text(text)
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
