"""Every command that reads a file, given one that is missing or is not what it should be."""

import pytest


def engine(*values):
    return pytest.param(*values, marks=pytest.mark.engine)


@pytest.mark.parametrize("content", [None, b'{"format": \xff\x00 nonsense'], ids=["missing", "malformed"])
@pytest.mark.parametrize(
    ("command", "source", "output"),
    [
        ("rig IN -o OUT", "in.fbx", "out.json"),
        ("rig IN -o OUT", "in.blend", "out.json"),
        ("check IN --json", "in.json", "out.json"),
        ("bake rig.blend IN -o OUT", "in.npz", "out.blend"),
        engine("mjcf IN -o OUT", "in.json", "out.xml"),
        engine("train IN --task walk -o OUT", "in.json", "out"),
        engine("eval IN --json", "in.safetensors", "out.json"),
        engine("play IN -o OUT", "in.safetensors", "out.npz"),
    ],
)
def test_the_file_is_named_and_the_output_is_kept(command, source, output, content, refused, tmp_path):
    files = {tmp_path / output: b"precious"} | ({tmp_path / source: content} if content else {})
    for path, data in files.items():
        path.write_bytes(data)
    command += " --overwrite" * ("-o" in command.split() and not command.startswith("train"))
    assert source in refused(*command.replace("IN", source).replace("OUT", output).split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files
