"""Where the user's own work goes when it has no .blend to lie beside."""

from contextlib import suppress
from pathlib import Path

import bpy

from ...solver.files.atomic import free_name

PACKAGE = __name__.rpartition(".addon.")[0]


def unsaved_work_folder() -> Path:
    return Path(bpy.utils.user_resource("DATAFILES", path="thew/work"))


def profiles_folder() -> Path:
    return Path(bpy.utils.user_resource("CONFIG", path="thew/mass_profiles"))


def attach() -> None:
    """Thew 0.1 kept these in the extension's user folder, which Blender deletes along with the extension."""
    if not PACKAGE.startswith("bl_ext."):
        return
    old = Path(bpy.utils.extension_path_user(PACKAGE))
    for folder, target, pattern in (
        (old / "work", unsaved_work_folder(), "runs/*/*"),
        (old / "work", unsaved_work_folder(), "takes/*"),
        (old / "mass_profiles", profiles_folder(), "*"),
    ):
        for path in list(folder.glob(pattern)):
            place = free_name(target / path.relative_to(folder))
            with suppress(OSError):  # another Blender may have it open; the next start tries again
                place.parent.mkdir(parents=True, exist_ok=True)
                path.rename(place)


def detach() -> None:
    pass
