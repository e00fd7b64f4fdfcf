"""Every command and operator, aimed at files that are already there. They are discovered, so none can be left out."""

import argparse
import importlib
import os
import random
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import bpy
import pytest

from support.stored import STORED
from thew.addon.ui.preview.session import current_stage
from thew.cli.main import command_names, execute
from thew.cli.outputs import add_overwrite_option, output_file

# An argument is filled in by its metavar. An output gets the first suffix that its metavar or its help names.
INPUTS = {
    "RIG": "rig.blend",
    "TAKE": "take.npz",
    "CREATURE": "creature.json",
    "RUN": "mlp",
    "RUNS_A": "mlp",
    "RUNS_B": "neat",
    "STUDY": "study.toml",
    "NAME": "biped",
    "SCENE": "rig.blend",
    "SHOT": "shot.toml",
}
SUFFIXES = ".json", ".blend", ".npz", ".xml", ".png", ".gif"
QUICKLY = {
    "--task": "stand",
    "--samples": "1",
    "--threads": "1",
    "--workers": "1",
    "--episodes": "2",
    "--seconds": "0.2",
}
QUICKLY |= {"--learner": "ga", "--population": "8"}
IN_FOLDERS = "results.csv", "settings.json", "creature.json", "policy.safetensors", "drop.npz", "hold.png", "notes.txt"
TRIES = 24


