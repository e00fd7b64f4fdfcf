"""The engine's entry point. Blender starts it by path, as `python -I worker.py ROLE`; `live.serving` has the roles.

It loads the folder that it lies in as `thew`, so the engine runs the add-on's own copy of the code.
"""

import importlib
import importlib.util
import sys
from pathlib import Path


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Thew needs Python 3.11 or later, and this is {sys.version.split()[0]}")
    root = Path(__file__).resolve().parents[1]
    spec = importlib.util.spec_from_file_location("thew", root / "__init__.py", submodule_search_locations=[str(root)])
    assert spec and spec.loader
    sys.modules["thew"] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    importlib.import_module("thew.training.machine").borrow_blenders_runtime()  # before NumPy needs it
    importlib.import_module("thew.training.live.serving").serve(sys.argv[1])


if __name__ == "__main__":
    main()
