"""What a command may write over, and how it prints."""

import argparse
import importlib
import io
import json
import os
import sys
from dataclasses import replace

import pytest

from thew.addon.samples.catalogue import sample_creature
from thew.cli.main import command_names, execute
from thew.cli.outputs import output_file
from thew.solver import load_creature, save_creature


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "command",
    [
        "sample biped -o kept.json",
        "rig in.glb -o kept.json",
        "mjcf in.json -o kept.xml",
        "play in -o kept.npz",
        "play in -o new.npz --gif kept.gif",
        "play in -o new.npz --filmstrip kept.png",
        "bake in.glb in.npz -o kept.blend",
        "animate in.glb --task walk -o kept.blend",
    ],
)
def test_an_existing_output_is_kept(command, tmp_path, capsys):
    kept = tmp_path / command.split()[-1]
    kept.write_text("precious")
    assert execute(command.split()) == 1
    assert f"{kept.name} already exists; add --overwrite" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("name", command_names())
def test_every_output_is_a_guarded_file_or_a_folder(name):
    parser = argparse.ArgumentParser()
    importlib.import_module(f"thew.cli.commands.{name}").add_arguments(parser)
    output = parser._option_string_actions.get("--output")
    assert output is None or output.type is output_file or output.metavar in ("RUN", "FOLDER", "STUDY")


def test_an_output_is_replaced_on_request_but_never_an_input(tmp_path, capsys):
    path = tmp_path / "creature.json"
    path.write_text("old")
    assert execute(["sample", "biped", "-o", path.name, "--overwrite"]) == 0
    os.link(path, "the same.xml")
    assert execute(["mjcf", path.name, "-o", "the same.xml", "--overwrite"]) == 1
    assert "is an input" in capsys.readouterr().err
    assert load_creature(path).name == load_creature("the same.xml").name == sample_creature("biped").name


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_is_neither_waited_for_nor_replaced(tmp_path, capsys):
    os.mkfifo("pipe.json")
    assert execute(["check", "pipe.json"]) == execute(["sample", "biped", "-o", "pipe.json", "--overwrite"]) == 1
    assert capsys.readouterr().err.count("it is not a file") == 2
    assert (tmp_path / "pipe.json").is_fifo()


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("play run -o a.npz --secnds 3", 'did you mean "--seconds"'),
        ("bake a.blend a.npz -o b.blend --onto defrom", 'did you mean "deform"'),
    ],
)
def test_a_misspelt_option_gets_a_suggestion(command, advice, capsys):
    assert execute(command.split()) == 2
    assert advice in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "ascii"])
def test_a_name_cannot_steer_the_terminal_or_fail_to_print(encoding, monkeypatch):
    name = "[red]骨\x1b[2J\x9b"
    save_creature(replace(sample_creature("biped"), name=name, notes=(name,)), "creature.json")

    def printed(*arguments):
        stream = io.TextIOWrapper(io.BytesIO(), encoding)
        monkeypatch.setattr(sys, "stdout", stream)
        assert execute(arguments) == 0
        return stream.buffer.getvalue().decode(encoding)

    bone = "骨" if encoding == "utf-8" else r"\u9aa8"
    assert rf"[red]{bone}\u001b[2J\u009b" in printed("check", "creature.json")
    assert json.loads(printed("check", "creature.json", "--json"))["notes"] == [name]
