"""Some of the members of a generation, beside the champion, for showing as ghosts. No PyTorch is needed."""

from dataclasses import dataclass, replace
from pathlib import Path

from ...solver.errors import ThewError
from ...solver.files.atomic import PathLike
from ...solver.files.schema import from_data, to_data
from ..networks.kinds import network_from
from .file_names import GENERATION_NAME
from .policy import Policy, enclosed_policy, enclosing
from .tensor_file import read_tensors, tensors_under, write_tensors

FORMAT = "thew-generation"
VERSION = 2
MOST_MEMBERS = 12


@dataclass(frozen=True)
class Generation:
    number: int
    champion: Policy
    members: tuple[Policy, ...]  # spread evenly from the best to the worst; they differ only in their networks
    scores: tuple[float, ...]  # of the members


@dataclass(frozen=True)
class _Header:
    number: int
    scores: tuple[float, ...]


def save_generation(generation: Generation, path: PathLike) -> None:
    arrays = {
        f"members/{index}/{name}": values
        for index, member in enumerate(generation.members)
        for name, values in member.network.arrays().items()
    }
    header = to_data(_Header(generation.number, generation.scores))
    write_tensors(path, FORMAT, VERSION, *enclosing(generation.champion, header, arrays))


def load_generation(path: PathLike) -> Generation:
    """From its file, or from the run folder of an evolution."""
    if Path(path).is_dir():
        path = Path(path) / GENERATION_NAME
    data, arrays = read_tensors(path, FORMAT, VERSION)
    champion = enclosed_policy(data, arrays, path)
    kind, sizes = champion.network.kind, (len(champion.sense_names), len(champion.action_names))
    try:
        header = from_data(_Header, {key: value for key, value in data.items() if key != "policy"})
        scores = header.scores[:MOST_MEMBERS]
        networks = [network_from(kind, tensors_under(f"members/{i}/", arrays), *sizes) for i in range(len(scores))]
    except ThewError as error:
        raise ThewError(f"{path}: {error}") from None
    return Generation(header.number, champion, tuple(replace(champion, network=each) for each in networks), scores)
