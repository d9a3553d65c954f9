"""The places where Python keeps what was typed at a prompt, or given to `python -c`."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Iterator
from itertools import islice
from types import CodeType

# Decorators, comments and closing brackets start in the first column too, within one statement.
_MAX_UNINDENTED_LINES = 16


def _list_from_history(code: CodeType) -> Iterator[str]:
    """The runs of readline's history that may be the statement of `code`, the latest first."""
    if (readline := sys.modules.get("readline")) is None:
        return
    count = readline.get_current_history_length()
    lines = [f"{readline.get_history_item(i + 1) or ''}\n" for i in range(count)]
    mark = "lambda" if code.co_name == "<lambda>" else f"def {code.co_name}"
    unindented = [i for i, line in enumerate(lines) if not line[0].isspace()] + [count]
    for at in reversed(range(count)):
        if mark not in lines[at]:
            continue
        for start in islice((i for i in reversed(unindented) if i <= at), _MAX_UNINDENTED_LINES):
            for end in islice((i for i in unindented if i > at), _MAX_UNINDENTED_LINES):
                yield "".join(lines[start:end])


def list_typed_texts(code: CodeType) -> Iterator[str]:
    """Texts that may define `code`. The caller finds out which one does, by compiling it."""
    # From 3.13, Python keeps each statement of a prompt, under its code objects.
    if find_lines := getattr(linecache, "_getlines_from_code", None):
        yield "".join(find_lines(code))
    if sys.argv[:1] == ["-c"]:
        command = sys.orig_argv[-len(sys.argv)]
        yield command
        yield command.partition("c")[2]  # As in `python -c"..."`.
    if code.co_filename.startswith("<"):
        yield from _list_from_history(code)
