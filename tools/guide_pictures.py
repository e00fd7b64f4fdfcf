"""Take the screenshots of the manual in a real window: `python tools/guide_pictures.py BLENDER`."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_BYTES = 200_000

sys.path.insert(0, str(ROOT / "tests"))


def main() -> None:
    from support.ui_window import run_in_window  # type: ignore[import-not-found]

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "blender", type=Path, help="a Blender with Pillow, on a screen of 1100 x 860 that its window fills"
    )
    parser.add_argument("-o", "--output", type=Path, default=ROOT / "docs" / "images")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    os.environ["ENGINE_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as folder:
        run_in_window(arguments.blender.absolute(), Path(__file__).with_name("guide_session.py"), Path(folder))
        for picture in sorted(Path(folder).glob("guide-*.png")):
            if picture.stat().st_size > MOST_BYTES:
                sys.exit(f"{picture.name} is larger than {MOST_BYTES} bytes")
            print(shutil.copy(picture, arguments.output))


if __name__ == "__main__":
    main()
