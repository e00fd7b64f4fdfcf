"""Build the zip that Blender installs: `python tools/build_extension.py [FOLDER]`. Needs no other package."""

import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FILES = ("blender_manifest.toml", "__init__.py", "LICENSE")
FOLDERS = ("addon", "cli", "solver", "training")


def shipped_files() -> list[Path]:
    found = (path.relative_to(ROOT) for folder in FOLDERS for path in (ROOT / folder).rglob("*") if path.is_file())
    sources = (path for path in found if not any(part.startswith((".", "__pycache__")) for part in path.parts))
    return [*map(Path, FILES), *sorted(sources)]


def build(folder: Path) -> Path:
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    target = folder / f"{manifest['id']}-{manifest['version']}.zip"
    partial = target.with_suffix(".partial")
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(partial, "w") as archive:
        for path in shipped_files():
            entry = zipfile.ZipInfo(path.as_posix())  # undated, so the same sources give the same bytes
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, (ROOT / path).read_bytes(), zipfile.ZIP_DEFLATED)
    return partial.replace(target)


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
