"""Film the README's fall and its shot, with the sample biped: `python tools/readme_films.py`."""

import subprocess
import sys
import tempfile
from pathlib import Path

import bpy

import thew
from thew.addon.engine.library import SHIPPED
from thew.cli.exiting import leave_process

ROOT = Path(__file__).resolve().parents[1]
SHOT = """
[[beats]]
do = "stand"
seconds = 1.2
look_at = "Bird"

[[beats]]
do = "walk"
seconds = 1.8

[[beats]]
do = "run"
to = "Mark"

[[beats]]
do = "stand"
seconds = 0.8
"""


def python(*words: object) -> None:
    subprocess.run([sys.executable, *map(str, words)], check=True)


def main(folder: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    thew.register()
    bpy.ops.thew.add_sample(sample="biped")
    for name, place in (("Bird", (2, -2.5, 2.6)), ("Mark", (1, -10, 0))):
        bpy.ops.object.empty_add(location=place)
        bpy.context.object.name = name
    scene, beats, shot, fall = (folder / name for name in ("set.blend", "shot.toml", "shot.blend", "fall.blend"))
    bpy.ops.wm.save_as_mainfile(filepath=str(scene))
    beats.write_text(SHOT)
    python("-m", "thew.cli", "perform", scene, beats, "--run", SHIPPED / "biped.safetensors", "-o", shot)
    python("-m", "thew.cli", "follow", shot, "--frames", 85, 170, "--limp-at", 118, "--protect", "-o", fall)
    for blend, seconds in ((shot, 8), (fall, 3.5)):
        gif = ROOT / "docs" / "images" / f"{blend.stem}.gif"
        python(ROOT / "tools" / "film.py", blend, gif, "--start", 0, "--seconds", seconds, "--width", 330)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
    leave_process(0)
