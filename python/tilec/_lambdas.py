"""Finds the text of a lambda that host code made. One line may have several."""

from __future__ import annotations

import ast
from types import CodeType
from typing import Any


def _summarize(code: CodeType) -> object:
    """What tells two lambdas apart, and does not depend on where they are written."""
    constants = [_summarize(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    return code.co_code, code.co_names, code.co_varnames, code.co_freevars, constants


def _compile_alone(text: str, cells: tuple[str, ...]) -> CodeType:
    code = compile(f"lambda {', '.join(cells)}: ({text})", "<lambda>", "eval", dont_inherit=True)
    for _ in range(2):
        code = [c for c in code.co_consts if isinstance(c, CodeType)][-1]
    return code


def _find_node(code: CodeType, nodes: list[ast.Lambda], line: int) -> ast.Lambda | None:
    if len(nodes) == 1:
        return nodes[0]
    for node in nodes:
        if _summarize(_compile_alone(ast.unparse(node), code.co_freevars)) == _summarize(code):
            return node
    # A call through an imported module compiles differently on its own, but has the same columns.
    positions: Any = getattr(code, "co_positions", tuple)()
    ends = [(row - code.co_firstlineno + line, end) for _, row, _, end in positions if row and end]
    last = max(ends, default=None)
    return next((n for n in nodes if (n.body.end_lineno, n.body.end_col_offset) == last), None)


def spell_as_def(code: CodeType, file: bytes, line: int) -> str | None:
    """A function that does what the lambda `code` does, which starts on `line` of `file`."""
    nodes = ast.walk(ast.parse(file.decode()))
    candidates = [node for node in nodes if isinstance(node, ast.Lambda) and node.lineno == line]
    node = _find_node(code, candidates, line)
    if node is None:
        return None
    return f"def lambda_({ast.unparse(node.args)}): return {ast.unparse(node.body)}\n"
