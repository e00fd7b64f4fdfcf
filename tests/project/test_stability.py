"""Every name that docs/stability.md promises is there, as it is spelled there."""

import argparse
import importlib
import inspect
import re
from pathlib import Path

import pytest

from thew.cli.main import command_names
from thew.cli.outputs import add_overwrite_option
from thew.training.tasks.catalogue import TASKS

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs" / "stability.md").read_text("utf-8")
COMMANDS = {name: words.split() for name, words in re.findall(r"^thew (\w+) (.*(?:\n    .*)*)", PAGE, re.MULTILINE)}


def calls(prefix):
    found = re.findall(rf"^({prefix}[\w.]+)(?:\((.*)\))?$", PAGE, re.MULTILINE)
    assert found
    return [(name, re.findall(r"\w+", arguments)) for name, arguments in found]


def parser_of(command):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"thew.cli.commands.{command}").add_arguments(parser)
    add_overwrite_option(parser)
    return parser


@pytest.mark.parametrize("command", sorted({*command_names(), *COMMANDS}))
def test_commands(command):
    parser, words = parser_of(command), COMMANDS[command]
    options = [word for word in words + COMMANDS["train"] * (command == "animate") if word.startswith("-")]
    assert set(options) <= set(parser._option_string_actions)
    assert [each.metavar for each in parser._actions if not each.option_strings] == list(filter(str.isupper, words))


@pytest.mark.parametrize("option", ["--task", "--learner", "--network", "--control"])
def test_values(option):
    promised = re.findall(r"`(\w+)`", re.search(rf"^\| `{option}` \|(.*)", PAGE, re.MULTILINE)[1])
    assert set(promised) <= set(parser_of("train")._option_string_actions[option].choices or TASKS)


@pytest.mark.engine
@pytest.mark.parametrize(("name", "arguments"), calls(r"thew\."))
def test_python(name, arguments):
    module, _, attribute = name.rpartition(".")
    found = getattr(importlib.import_module(module), attribute)
    assert not arguments or list(inspect.signature(found).parameters)[: len(arguments)] == arguments


@pytest.mark.engine
def test_the_simulation_has_what_its_page_lists():
    from thew.addon.samples.catalogue import sample_creature
    from thew.solver import Simulation

    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "solver-api.md").read_text("utf-8"), re.MULTILINE)
    names = {name for row in rows for name in re.findall(r"`(\w+)[`(]", row)}
    assert {"qpos", "qvel", "step"} <= names <= set(dir(Simulation(sample_creature("biped"))))


def test_operators(addon):
    for name, arguments in calls(r"bpy\.ops\.thew\."):
        operator = getattr(addon.ops.thew, name.rpartition(".")[2])
        assert set(arguments) <= set(operator.get_rna_type().properties.keys()), name


def test_every_stored_format_is_listed():
    sources = [path for part in ("addon", "solver", "training") for path in (ROOT / part).rglob("*.py")]
    named = {name for path in sources for name in re.findall(r'FORMAT = "(.*)"', path.read_text("utf-8"))}
    assert named == set(re.findall(r"`(thew-[\w-]+)`", PAGE))
