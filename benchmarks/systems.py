"""Do Thew's main jobs with the Python that runs this, on any system. Thew must be importable in it.

python benchmarks/systems.py HOME [walk] [commands] [engine] [--wheels FOLDER]

HOME stands in for a user's home folder: give it a name like a real one, with spaces and accents.
  walk      each shipped policy travels for 5 s; needs only NumPy, Numba, SciPy and safetensors
  commands  every command, in a folder inside HOME
  engine    the zip goes into a Blender profile inside HOME; Install Engine, preview, train, stop, resume, record, bake
"""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from thew.tools.build_extension import ROOT, build

MOST_CHARACTERS = 259  # in a path, on a Windows that has not been told to allow more
PROFILES = {
    "win32": "AppData/Roaming/Blender Foundation/Blender/4.5",
    "darwin": "Library/Application Support/Blender/4.5",
    "linux": ".config/blender/4.5",
}
STUDY = """seeds = 2
creatures.dog.file = "créature.json"
test = { episodes = 8, seconds = 1 }
train = { task = "walk", samples = 10000 }
settings = { plain = {}, evolved = { learner = "neat", evolution = { population = 8, steps = 50 } } }
"""
COMMANDS = """
sample quadruped -o modèle.blend
rig modèle.blend -o créature.json
check créature.json --json
trial créature.json --json
mjcf créature.json -o créature.xml
train créature.json --task walk --samples 20000 -o été
eval été --episodes 8 --seconds 1 --json
play été -o prise.npz --seconds 1 --gif prise.gif --filmstrip prise.png
bake modèle.blend prise.npz -o cuit.blend --json
bake modèle.blend prise.npz -o cuit.glb --json
animate modèle.blend --task stand --samples 10000 --seconds 1 -o animé.fbx
follow cuit.blend --limp-at 12 --protect --solve -o suivi.blend --json
skin cuit.blend -o peau.blend
perform modèle.blend scène.toml --run prêt.safetensors -o scène.blend --json
gameset modèle.blend --run prêt.safetensors -o jeu.glb --json
herd modèle.blend --run prêt.safetensors --seconds 1 -o troupeau.blend --json
study étude.toml -o étude --workers 2
compare étude/dog/plain étude/dog/evolved -o écart.png --json
"""


def run(*arguments: object, home: Path, inside: Path) -> str:
    settings = {"BLENDER_USER_RESOURCES": home / PROFILES[sys.platform], "LOCALAPPDATA": home / "AppData" / "Local"}
    for folder in (*settings.values(), inside):
        folder.mkdir(parents=True, exist_ok=True)
    environment = os.environ | {name: str(folder) for name, folder in settings.items()}
    environment.pop("THEW_ENGINE", None)
    command, began = [sys.executable, *map(str, arguments)], time.monotonic()
    done = subprocess.run(command, cwd=inside, env=environment, capture_output=True, text=True, errors="replace")
    print(f"{time.monotonic() - began:5.0f} s, status {done.returncode}:", *arguments, flush=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def walk(args: argparse.Namespace) -> None:
    from thew.addon.engine.library import SHIPPED
    from thew.training.performing.playback import play
    from thew.training.runs.policy import load_policy
    from thew.training.tasks.task import Order

    for path in sorted(SHIPPED.glob("*.safetensors")):
        played = play(policy := load_policy(path), seconds=5, order=Order())
        heights = abs(played.take.positions[-1, 0, 0] - played.take.positions[0, 0, 0]) / policy.creature.height
        print(f"{path.stem}: {heights:.1f} heights in 5 s; fall: {played.fall}", flush=True)
        if played.fall or heights < 1:
            sys.exit("it did not walk")


def commands(args: argparse.Namespace) -> None:
    folder = Path(tempfile.mkdtemp(prefix="Mon travail ", dir=args.home))
    (folder / "étude.toml").write_text(STUDY, encoding="utf-8")
    (folder / "scène.toml").write_text('[[beats]]\ndo = "walk"\nseconds = 1\n', encoding="utf-8")
    shutil.copy(ROOT / "addon" / "engine" / "policies" / "quadruped.safetensors", folder / "prêt.safetensors")
    for line in COMMANDS.strip().splitlines():
        printed = run("-m", "thew.cli", *line.split(), home=args.home, inside=folder)
        if "--json" in line:
            json.loads(printed)


def engine(args: argparse.Namespace) -> None:
    folder = Path(tempfile.mkdtemp(prefix="Mon film ", dir=args.home))
    session, wheels = ROOT / "benchmarks" / "installing_session.py", [args.wheels.absolute()] if args.wheels else []
    run(session, "install", build(folder), *wheels, home=args.home, inside=folder)
    run(session, "work", folder / "ça va.blend", home=args.home, inside=folder)
    longest = max(map(str, args.home.rglob("*")), key=len)
    print(f"The longest path has {len(longest)} characters: {longest}")
    if sys.platform == "win32" and len(longest) > MOST_CHARACTERS:
        sys.exit("that is too long for Windows")


ROWS = {"walk": walk, "commands": commands, "engine": engine}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("home", type=lambda text: Path(text).absolute(), metavar="HOME")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--wheels", type=Path, metavar="FOLDER", help="for Install Engine; by default it downloads")
    args = parser.parse_args()
    args.home.mkdir(parents=True, exist_ok=True)
    print(platform.platform(), platform.machine(), "Python", platform.python_version(), flush=True)
    for name in args.rows or ROWS:
        ROWS[name](args)


if __name__ == "__main__":
    main()
