"""The most that Thew accepts from a file. docs/limits.md lists the same figures."""

from ..errors import ThewError

MOST_BODIES = 1000
MOST_MUSCLES = 10_000
MOST_COLLIDERS = 2000
MOST_PATH_POINTS = 64  # of one muscle
MOST_POINTS_IN_ALL = 50_000
MOST_CLIP_FRAMES = 10_000
MOST_CLIP_SECONDS = 600
MOST_BONES = 10_000
MOST_VERTICES = 2_000_000
MOST_TAKE_FRAMES = 1_000_000
MOST_JSON_VALUES = 1_000_000
MOST_SOLIDS = 1000
MOST_PROPS = 60
MOST_SOLID_TRIANGLES = 500_000  # in all
MOST_SOLID_KEYS = 200_000  # of one solid
MOST_OUTLINE_POINTS = 64  # of one body

TOML_MEGABYTES = 0.1
JSON_MEGABYTES = 20
TENSOR_MEGABYTES = 1000
TAKE_MEGABYTES = 2000
RIG_MEGABYTES = 4000


def require_at_most(most: int, count: int, what: str) -> None:
    if count > most:
        raise ThewError(f"{count:,} {what} are more than the limit of {most:,}")


def require_few_values(json_text: str) -> None:
    """Counted before parsing, since values can take thirty times the room of their text."""
    if sum(map(json_text.count, ",[{")) > MOST_JSON_VALUES:
        raise ThewError(f"it holds more than the limit of {MOST_JSON_VALUES:,} values")
