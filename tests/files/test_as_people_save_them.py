"""Each ordinary variant of a typed file reads the same, or gets a message that says what to change."""

import codecs
import json
import re

import pytest

from support.stored import STORED
from thew.solver import ThewError, load_creature
from thew.training.tasks.task_file import find_task

READERS = {"creature.json": load_creature, "task.toml": find_task}
SAVED_AS = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-8 with two marks": lambda text: codecs.BOM_UTF8 + text.encode("utf-8-sig"),
    "utf-16 from Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big end first": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 with no mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "carriage returns": lambda text: text.replace("\n", "\r").encode(),
    "padded": lambda text: ("\n\t" + text.replace("\n", " \n\n") + "\x1a").encode(),
}


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return READERS[name](str(tmp_path / name))


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("name", READERS)
def test_encodings_and_line_ends(name, saved, tmp_path):
    text = (STORED / name).read_text("utf-8")
    assert read(tmp_path, name, SAVED_AS[saved](text)) == READERS[name](str(STORED / name))


def test_a_creature_with_other_keys_and_numbers(tmp_path):
    def respelt(data):
        if isinstance(data, dict):
            return "{" + ",".join(f'"{key.upper()}":{respelt(data[key])}' for key in sorted(data)) + "}"
        if isinstance(data, list):
            return f"[{','.join(map(respelt, data))}]"
        if isinstance(data, bool) or not isinstance(data, int | float):
            return json.dumps(data.title() if data in ("driven", "passive", "fixed") else data)
        return str(int(data)) if isinstance(data, float) and data.is_integer() else f"{data:.17E}"

    text = respelt(json.loads((STORED / "creature.json").read_bytes()))
    assert read(tmp_path, "creature.json", text) == load_creature(STORED / "creature.json")


def test_a_task_in_other_words_but_with_its_name_as_typed(tmp_path):
    plain = 'task = "walk"\nname = "Fox"\nsamples = 2000000\ngaits = ["run"]\npace = 1.0\n[style]\ncrouch = 0.5'
    other = "Style.Crouch = 5E-1\nGAITS = ['Run',]\npace = +1\nSamples = 2e6\nName = 'Fox'\nTask = 'WALK'"
    assert read(tmp_path, "task.toml", other) == read(tmp_path, "task.toml", plain)
    assert read(tmp_path, "task.toml", other).name == "Fox"


def test_numbers_in_a_task_file_as_people_type_them(tmp_path):
    head = 'task = "walk"\nname = "4M"\n'
    plain = head + "samples = 4e6\npace = 0.6\nshove = 0.1\nslopes = [0.05, 0.08]\nepisode_steps = 1500"
    typed = head + 'samples = 4M # or so\npace = 0,6\nshove=.1\nslopes = ["5%", "0,08"]\nepisode_steps = 1,500'
    assert read(tmp_path, "task.toml", typed) == read(tmp_path, "task.toml", plain)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (
            "pace = 1,250",
            "ambiguous, as a comma marks thousands in some countries and decimals in others; write 1250 or",
        ),
        ("pace = 60cm", 'pace: cannot read "60cm" as a number such as 0.6 or 60%: "cm" is not one of its units'),
        ("slopes = [.1, .2]", "line 2, column 11 (slopes = [.1, .2]); a decimal point needs a digit on both sides"),
        ("slopes = [0,05, 0,08]", "a decimal point"),
        ('terrain = "true"', "leave out the quotes"),
        ("terrain = True", "true or false, in lower case"),
        ("gaits = [\u201ctrot\u201d]", "straight quotes"),
        ("gaits = [trot]", "put text in quotes"),
        ("pace: 0.6", "write name = value"),
        ("pace =\u00a00.6", "no-break"),
        ("pace = 1\nPace = 2", '"pace" is given twice'),
        ("pace = 1\npace = 2", "given twice at line 3"),
        ('senses = ["tilt", "Tilt"]', "listed 2 times"),
        ("[styel]\ncrouch = 1", 'did you mean "style"'),
        ("episode-steps = 100", 'did you mean "episode_steps"'),
        ('endings = ["tiped"]', 'did you mean "tipped"'),
        ('name = "\\u001b[2J"', "one line"),
    ],
)
def test_a_slip_in_a_task_file_is_explained(line, words, tmp_path):
    with pytest.raises(ThewError, match=f"task.toml: .*{re.escape(words)}"):
        read(tmp_path, "task.toml", f'task = "walk"\n{line}\n')


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("task.toml", 'tsak = "walk"', 'did you mean "task"'),
        ("task.toml", 'task = "walk"\n# für den Fuchs'.encode("cp1252"), "not UTF-8 text (line 2)"),
        ("creature.json", '{"height": 1,5}', "decimal point"),
        ("creature.json", '{\r"height": 1,\r}', "line 3, column 1 (}); no comma may follow"),
        ("creature.json", '{"height": 1 // metres\n}', "no comments"),
        ("creature.json", "{'height': 1}", "double quotes"),
        ("creature.json", '{"name": "rigs\\x"}', "backslash twice"),
        ("creature.json", '{"format": "thew-run", "version": 1}', "it is a thew-run file"),
    ],
)
def test_other_slips_are_explained(name, content, words, tmp_path):
    with pytest.raises(ThewError, match=f"{name}.*{re.escape(words)}"):
        read(tmp_path, name, content)
