"""Mass profiles that are saved by name, outside any .blend, to be used on other bodies and other rigs."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

import bpy

from ...solver.errors import ThewError, unknown
from ...solver.files.json_file import read_json, write_json

FORMAT = "thew-mass-profile"
VERSION = 1


@dataclass(frozen=True)
class MassProfile:
    """Fields of a `BonePlan`. The centre of mass is not among them: it depends on each bone's roll."""

    density: float
    mass: float | None = None
    taper: tuple[float, ...] = ()


def profile_names() -> list[str]:
    return sorted((unquote(path.stem) for path in _folder().glob("*.json")), key=str.casefold)


def save_profile(name: str, profile: MassProfile) -> None:
    if not name.strip():
        raise ThewError("give the profile a name")
    write_json(_path(name.strip()), profile, FORMAT, VERSION)


def load_profile(name: str) -> MassProfile:
    path = _existing_path(name)
    profile = read_json(path, MassProfile, FORMAT, VERSION)
    if min(profile.density, 1 if profile.mass is None else profile.mass, *profile.taper) <= 0:
        raise ThewError(f"{path}: density, mass and taper must be above zero")
    return profile


def delete_profile(name: str) -> None:
    try:
        _existing_path(name).unlink()
    except OSError as error:
        raise ThewError(f'cannot delete the profile "{name}": {error.strerror}') from error


def _existing_path(name: str) -> Path:
    if name not in profile_names():
        raise unknown("mass profile", name, profile_names())
    return _path(name)


def _path(name: str) -> Path:
    return _folder() / f"{quote(name, safe=' ')}.json"


def _folder() -> Path:
    root = __name__.rpartition(".addon.")[0]
    if root.startswith("bl_ext."):
        return Path(bpy.utils.extension_path_user(root, path="mass_profiles"))
    return Path(bpy.utils.user_resource("CONFIG", path="thew/mass_profiles"))  # run from the pip package
