"""The extension's zip and the pip package, built and installed for real."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from thew.tools.build_extension import ROOT, build, shipped_files
from thew.tools.run import OLDEST_BLENDER

INSTALL = """
import os, sys
sys.modules["thew"] = None  # the extension must not lean on the pip package
import bpy
assert bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
name = "bl_ext.user_default.thew"
assert name in bpy.context.preferences.addons
assert sys.modules[name].__file__.startswith(os.environ["BLENDER_USER_RESOURCES"])
assert {"auto_setup", "export_creature", "bake_take"} <= set(dir(bpy.ops.thew))
assert not {"numba", "torch"} & set(sys.modules)
bpy.ops.preferences.addon_disable(module=name)
assert not dir(bpy.ops.thew)
bpy.ops.preferences.addon_enable(module=name)
assert "auto_setup" in dir(bpy.ops.thew)
print("enabled", flush=True)
os._exit(0)
"""


def run(*command, **options):
    result = subprocess.run(
        [sys.executable, *map(str, command)], capture_output=True, text=True, timeout=300, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def settings(name):
    return tomllib.loads((ROOT / name).read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def extension(tmp_path_factory):
    return build(tmp_path_factory.mktemp("extension"))


def test_the_zip_passes_blenders_validator(extension, blender):
    scripts = Path(blender.utils.resource_path("LOCAL"), "scripts")
    assert "Success" in run(scripts / "addons_core/bl_pkg/cli/blender_ext.py", "validate", extension)


def test_the_zip_installs_and_enables(extension, tmp_path):
    output = run("-c", INSTALL, extension, env=os.environ | {"BLENDER_USER_RESOURCES": str(tmp_path)}, cwd=tmp_path)
    assert "enabled" in output
    assert "Traceback" not in output


def test_the_zip_holds_the_engine_and_the_licence_but_no_clutter(extension):
    names = zipfile.ZipFile(extension).namelist()
    assert {"LICENSE", "solver/simulation.py", "training/__init__.py"} <= set(names)
    assert not [name for name in names if name.startswith(("tests/", "tools/", "docs/")) or "__pycache__" in name]


def test_the_extension_and_the_package_agree():
    manifest, project = settings("blender_manifest.toml"), settings("pyproject.toml")["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])
    assert manifest["license"] == [f"SPDX:{project['license']}"]


def test_every_dependency_is_pinned_within_its_range():
    project = settings("pyproject.toml")["project"]
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    pins = [line.partition(";")[0].split("==") for line in lines if "==" in line]
    for group, wanted in (project["optional-dependencies"] | {"always": project["dependencies"]}).items():
        for each in map(Requirement, wanted):
            versions = [version for name, version in pins if name == each.name]
            assert versions and all(version in each.specifier for version in versions), each
            assert each.specifier or group == "test", each


def test_the_oldest_blender_that_is_promised_is_the_one_that_is_tested():
    series = settings("blender_manifest.toml")["blender_version_min"].removesuffix(".0")
    assert OLDEST_BLENDER.startswith(f"bpy=={series}.")
    assert settings("pyproject.toml")["project"]["optional-dependencies"]["bpy"] == [f"bpy>={series}"]


def test_the_wheel_holds_every_shipped_file_and_runs(tmp_path):
    pytest.importorskip("build.__main__", reason="needs the build package")
    source = tmp_path / "any name"
    for path in [*shipped_files(), "pyproject.toml", "setup.py", "README.md"]:
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / path, source / path)
    run("-m", "build", "--no-isolation", "--outdir", tmp_path, source, cwd=tmp_path)  # by way of the source archive

    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    expected = {f"thew/{path.as_posix()}" for path in shipped_files()} - {"thew/LICENSE", "thew/blender_manifest.toml"}
    assert {name for name in wheel.namelist() if name.startswith("thew/")} == expected
    wheel.extractall(tmp_path / "site")
    code = "import thew.cli.main as cli; print(cli.__file__); cli.execute(['--help'])"
    output = run("-c", code, cwd=tmp_path / "site")
    assert str(tmp_path / "site") in output
    assert "animate" in output