@pytest.fixture(autouse=True)
def _among_stored_files(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    study = tmp_path / "study.toml"
    study.write_text(study.read_text().partition("[settings.mamba]")[0] + "[test]\nepisodes = 2\nseconds = 0.2\n")
    (tmp_path / "shot.toml").write_text('[[beats]]\ndo = "stand"\nseconds = 0.2\n')
    monkeypatch.chdir(tmp_path)


def contents(*folders):
    return {path: path.read_bytes() for folder in folders or [Path()] for path in folder.rglob("*") if path.is_file()}


def spoiled(before):
    return {path for path, data in before.items() if not (path.is_file() and path.read_bytes() == data)}


def arguments_of(command):
    parser = argparse.ArgumentParser(add_help=False)
    importlib.import_module(f"thew.cli.commands.{command}").add_arguments(parser)
    add_overwrite_option(parser)
    return parser._actions


def is_output(argument):
    return argument.type is output_file or "-o" in argument.option_strings


def suffix_of(output):
    named = f"{output.metavar} {output.help}".lower().replace(" gif", ".gif").replace(" png", ".png")
    return min((each for each in SUFFIXES if each in named), key=named.index) if output.type is output_file else ""


def command_line(command, outputs):
    words = [command]
    for argument in arguments_of(command):
        option = argument.option_strings[-1] if argument.option_strings else None
        if option in outputs or option in QUICKLY:
            words += [option, (outputs | QUICKLY)[option]]
        elif argument.required:
            words += [*argument.option_strings[-1:], INPUTS[argument.metavar]]
    words += ["--run", STORED.with_name("1-shipped") / "biped.safetensors"] * (command == "perform")
    return [str(word) for word in words]


def occupied(chance, name, inputs):
    """Put something precious where an output could go. Returns the name to give, and the input that it is, if any."""
    alike = [Path(each) for each in inputs if Path(each).is_file() and Path(each).suffix == name.suffix]
    way = chance.choice(["file", "file", "link", *["input", "hard link", "roundabout"] * bool(alike)])
    if not name.suffix and way == "file":
        name.mkdir()
        for each in chance.sample(IN_FOLDERS, 6):
            (name / each).write_text("precious")
    elif way == "file":
        name.write_bytes(chance.choice([b"precious", *(each.read_bytes() for each in STORED.glob(f"*{name.suffix}"))]))
    elif way == "link":
        name.with_suffix(".kept").write_text("precious")
        name.symlink_to(name.with_suffix(".kept"))
    elif way == "hard link":
        os.link(alike[0], name)
        return name, alike[0]
    else:
        return alike[0] if way == "input" else Path("mlp", "..", alike[0]), alike[0]
    return name, None


@pytest.mark.parametrize("command", command_names())
def test_a_command_changes_no_file_unless_it_is_asked_to(command, capfd):
    arguments, chance = arguments_of(command), random.Random(command)
    suffixes = {each.option_strings[-1]: suffix_of(each) for each in arguments if is_output(each)}
    switches = [each.option_strings[-1] for each in arguments if each.const is True and each.dest != "tensorboard"]

    def fresh(stem):
        return {option: Path(f"{stem}{option}{suffix}") for option, suffix in suffixes.items()}

    before = contents()
    assert execute(command_line(command, fresh("first"))) == 0, capfd.readouterr().err
    assert not spoiled(before)
    assert all(path.exists() for path in fresh("first").values())
    assert all(str(path).startswith("first") for path in contents().keys() - before.keys())

    for attempt in range(TRIES * bool(suffixes)):
        outputs, option = fresh(f"try{attempt}"), chance.choice(list(suffixes))
        outputs[option], is_input = occupied(chance, outputs[option], command_line(command, outputs))
        chosen = [each for each in switches if chance.random() < 0.5]
        if not is_input and attempt and "--overwrite" in chosen:  # once is enough for what takes seconds
            chosen.remove("--overwrite")
        before, words = contents(), command_line(command, outputs) + chosen
        status, lost = execute(words), spoiled(before)
        assert "internal error" not in capfd.readouterr().err, words
        if is_input and "--replace-rig" in chosen and not status:
            assert before[is_input] in [data for path, data in contents().items() if path not in before], words
            assert all(before[path] == before[is_input] for path in lost), words
        elif "--overwrite" in chosen and not is_input:
            assert all(outputs[option] in (path, path.parent) for path in lost), words
        else:
            assert not lost, words


def test_animate_resumes_over_its_own_bake_and_no_other(capfd):
    words, output = command_line("animate", {"--output": "out.blend"}), Path("out.blend")
    assert execute([*words, "--resume"]) == 0
    first = output.read_bytes()
    assert execute([*words, "--resume", "--seconds", "0.5"]) == 0
    assert output.read_bytes() != first and not list(Path().glob("*backup*"))

    for path in (output, Path("out.glb")):
        path.write_text("worked on")
        assert execute([*words, "--resume", "-o", str(path)]) == 1
        assert "already exists" in capfd.readouterr().err and path.read_text() == "worked on"

    Path("out.run", "baked.sha256").unlink()  # as in a run of Thew 0.1
    assert execute([*words, "--resume"]) == 0
    assert Path("out.backup.blend").read_text() == "worked on" and output.stat().st_size > 1000


def test_an_operator_replaces_only_a_file_of_the_kind_that_it_writes(addon, monkeypatch, tmp_path):
    monkeypatch.setenv("THEW_ENGINE", sys.executable)
    Path("notes.json").write_text('{"precious": 1}')
    Path("notes.npz").write_text("precious")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.context.scene.frame_end = 4
    targets = [*map(str, tmp_path.glob("*.*")), str(tmp_path)]
    calls = [
        (name, setting.identifier, target)
        for name in dir(bpy.ops.thew)
        for setting in getattr(bpy.ops.thew, name).get_rna_type().properties
        if setting.type == "STRING" and not (setting.identifier.startswith("filter") or name.startswith("delete"))
        for target in targets
    ]
    random.Random(0).shuffle(calls)
    replaced, before = set(), contents(tmp_path)
    for name, setting, target in calls:
        operator = getattr(bpy.ops.thew, name)
        if not operator.poll() and not current_stage():
            bpy.ops.thew.preview(kind="RAGDOLL")
        with suppress(RuntimeError):
            operator(**{setting: target})
            bpy.ops.thew.wait(seconds=200)
        for path in spoiled(before):
            replaced.add((name, path.name))
            path.write_bytes(before[path])
    assert replaced == {("export_creature", "creature.json"), ("record_take", "take.npz")}
