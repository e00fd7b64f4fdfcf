"""Run mypy on the source, or on the parts named: `python tools/check_types.py addon.bake cli`."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main(parts: list[str]) -> int:
    # mypy names a package after its folder, and a clone may be called anything.
    link = ROOT / ".mypy_cache" / "src" / "thew"
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":  # where a symbolic link needs an administrator
            subprocess.check_call(["cmd", "/c", "mklink", "/J", link, ROOT])
        else:
            link.symlink_to(Path("..", ".."))
    packages = [f"--package=thew.{part.strip('/').removesuffix('.py').replace('/', '.')}" for part in parts]
    return subprocess.call([sys.executable, "-m", "mypy", *packages], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
