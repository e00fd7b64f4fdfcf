"""Lists the packages, which pyproject.toml cannot do when the root folder is itself the top one."""

from setuptools import find_packages, setup

parts = find_packages(include=["addon*", "cli*", "solver*", "training*"])
setup(package_dir={"thew": "."}, packages=["thew", *(f"thew.{part}" for part in parts)])
