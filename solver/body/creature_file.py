"""creature.json; docs/creature-format.md describes it."""

from ..errors import ThewError
from ..files.atomic import PathLike, read_text, write_text
from ..files.json_file import json_text
from ..files.schema import parse_json, strip_header
from .creature import Creature
from .validation import creature_from_data, validated

FORMAT = "thew-creature"
VERSION = 2


def creature_to_text(creature: Creature) -> str:
    return json_text(validated(creature), FORMAT, VERSION)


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
