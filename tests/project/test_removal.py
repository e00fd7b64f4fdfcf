"""Removing the extension takes its engine, and none of the user's work."""

import os
import subprocess
import sys

from support.stored import STORED
from thew.tools.build_extension import build

SESSION = """
import importlib, os, shutil, sys
from pathlib import Path
import bpy
package, stored = "bl_ext.user_default.thew", Path(sys.argv[2])
bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=False)

old = Path(bpy.utils.extension_path_user(package, create=True))  # as Thew 0.1 left it
for run in ("first", "second"):
    shutil.copytree(stored / "mlp", old / "work/runs/Biped" / run)
for source, place in (("take.npz", "work/takes/Biped-1.npz"), ("mass-profile.json", "mass_profiles/Old.json")):
    (old / place).parent.mkdir()
    shutil.copy(stored / source, old / place)

bpy.ops.preferences.addon_enable(module=package)
shelf, preferences, profiles = (
    importlib.import_module(f"{package}.addon.{name}")
    for name in ("ui.preview.shelf", "ui.preferences", "settings.mass_profiles")
)
bpy.ops.thew.add_sample(sample="biped")
for run in ("first", "second"):
    bpy.context.object.thew_train.chosen = str(old / "work/runs/Biped" / run / "policy.safetensors")
    assert shelf.chosen_entry(bpy.context.object, now=True).label == run
assert profiles.load_profile("Old").density == 900
profiles.save_profile("New", profiles.MassProfile(800))
(preferences.work_folder() / "takes" / "new.npz").touch()

repository = next(each for each in bpy.context.preferences.extensions.repos if each.module == "user_default")
bpy.ops.extensions.package_uninstall(repo_directory=repository.directory, pkg_id="thew")
assert not old.exists()
os._exit(0)
"""


def test_the_runs_takes_and_profiles_of_an_unsaved_file_outlive_the_extension(tmp_path):
    user = tmp_path / "user"
    user.mkdir()
    command = [sys.executable, "-c", SESSION, build(tmp_path), STORED]
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(user)}
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    assert result.returncode == 0, result.stdout + result.stderr
    left = [path.name for path in user.rglob("*")]
    assert {"Biped-1.npz", "new.npz", "Old.json", "New.json"} <= set(left)
    assert left.count("checkpoint.safetensors") == 2 and "blender_manifest.toml" not in left
