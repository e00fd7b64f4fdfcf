"""Which part may import what, checked in the source and again in running processes."""

import ast
import re
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PARTS = {
    "solver": {"solver"},
    "training": {"solver", "training"},
    "addon": {"solver", "training", "addon"},
    "cli": {"solver", "training", "addon", "cli"},
}
BLENDER = {"addon_utils", "blf", "bmesh", "bpy", "bpy_extras", "gpu", "gpu_extras", "idprop", "mathutils"}
ENGINE = {"PIL", "llvmlite", "matplotlib", "numba", "rich", "safetensors", "scipy", "torch"}
MODULES = {
    ".".join(("thew", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__"): path
    for path in sorted([ROOT / "__init__.py", *(path for part in PARTS for path in (ROOT / part).rglob("*.py"))])
}


def modules_of(part):
    return [name for name in MODULES if f"{name}.".startswith(f"thew.{part}.")]


def import_statements(node, lazy):
    """Imports that can run: not those for the type checker, and those inside functions only if `lazy`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.If) and ast.unparse(child.test).endswith("TYPE_CHECKING"):
            continue
        elif lazy or not isinstance(child, ast.FunctionDef):
            yield from import_statements(child, lazy)


@cache
def imports(module, lazy=True):
    """Thew's modules by their full names, and other packages by their first."""
    path, found = MODULES[module], set()
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    for statement in import_statements(ast.parse(path.read_text(encoding="utf-8")), lazy):
        if isinstance(statement, ast.Import):
            found |= {alias.name.partition(".")[0] for alias in statement.names}
        elif not statement.level:
            found.add(statement.module.partition(".")[0])
        else:
            source = resolve_name("." * statement.level + (statement.module or ""), package)
            found |= {source} | ({f"{source}.{alias.name}" for alias in statement.names} & MODULES.keys())
    return found


def reached_from(module):
    """Everything that loading this module, or calling into it, can import."""
    seen, waiting = set(), list(imports(module))
    while waiting:
        name = waiting.pop()
        if name not in seen:
            seen.add(name)
            if name in MODULES:
                waiting += [*imports(name, lazy=False), name.rpartition(".")[0] or name]
    return seen


def outside_packages(module):
    return reached_from(module) - MODULES.keys() - sys.stdlib_module_names


def loaded_by(code):
    report = "import os, sys; print('LOADED', *{n.partition('.')[0] for n in sys.modules}, flush=True); os._exit(0)"
    result = subprocess.run([sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return set(result.stdout.partition("LOADED")[2].split())


def importing(modules):
    return "\n".join(f"import {name}" for name in modules)


def test_the_check_sees_imports():
    assert outside_packages("thew.solver.body.creature_file") == {"numpy"}
    assert "bpy" in outside_packages("thew.addon.samples.scene")
    assert "numba" in outside_packages("thew.solver")


@pytest.mark.parametrize("part", PARTS)
def test_parts_import_only_those_below_them(part):
    reached = {(name, other) for name in modules_of(part) for other in imports(name) if other.startswith("thew.")}
    assert not {pair for pair in reached if pair[1].split(".")[1] not in PARTS[part]}


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too. A circle raises CycleError, which names its modules."""
    graph = {name: (imports(name) & MODULES.keys()) - {name} for name in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == MODULES.keys()


def test_shipped_code_imports_relatively():
    assert not [name for name in MODULES if imports(name) & {"thew", *PARTS}]


@pytest.mark.parametrize("part", ["cli", "addon.settings"])
def test_the_command_line_and_the_stored_settings_load_no_panel(part):
    assert not {name for module in modules_of(part) for name in reached_from(module)} & {*modules_of("addon.ui")}


def test_what_a_blend_stores_is_declared_in_the_settings():
    """Blender saves the properties of every kind of data but the window manager, and all custom properties."""
    declaration = re.compile(r'bpy\.types\.(?!WindowManager)\w+\.thew\w* = |^[A-Z_]+ = "thew_|\["thew_\w+"\] = ', re.M)
    declaring = {name for name in MODULES if declaration.search(MODULES[name].read_text(encoding="utf-8"))}
    assert "thew.addon.settings.storage" in declaring
    assert declaring <= {*modules_of("addon.settings")}


def test_the_runtime_is_the_only_door_to_the_solvers_kernels():
    users = {name for name in MODULES if imports(name) & {*modules_of("solver.kernels")} and ".kernels." not in name}
    assert "thew.solver.runtime" in users
    assert users <= {*modules_of("solver.runtime")}


def test_only_the_addon_imports_blender():
    assert not [name for name in MODULES if imports(name) & BLENDER and name not in modules_of("addon")]


def test_the_addon_needs_only_what_blender_ships():
    extras = {name: outside_packages(name) - BLENDER - {"numpy"} for name in modules_of("addon")}
    assert not {name: extra for name, extra in extras.items() if extra}


def test_the_anatomy_needs_only_numpy():
    assert {package for name in modules_of("addon.anatomy") for package in outside_packages(name)} == {"numpy"}


def test_blenders_process_loads_nothing_of_the_engine():
    loaded = loaded_by(f"import bpy, thew\nthew.register()\n{importing(modules_of('addon'))}")
    assert "bpy" in loaded
    assert not loaded & ENGINE


def test_help_loads_neither_blender_nor_the_engine():
    assert not loaded_by("from thew.cli.main import execute\nexecute(['--help'])") & {"bpy", "numba", "torch"}


@pytest.mark.engine
def test_kernels_take_numbers_only_from_files_that_their_cache_watches():
    from thew.solver.kernels.compiling import CONSTANTS_FROM

    watched = {
        f"thew.solver.{name}" for name in (*CONSTANTS_FROM, "mechanics.posing")
    }  # of posing they take a type alone
    kernels = [name for name in MODULES if ".kernels." in name]
    for name in kernels:
        folders = "thew.solver.kernels.", f"{name.rpartition('.')[0]}."
        assert {each for each in imports(name) & MODULES.keys() if not each.startswith(folders)} <= watched, name
    assert "thew.solver.units" in set().union(*map(imports, kernels))


@pytest.mark.engine
def test_the_engine_never_loads_blender():
    modules = [name for name in modules_of("solver") + modules_of("training") if not name.endswith("__main__")]
    assert not loaded_by(importing(modules)) & BLENDER


@pytest.mark.engine
def test_playing_and_drawing_do_not_load_pytorch():
    loaded = loaded_by(
        importing(["thew.training.performing.playback", "thew.training.pictures", "thew.cli.commands.play"])
    )
    assert "torch" not in loaded
