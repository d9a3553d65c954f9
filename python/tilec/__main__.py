"""`python -m tilec`: calls `tilec.install()`, and then runs a program as `python` would."""

from __future__ import annotations

import argparse
import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any

from . import _native
from ._dropin import install
from ._errors import TileError


def _make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m tilec",
        usage="%(prog)s [options] (SCRIPT | -m MODULE | -c CODE) [ARGUMENT ...]",
        description="Runs a program in which `import cuda.tile` gives tilec.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"tilec {_native.version}")
    parser.add_argument(
        "--device",
        help="put PyTorch's CUDA tensors on the host, and run kernels on 'cpu', or in the "
        "simulator for a GPU such as 'sm_90'",
    )
    parser.add_argument("--capability", help="the compute capability to report, such as 10.0")
    return parser


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """The options, and the program with its arguments."""
    at = 0
    while at < len(words) and words[at].startswith("-") and words[at][:2] not in ("-m", "-c"):
        at += 2 if words[at] in ("--device", "--capability") else 1
    program = words[at:]
    if program and program[0][:2] in ("-m", "-c") and program[0][2:]:
        program[:1] = program[0][:2], program[0][2:]
    return words[:at], program


def _set_first_path(path: str) -> None:
    """Replaces the current folder, which `python -m` has put there unless told not to."""
    if not (sys.flags.isolated or getattr(sys.flags, "safe_path", False)):
        sys.path[0] = path


def _run(program: list[str]) -> None:
    # It stays in place, for threads and exit handlers that pickle what the program defines.
    main: Any = ModuleType("__main__")
    main.__builtins__ = builtins
    sys.modules["__main__"] = main
    # What the interpreter itself calls for -m and for a folder.
    run_module = vars(runpy)["_run_module_as_main"]
    first = program[0]
    sys.argv = [first, *program[2:]] if first in ("-m", "-c") else program
    if first == "-m":
        run_module(program[1])
    elif first == "-c":
        _set_first_path("")
        exec(compile(program[1], "<string>", "exec", dont_inherit=True), vars(main))
    elif pkgutil.get_importer(first):
        _set_first_path(os.path.abspath(first))
        run_module("__main__", alter_argv=False)
    else:
        _set_first_path(os.path.dirname(os.path.realpath(first)))
        main.__file__ = path = os.path.abspath(first)
        main.__loader__ = loader = SourceFileLoader("__main__", path)
        exec(loader.source_to_code(loader.get_data(path), path), vars(main))


def _main() -> None:
    parser = _make_parser()
    words, program = _split(sys.argv[1:])
    options = parser.parse_args(words)
    if program in ([], ["-m"], ["-c"]):
        parser.error("there is no program to run")
    if program[0] not in ("-m", "-c") and not os.path.exists(program[0]):
        parser.error(f"there is no file {program[0]!r}")
    try:
        install(options.device, capability=options.capability)
    except (TileError, ValueError) as error:
        parser.error(str(error))
    _run(program)


if __name__ == "__main__":
    _main()
