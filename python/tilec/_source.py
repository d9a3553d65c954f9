"""Finds the text from which Python compiled a function.

A file may be edited after it was imported, and a kernel must still mean what Python loaded. So
every version of a file that has been seen is kept, and one is used only if it predates the
process or compiles to the function's own bytecode.
"""

from __future__ import annotations

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FunctionType

_MAX_VERSIONS = 8

# The source of each code object that came from another process, by its id, while it lives.
received: dict[int, tuple[bytes, int, bytes]] = {}


class _Version:
    """The contents of a file at one time."""

    def __init__(self, data: bytes, changed_ns: int) -> None:
        self.data = data
        self.changed_ns = changed_ns
        self._codes: list[CodeType] | None = None
        self._lines: list[bytes] | None = None

    def find_line(self, code: CodeType) -> int | None:
        """Where this version defines a function whose bytecode is `code`."""
        if self._codes is None:
            self._codes = _compile_quietly(self.data, code)
        lines = [
            other.co_firstlineno
            for other in self._codes
            if other.co_name == code.co_name
            and other.replace(co_firstlineno=code.co_firstlineno) == code
        ]
        return min(lines, key=lambda line: abs(line - code.co_firstlineno), default=None)

    def text_from(self, line: int) -> bytes:
        if self._lines is None:
            self._lines = _to_utf8(self.data).splitlines(keepends=True)
        return b"".join(self._lines[line - 1 :])


def _to_utf8(data: bytes) -> bytes:
    if any(b"coding" in line for line in data.split(b"\n", 2)[:2]):
        from importlib.util import decode_source  # Slow to import, and seldom needed.

        return decode_source(data).encode()
    return data.removeprefix(b"\xef\xbb\xbf")


def _walk(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield from _walk(constant)


def _compile_quietly(data: bytes, like: CodeType) -> list[CodeType]:
    import warnings

    # At a prompt, this import holds for all later statements.
    flags = like.co_flags & annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return list(_walk(compile(data, like.co_filename, "exec", flags, dont_inherit=True)))
        except (SyntaxError, ValueError):
            return []


def _find_process_start_ns() -> int:
    """By the clock of file times, rounded up; 0 if it cannot be told."""
    try:
        with open("/proc/self/stat", "rb") as file:
            ticks = int(file.read().rpartition(b")")[2].split()[19]) + 1
    except OSError:
        return 0
    boot_ns = time.time_ns() - time.clock_gettime_ns(time.CLOCK_BOOTTIME)
    return boot_ns + ticks * 10**9 // os.sysconf("SC_CLK_TCK")


_PROCESS_START_NS = _find_process_start_ns()

# Newest first.
_versions: dict[str, list[_Version]] = {}


def remember_file(filename: str) -> list[_Version]:
    """Keeps what `filename` holds now, and returns every version of it that is kept."""
    known = _versions.get(filename, [])
    try:
        with open(filename, "rb") as file:
            data = file.read()
            changed_ns = os.fstat(file.fileno()).st_ctime_ns
    except (OSError, ValueError):
        return known
    if all(version.data != data for version in known):
        known = _versions[filename] = [_Version(data, changed_ns), *known[: _MAX_VERSIONS - 1]]
    return known


def _is_notebook_cell(filename: str) -> bool:
    """A cell may have a file for debuggers, but is not compiled as one."""
    entry = getattr(sys.modules.get("linecache"), "cache", {}).get(filename, ())
    return len(entry) == 4 and entry[1] is None  # Registered with no modification time.


def _is_lambda(code: CodeType) -> bool:
    return code.co_name == "<lambda>"


def _cut_source(code: CodeType, text: bytes, line: int) -> tuple[bytes, int, bytes] | str:
    """`text` starts at `line`; for a lambda, which is spelled as a `def`, it is the whole file."""
    if not _is_lambda(code):
        return os.fsencode(code.co_filename), line, text
    from ._lambdas import spell_as_def

    if spelled := spell_as_def(code, text, line):
        return os.fsencode(code.co_filename), line, spelled.encode()
    return f"the lambda on line {line} of {code.co_filename} cannot be found; write it with def"


def _search(code: CodeType, version: _Version, line: int | None) -> tuple[bytes, int, bytes] | str:
    """Empty unless `version` has the function, which is taken for granted if it has a `line`."""
    if (line := line or version.find_line(code)) is None:
        return ""
    return _cut_source(code, version.text_from(1 if _is_lambda(code) else line), line)


def find_source(code: CodeType, function: FunctionType) -> tuple[bytes, int, bytes] | str:
    """The file, the first line and the text from there on; or else why there is no source."""
    if id(code) in received:
        return received[id(code)]
    filename, line = code.co_filename, code.co_firstlineno
    versions = [] if _is_notebook_cell(filename) else remember_file(filename)
    for version in versions:
        is_untouched = len(versions) == 1 and version.changed_ns < _PROCESS_START_NS
        if found := _search(code, version, line if is_untouched else None):
            return found
    if versions:
        return (
            f"{filename} has been edited since '{code.co_name}' was imported from it; "
            "reload the module or restart Python"
        )

    # Notebooks, doctests and zipped packages have no file, and register their text here.
    import linecache

    from ._prompts import list_typed_texts

    lines = linecache.getlines(filename, function.__globals__)
    if lines := lines[0 if _is_lambda(code) else line - 1 :]:
        return _cut_source(code, "".join(lines).encode(), line)
    for text in list_typed_texts(code):
        if found := _search(code, _Version(text.encode(errors="replace"), 0), None):
            return found
    return (
        f"the source of '{code.co_name}' cannot be read from {filename}; "
        "define it in a file, a notebook or a terminal's prompt"
    )


def read_cached_text(filename: str) -> str:
    """Of a file, or of a notebook's cell, which is in none."""
    import linecache

    return "".join(linecache.getlines(filename))
