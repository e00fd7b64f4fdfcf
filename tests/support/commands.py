"""Running the `thew` command as a user would."""

import subprocess
import sys


def run_thew(*arguments, timeout=300, **options):
    command = [sys.executable, "-m", "thew.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False, **options)


def succeed(*arguments, **options):
    """Run a command that must work, and return its standard output."""
    result = run_thew(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(*arguments, **options):
    """Run a command that must fail with one plain line, and return the line."""
    result = run_thew(*arguments, **options)
    assert result.returncode != 0, result.stdout
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert result.stderr.startswith("thew: ")
    assert "internal error" not in result.stderr
    return result.stderr.strip()
