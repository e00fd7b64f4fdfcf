"""The list of takes. It mirrors the disk, which is read a take at each beat, and never while drawing."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import bpy.utils.previews
from bpy.props import BoolProperty, CollectionProperty, IntProperty, PointerProperty, StringProperty

from ....solver.errors import ThewError
from ...engine import takes
from ...engine.takes import Card, Glance
from ...engine.thumbnails import SIZE
from ...settings.folders import unsaved_work_folder
from .. import pulse
from ..bake_settings import offer_take
from ..preferences import work_folder
from ..reporting import sentence
from ..sidebar import redraw_viewports

STALE_AFTER = 3.0  # s


@dataclass
class Listed:
    path: Path
    card: Card
    glance: Glance
    problem: str = ""  # with its card


@dataclass
class _State:
    key: tuple[int, Path] | None = None  # the rig's session_uid, and the folder
    listed: list[Listed] = field(default_factory=list)
    chosen: Path | None = None
    due: float = 0.0
    reading: Iterator[None] | None = None


_state = _State()
_unsaved: dict[Path, int] = {}  # takes recorded before the file was first saved, with their rigs
_previews: list[Any] = []
ghosts: dict[Path, int] = {}  # the takes that are shown as ghosts, with their rigs


def folder() -> Path:
    return work_folder() / "takes"


def listed(armature: bpy.types.Object, now: bool = False) -> list[Listed]:
    """Newest first. With `now`, it waits for a fresh reading."""
    if (key := (armature.session_uid, folder())) != _state.key:
        _state.key, _state.listed, _state.reading, _state.due = key, [], None, 0.0
    if now or (not _state.reading and time.monotonic() > _state.due):
        _state.reading = _read(key[1], set(armature.data.bones.keys()))
        pulse.start(_poll)
    while now and _poll():
        pass
    return _state.listed


def chosen() -> Listed | None:
    return next((each for each in _state.listed if each.path == _state.chosen), next(iter(_state.listed), None))


def shelve(take: Path, rig_uid: int, first_frame: int, policy: Path | None = None) -> None:
    """Call it for each take that is recorded. The take is chosen, and ready in the Bake panel."""
    if take.parent == folder():
        with suppress(ThewError):  # the list shows what is wrong with its card
            takes.note_recording(take, first_frame, policy)
    if take.parent == unsaved_work_folder() / "takes":
        _unsaved[take] = rig_uid
    _state.chosen, _state.due = take, 0.0
    offer_take(rig_uid, str(take), first_frame)
    pulse.redraw_sidebars()


def icon_of(each: Listed) -> int:
    key = f"{each.path} {id(each.glance)}"
    if key not in _previews[0]:
        preview = _previews[0].new(key)
        preview.image_size, preview.icon_size = (SIZE, SIZE), (SIZE // 4, SIZE // 4)
        preview.image_pixels_float.foreach_set(each.glance.pixels.ravel())
        small = each.glance.pixels.reshape(SIZE // 4, 4, SIZE // 4, 4, -1).mean((1, 3))
        preview.icon_pixels_float.foreach_set(small.ravel())
    return int(_previews[0][key].icon_id)


def listed_at(path: Path | str) -> Listed | None:
    return next((each for each in _state.listed if str(each.path) == str(path)), None)


def _read(place: Path, bones: set[str]) -> Iterator[None]:
    found, deadline = [], time.monotonic() + pulse.INTERVAL / 2
    for path in takes.takes_in(place):
        if (glance := takes.glance_at(path)) and glance.suits(bones):
            try:
                found.append(Listed(path, takes.card_of(path), glance))
            except ThewError as error:
                found.append(Listed(path, Card(path.stem), glance, sentence(str(error))))
        if time.monotonic() > deadline:
            yield
            deadline = time.monotonic() + pulse.INTERVAL / 2
    rows = bpy.context.window_manager.thew_takes.rows
    if found != _state.listed or [row.path for row in rows] != [str(each.path) for each in found]:
        _state.listed = found
        rows.clear()
        for each in found:
            rows.add().path = str(each.path)
        redraw_viewports()


def _poll() -> bool:
    if _state.reading and next(_state.reading, True):
        _state.reading, _state.due = None, time.monotonic() + STALE_AFTER
    return _state.reading is not None


def _on_card(kind: Any, name: str, title: str, description: str) -> Any:
    def read(row: "TakeRow") -> Any:
        return getattr(each.card if (each := listed_at(row.path)) else Card(), name)

    def write(row: "TakeRow", value: Any) -> None:
        if each := listed_at(row.path):
            try:
                takes.change_card(each.path, **{name: value})
                each.card, each.problem = takes.card_of(each.path), ""
            except ThewError as error:
                each.problem = sentence(str(error))
            _state.reading = None  # it may have read the card already

    return kind(name=title, description=description, get=read, set=write, options=set())


def _show_ghost(row: "TakeRow", shown: bool) -> None:
    ghosts.pop(Path(row.path), None)
    if shown and _state.key:
        ghosts[Path(row.path)] = _state.key[0]
    redraw_viewports()


def _choose(_: "TakeList", index: int) -> None:
    if _state.key and index in range(len(_state.listed)):
        each = _state.listed[index]
        _state.chosen = each.path
        offer_take(_state.key[0], str(each.path), each.card.first_frame)


class TakeRow(bpy.types.PropertyGroup):
    __annotations__ = {
        "path": StringProperty(name="File", description="Of the take"),
        "name": _on_card(StringProperty, "name", "Name", "Of the take. Its file keeps the name that it has"),
        "note": _on_card(StringProperty, "note", "Note", "Whatever you want to remember about this take"),
        "starred": _on_card(BoolProperty, "starred", "Star", "Mark it as one of the good ones"),
        "ghost": BoolProperty(
            name="Ghost",
            description="Show it in the viewport, to compare it with the rig and with other takes",
            get=lambda row: Path(row.path) in ghosts,
            set=_show_ghost,
            options=set(),
        ),
    }


class TakeList(bpy.types.PropertyGroup):
    __annotations__ = {
        "rows": CollectionProperty(type=TakeRow),
        "index": IntProperty(
            name="Take",
            description="Choosing a take puts it in the Bake panel",
            get=lambda _: _state.listed.index(each) if (each := chosen()) else 0,
            set=_choose,
            options=set(),
        ),
    }


@bpy.app.handlers.persistent
def _saved(*_: object) -> None:
    """A new file's takes join it in its folder."""
    for take, rig_uid in list(_unsaved.items()) if folder() != unsaved_work_folder() / "takes" else ():
        with suppress(ThewError):
            moved = takes.move_take(take, folder())
            _state.chosen = moved
            offer_take(rig_uid, str(moved), takes.card_of(moved).first_frame)
        del _unsaved[take]


@bpy.app.handlers.persistent
def _forget(*_: object) -> None:
    _state.key, _state.listed, _state.reading, _state.chosen = None, [], None, None
    _unsaved.clear()
    ghosts.clear()


CLASSES = (TakeRow, TakeList)


def attach() -> None:
    bpy.types.WindowManager.thew_takes = PointerProperty(type=TakeList)
    bpy.app.handlers.save_post.append(_saved)
    bpy.app.handlers.load_post.append(_forget)
    _previews.append(bpy.utils.previews.new())


def detach() -> None:
    _forget()
    bpy.utils.previews.remove(_previews.pop())
    bpy.app.handlers.load_post.remove(_forget)
    bpy.app.handlers.save_post.remove(_saved)
    del bpy.types.WindowManager.thew_takes
