"""Lists the packages, which pyproject.toml cannot do when the root folder is itself the top one."""

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py


class BuildWithoutThisFile(build_py):
    def find_package_modules(self, package: str, package_dir: str) -> list[tuple[str, str, str]]:
        return [found for found in super().find_package_modules(package, package_dir) if found[:2] != ("thew", "setup")]


parts = find_packages(include=["addon*", "cli*", "solver*", "training*"])
setup(
    package_dir={"thew": "."},
    packages=["thew", *(f"thew.{part}" for part in parts)],
    package_data={"thew.addon.engine": ["policies/*.safetensors"]},
    cmdclass={"build_py": BuildWithoutThisFile},
)
