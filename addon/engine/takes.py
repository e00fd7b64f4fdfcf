"""The takes in a folder. Beside each lies a card with what the artist has said of it, so both move with a project."""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from ...solver.errors import ThewError
from ...solver.files.atomic import free_name
from ...solver.files.json_file import read_json, write_json
from ...solver.mechanics.posing import Array
from ...solver.take import Take, load_take
from ...training.performing.shot import AHEAD, AS_TRAINED, CHASE, FOLLOW, GAITS, shot_from
from .library import SHIPPED
from .thumbnails import thumbnail

FORMAT = "thew-take-card"
VERSION = 1
DELETED = "deleted"  # the folder, among the takes, where one that is deleted goes
_TRAVELS = {AS_TRAINED: "as trained", AHEAD: "ahead", FOLLOW: "along a curve", CHASE: "after an object"}


@dataclass(frozen=True)
class Card:
    name: str = ""  # by default, the file's
    note: str = ""
    starred: bool = False
    first_frame: int = 1  # of the scene, when it was recorded
    policy: str = ""  # that performed it: a path from the take's folder, or the name of a ready-made one


@dataclass(frozen=True, eq=False)
class Glance:
    """What the list shows of a take itself."""

    bones: frozenset[str]
    summary: str
    directions: str  # empty if it holds none
    pixels: Array

    def suits(self, bones: Collection[str]) -> bool:
        return bool(self.bones) and self.bones.issubset(bones)


def takes_in(folder: Path) -> list[Path]:
    """Newest first."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() == ".npz" and not path.name.startswith(".")]
        return sorted(files, key=lambda path: (-path.stat().st_mtime, path.name))
    except OSError:
        return []


def card_of(take: Path) -> Card:
    path = _card_path(take)
    card = read_json(path, Card, FORMAT, VERSION, most_megabytes=1) if path.exists() else Card()
    return replace(card, name=card.name or take.stem)


def change_card(take: Path, **changes: object) -> None:
    """One that cannot be read is left as it is, and the error says why."""
    write_json(_card_path(take), replace(card_of(take), **changes), FORMAT, VERSION)  # type: ignore[arg-type]


def note_recording(take: Path, first_frame: int, policy: Path | None) -> None:
    change_card(take, first_frame=first_frame, policy=_from_folder(policy, take.parent) if policy else "")


def policy_of(take: Path) -> Path | None:
    """The one that performed it, if that is still where it was."""
    name = card_of(take).policy
    places = (Path(os.path.normpath(take.parent / name)), SHIPPED / f"{name}.safetensors") if name else ()
    return next((place for place in places if os.path.isfile(place)), None)


def move_take(take: Path, folder: Path) -> Path:
    """With its card. Nothing in the folder is replaced."""
    target, policy = free_name(folder / take.name), None
    while _card_path(target).exists():
        target = free_name(target.with_stem(f"{target.stem}_"))
    with suppress(ThewError):
        policy = policy_of(take)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source, place in ((take, target), (_card_path(take), _card_path(target))):
            if source is take or source.exists():
                shutil.move(source, place)
    except OSError as error:
        raise ThewError(f"cannot move {take} to {folder}: {error.strerror or error}") from None
    if policy:
        change_card(target, policy=_from_folder(policy, folder))
    return target


def glance_at(take: Path) -> Glance | None:
    """None if it is no take."""
    try:
        return _glance(take, take.stat().st_mtime_ns)
    except OSError:
        return None


@lru_cache(1000)
def _glance(path: Path, changed: int) -> Glance | None:
    try:
        take = load_take(path)
    except ThewError:
        return None
    bones = frozenset(bone.name for bone in take.creature.binding.bones) if take.creature.binding else frozenset()
    followed = take.followed and f"Follows {take.followed.account.action or 'the keys'}"
    summary = f"{followed or take.clip or take.task.title() or 'Take'}, {take.time[-1]:.1f} s"
    summary += f", falls at {take.fall[0]:.1f} s" if take.fall else ""
    return Glance(bones, summary, ", ".join(_directions(take)), thumbnail(take))


def _directions(take: Take) -> Iterator[str]:
    try:
        shot = shot_from(take.replay)
    except ThewError:
        return
    cues = shot.cues
    yield from [f"Beats: {' then '.join(beat.do for beat in shot.script.beats)}"] if shot.script else _travel(cues)
    if shoves := int((np.diff(cues["shove"].any(1).astype(int), prepend=0) > 0).sum()):
        yield f"{shoves} shove{'s' * (shoves > 1)}"
    for said, asked in (
        ("turns", cues["heading"]),
        ("goes limp", cues["limp"]),
        ("with changed strength", cues["strength"] != 1),
        ("over hills", cues["hills"]),
        ("on a ground", cues["ground"]),
        ("with changed gravity", cues["gravity"] != 1),
        ("with changed friction", cues["friction"] != 1),
    ):
        yield from [said] * bool(asked.any())
    yield f"seed {cues['seed'][-1]}"


def _travel(cues: Array) -> Iterator[str]:
    yield "Goes " + " then ".join(_TRAVELS.get(way, "as directed") for way in dict.fromkeys(cues["travel"].tolist()))
    yield from (GAITS[gait] for gait in dict.fromkeys(cues["gait"].tolist()) if gait)
    if len(speeds := np.unique(cues["speed"][~np.isnan(cues["speed"])].round(2))):
        yield " to ".join(f"{speed:g}" for speed in dict.fromkeys(speeds[[0, -1]])) + " m/s"


def _card_path(take: Path) -> Path:
    return take.with_name(f"{take.stem}.card.json")


def _from_folder(policy: Path, folder: Path) -> str:
    if policy.parent == SHIPPED:
        return policy.stem
    try:
        return Path(os.path.relpath(policy, folder)).as_posix()
    except ValueError:  # on another drive
        return policy.as_posix()
