import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from thew.addon.engine.link import WORKER, Link
from thew.addon.engine.processes import PYTHON_OPTIONS, Child
from thew.solver.errors import ThewError
from thew.training.live.messages import Message, packed, unpack


def last_words(link):
    deadline, messages = time.monotonic() + 120, []
    while link.open and time.monotonic() < deadline:
        time.sleep(0.01)
        messages += link.poll()
    return messages


def test_messages_survive_any_cutting_and_a_wrappers_greeting():
    sent = [Message("a", {"x": [1, "é"]}, {"big": np.arange(500.0)}), Message("b")]
    stream, received = bytearray(), []
    for byte in b"Welcome to the studio\n" + b"".join(map(packed, sent)):
        stream.append(byte)
        received += filter(None, [unpack(stream)])
    assert [(each.kind, each.values) for each in received] == [(each.kind, each.values) for each in sent]
    assert np.array_equal(received[0].arrays["big"], sent[0].arrays["big"]) and not stream


def test_a_python_that_is_missing_or_bare_is_named_as_the_cause(tmp_path):
    with pytest.raises(ThewError, match="cannot start"):
        Link(tmp_path / "python", "check")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = next(path for path in (tmp_path / "bare").glob("*/python*") if path.stem == "python")
    assert "numpy" in last_words(Link(python, "check"))[-1]["text"]


@pytest.mark.engine
def test_the_check_says_what_the_engine_can_do():
    first = last_words(Link(Path(sys.executable), "check"))[0]
    assert (first.kind, first["trains"]) == ("checked", True)


@pytest.mark.engine
def test_the_engine_ends_by_itself_when_blender_vanishes_and_plays_without_pytorch():
    command = [sys.executable, "-I", "-X", "importtime", WORKER, "play"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as engine:
        loaded = []
        while not loaded or loaded[-1] != b"thew.training.live.preview_server":
            loaded.append(engine.stderr.readline().rpartition(b"|")[2].strip())
            assert loaded[-1]
        assert engine.poll() is None and b"numba" in loaded and b"torch" not in loaded
        engine.stdin.close()
        assert engine.wait(30) == 0


@pytest.mark.skipif(os.name != "posix", reason="needs a shell script")
def test_an_engine_that_reads_nothing_cannot_block_blender(tmp_path):
    python = tmp_path / "python"
    python.write_text("#!/bin/sh\nsleep 600\n")
    python.chmod(0o755)
    link = Link(python, "play")
    link.send("shot", {"ground": np.zeros(1_000_000)})
    assert link.poll() == []
    link.close()
    assert link.child.process.poll() is not None


def test_ending_a_child_ends_what_it_started_and_its_log_keeps_accents(tmp_path):
    heart = "import sys, time\nprint('Zoé, 狐', flush=True)\n"
    heart += "while True: open(sys.argv[1], 'a').write('.'); time.sleep(0.02)"
    parent = "import subprocess, sys; subprocess.run([sys.executable, *sys.argv[1:]])"
    beats = tmp_path / "beats"
    child = Child([sys.executable, *PYTHON_OPTIONS, "-c", parent, *PYTHON_OPTIONS, "-c", heart, beats])
    while not beats.exists() and child.process.poll() is None:
        time.sleep(0.02)
    said = child.last_line()
    child.end()
    time.sleep(0.2)
    last = beats.read_text()
    time.sleep(0.5)
    assert (said, beats.read_text()) == ("Zoé, 狐", last)
