import pytest

from thew.cli.main import execute


@pytest.fixture
def refused(capfd, monkeypatch, tmp_path):
    """Like `support.commands.refusal` in `tmp_path`, but without the second or two that a new process takes."""
    monkeypatch.chdir(tmp_path)

    def refused(*arguments):
        capfd.readouterr()
        assert execute(list(map(str, arguments))) != 0
        (line,) = capfd.readouterr().err.splitlines()
        assert line.startswith("thew: ")
        assert "internal error" not in line
        return line

    return refused
