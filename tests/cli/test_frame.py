"""What every command gets from cli/main.py, tried in real processes with a command written for the purpose."""

import json
import subprocess
import sys
import textwrap

import pytest

from support.commands import refusal, succeed
from support.systems import INTERRUPTIBLE, interrupt

LAUNCH = "import sys, thew.cli.commands as c, thew.cli.main as m; c.__path__.append(sys.argv.pop(1)); m.main()"


@pytest.fixture
def start(tmp_path):
    def start(body, *arguments):
        (tmp_path / "probe.py").write_text(
            '"""Probe."""\nfrom thew.cli.streams import quiet\nfrom thew.solver import ThewError\n'
            'def add_arguments(parser): parser.add_argument("--json", action="store_true")\n'
            f"def run(args):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        )
        command = [sys.executable, "-c", LAUNCH, tmp_path, "probe", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=tmp_path, **pipes, **INTERRUPTIBLE)

    return start


def finish(process):
    return (*process.communicate(timeout=120), process.returncode)


def test_help_lists_the_commands():
    listed = succeed("--help").split()
    assert {"sample", "rig", "check", "mjcf", "train", "eval", "play", "bake", "animate"} <= set(listed)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["smaple"], 'did you mean "sample"'), (["sample", "biped"], "-o/--output"), (["--frobnicate"], "COMMAND")],
)
def test_a_wrong_command_line_gets_one_line(arguments, cause):
    assert cause in refusal(*arguments)


def test_an_error_is_one_line(start):
    assert finish(start("raise ThewError('no legs\\n  at all')")) == ("", "thew: no legs at all\n", 1)


def test_a_command_chooses_its_status(start):
    assert finish(start("return 3")) == ("", "", 3)


def test_a_bug_shows_its_traceback_only_on_request(start, monkeypatch):
    monkeypatch.delenv("THEW_DEBUG", raising=False)
    _, errors, status = finish(start("1 / 0"))
    assert status == 1
    assert errors.count("\n") == 1
    assert "ZeroDivisionError" in errors
    monkeypatch.setenv("THEW_DEBUG", "1")
    assert "Traceback" in finish(start("1 / 0"))[1]


@pytest.mark.parametrize("package", ["bpy", "torch"])
def test_a_missing_package_is_named(start, package):
    _, errors, status = finish(start(f"import sys; sys.modules['{package}'] = None; import {package}"))
    assert status == 1
    assert errors.count("\n") == 1
    assert f"pip install {package}" in errors


@pytest.mark.parametrize("body", ["while True: print('row')", "import time; time.sleep(0.5); print('one row')"])
def test_a_reader_that_has_seen_enough_is_no_error_to_report(start, body):
    with start(body) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 1)


def test_ctrl_c_is_one_line_even_with_blender_loaded(start):
    process = start("""
        import time
        import bpy
        print("ready", flush=True)
        for _ in range(1000):
            time.sleep(0.1)  # Ctrl-Break does not end a sleep
    """)
    assert "ready\n" in iter(process.stdout.readline, "")  # Blender may speak first
    interrupt(process)
    assert finish(process)[1:] == ("thew: interrupted\n", 130)


def test_json_stays_clean_while_blender_chatters_and_would_hang_at_exit(start):
    body = """
        import bpy, os
        bpy.utils.register_class(type("A", (bpy.types.Operator,), {"bl_idname": "a.b", "bl_label": "A"}))
        bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath("a.blend"))
        os.write(1, b"native chatter")
        with quiet():
            print("an importer's chatter")
            os.write(2, b"an importer's complaint")
        print('{"ok": true}')
    """
    output, errors, status = finish(start(body, "--json"))
    assert (json.loads(output), status) == ({"ok": True}, 0)
    assert "importer" not in errors
