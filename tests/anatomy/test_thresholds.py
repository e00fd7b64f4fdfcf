"""Auto Setup's thresholds are named at the top of their stage, and never written into its code."""

import ast
from pathlib import Path

import pytest

STAGES = sorted((Path(__file__).resolve().parents[2] / "addon" / "anatomy").glob("*.py"))
GUARD = 1e-9  # and anything smaller only keeps a division or a comparison clear of zero


def bare_fractions(node):
    """The numbers with a fractional part, but for shares of a progress bar, exponents and the half that rounds."""
    match node:
        case ast.Call(func=ast.Name(id="progress" | "report")):
            return
        case ast.BinOp(op=ast.Pow()) | ast.BinOp(op=ast.Add(), right=ast.Constant(value=0.5)):
            yield from bare_fractions(node.left)
            return
    if isinstance(node, ast.Constant) and isinstance(node.value, float) and node.value % 1 > GUARD:
        yield node.lineno, node.value
    for child in ast.iter_child_nodes(node):
        yield from bare_fractions(child)


def test_the_check_sees_a_bare_threshold():
    assert list(bare_fractions(ast.parse("share > 0.35 and gap / max(span, 1e-30) < 1.0"))) == [(1, 0.35)]


@pytest.mark.parametrize("path", STAGES, ids=lambda path: path.stem)
def test_no_function_holds_a_bare_threshold(path):
    tree = ast.parse(path.read_text(encoding="utf-8"))
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    assert not [found for function in functions for found in bare_fractions(function)]
