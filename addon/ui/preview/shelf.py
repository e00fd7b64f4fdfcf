"""The list of what the active rig can play. The disk is searched a little at each beat, never while drawing."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import bpy

from ....solver.body.creature import Creature
from ....solver.errors import ThewError
from ....training.runs.edited import as_edited
from ...engine.edits import edits_since
from ...engine.library import Entry, creature_of, search
from ...settings.folders import unsaved_work_folder
from .. import pulse
from ..preferences import work_folder

STALE_AFTER = 5.0  # s
WORK_SECONDS = 0.008


class Edits(NamedTuple):
    phrases: list[str]
    keep_the_joints: bool = False


@dataclass
class _Shelf:
    key: object = None
    entries: list[Entry] = field(default_factory=list)
    due: float = 0.0  # when to search again
    began: float = 0.0
    searching: Iterator[Entry | None] | None = None
    found: list[Entry] = field(default_factory=list)
    compared: tuple[Entry, Creature, Edits] | None = None
    to_compare: tuple[Entry, Creature] | None = None


_shelf = _Shelf()


def added_places(armature: bpy.types.Object) -> list[str]:
    return armature.thew_train.places.splitlines()


def entries(armature: bpy.types.Object, now: bool = False) -> list[Entry]:
    """Newest first, and those that come with Thew last. With `now`, it waits for a fresh search."""
    global _shelf
    places = [work_folder() / "runs", unsaved_work_folder() / "runs"]  # the second, from before it was first saved
    places += [Path(bpy.path.abspath(each)) for each in added_places(armature)]
    places += [Path(bpy.data.filepath).parent] if bpy.data.filepath else []
    if (key := (armature.session_uid, places)) != _shelf.key:
        _shelf = _Shelf(key)
    if now or (not _shelf.searching and time.monotonic() > _shelf.due):
        _shelf.searching, _shelf.found = search(places, set(armature.data.bones.keys())), []
        _shelf.began = time.monotonic()
        pulse.start(_poll)
    while now and _poll():
        pass
    return _shelf.entries


def search_again() -> None:
    _shelf.due = 0.0


def chosen_entry(armature: bpy.types.Object, now: bool = False) -> Entry | None:
    """The one that was last played, or else the first. Its folders may have been moved since."""
    listed, chosen = entries(armature, now), Path(bpy.path.abspath(armature.thew_train.chosen))
    return max(listed, key=lambda each: (each.path == chosen, each.path.parts[-3:] == chosen.parts[-3:]), default=None)


def needed_entry(armature: bpy.types.Object) -> Entry:
    if not (entry := chosen_entry(armature) or chosen_entry(armature, now=True)):
        raise ThewError("this creature has learned nothing yet; press Train first")
    return entry


def edits_for(entry: Entry, creature: Creature) -> Edits:
    """How the creature differs from the one that the entry was trained on; a moment late."""
    known = _shelf.compared
    if not (known and known[0] == entry and known[1] is creature):
        _shelf.to_compare = entry, creature
        pulse.start(_poll)
    return known[2] if known and known[0].path == entry.path else Edits([])


def _edits(entry: Entry, creature: Creature) -> Edits:
    try:
        trained = creature_of(entry.path)
    except ThewError as error:
        return Edits([str(error)])
    phrases = edits_since(trained, creature)
    with suppress(ThewError):
        return Edits(phrases, bool(phrases and as_edited(trained, creature)))
    return Edits(phrases)


def _poll() -> bool:
    shelf, deadline = _shelf, time.monotonic() + WORK_SECONDS
    if shelf.to_compare:
        (entry, creature), shelf.to_compare = shelf.to_compare, None
        shelf.compared = entry, creature, _edits(entry, creature)
        pulse.redraw_sidebars()
    while shelf.searching and time.monotonic() < deadline:
        try:
            shelf.found += filter(None, [next(shelf.searching)])
        except StopIteration:
            newest = {entry.path.parent: entry.changed for entry in sorted(shelf.found, key=lambda each: each.changed)}
            listed = sorted(
                set(shelf.found), key=lambda e: (e.kind == "shipped", -newest[e.path.parent], e.kind, e.path)
            )
            if listed != shelf.entries:
                pulse.redraw_sidebars()
            shelf.entries, shelf.searching = listed, None
            shelf.due = time.monotonic() + STALE_AFTER + 20 * (time.monotonic() - shelf.began)  # seldom, if it is slow
    return shelf.searching is not None
