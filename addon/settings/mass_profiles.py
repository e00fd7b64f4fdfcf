"""Mass profiles that are saved by name, outside any .blend, to be used on other bodies and other rigs."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from ...solver.errors import ThewError, unknown
from ...solver.files.atomic import holds_something
from ...solver.files.json_file import read_json, write_json
from .folders import profiles_folder

FORMAT = "thew-mass-profile"
VERSION = 1


@dataclass(frozen=True)
class MassProfile:
    """Fields of a `BonePlan`. The centre of mass is not among them: it depends on each bone's roll."""

    density: float
    mass: float | None = None
    taper: tuple[float, ...] = ()


def profile_names() -> list[str]:
    return sorted((unquote(path.stem) for path in profiles_folder().glob("*.json")), key=str.casefold)


def save_profile(name: str, profile: MassProfile, replace: bool = False) -> None:
    if not name.strip():
        raise ThewError("give the profile a name")
    if holds_something(_path(name.strip())) and not replace:
        raise ThewError(f'there is a profile "{name.strip()}" already; choose another name, or tick Replace')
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
    return profiles_folder() / f"{quote(name, safe=' ')}.json"
