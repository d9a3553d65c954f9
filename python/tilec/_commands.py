"""The commands that a wheel puts on PATH. Each hands its process over to the native program."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def _run(name: str) -> NoReturn:
    # Python ignores this signal, and exec would pass that on.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / name, [name, *sys.argv[1:]])


def tile_cache() -> NoReturn:
    _run("tile-cache")


def tile_compile() -> NoReturn:
    _run("tile-compile")


def tile_opt() -> NoReturn:
    _run("tile-opt")


def tile_serve() -> NoReturn:
    _run("tile-serve")
