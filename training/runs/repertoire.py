"""A repertoire as it is stored: a run that travels, and in its folder `moves` a run for each move."""

from dataclasses import dataclass, field
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike
from .file_names import MOVES_NAME, POLICY_NAME
from .policy import Policy, load_policy

MOST_MOVES = 64


@dataclass(frozen=True)
class Repertoire:
    travel: Policy
    moves: dict[str, Policy] = field(default_factory=dict)  # by the name of the skill, or of the clip

    def __post_init__(self) -> None:
        own = self.travel.creature
        for name, move in self.moves.items():
            if (move.creature.bodies, move.creature.muscles) != (own.bodies, own.muscles):
                raise ThewError(f'the move "{name}" was learned by another creature than the gaits')


def move_folders(run: PathLike) -> list[Path]:
    """Those that have a policy so far. `run` is a run's folder, or a file in it."""
    folder = Path(run) if Path(run).is_dir() else Path(run).parent
    return sorted(each.parent for each in folder.glob(f"{MOVES_NAME}/*/{POLICY_NAME}"))[:MOST_MOVES]


def load_moves(run: PathLike) -> dict[str, Policy]:
    return {each.task.clip or each.task.name: each for each in map(load_policy, move_folders(run))}


def load_repertoire(run: PathLike) -> Repertoire:
    return Repertoire(load_policy(run), load_moves(run))
