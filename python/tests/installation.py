"""An installed tilec, and copies of examples/deploy that are built against it."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import tilec

CHECKOUT = Path(__file__).parents[2]
CC = shutil.which("cc") or "clang-22"
CXX = shutil.which("c++") or "clang++-22"


def run(*command, cwd=None, **settings):
    """What the command printed, on both streams, and its status."""
    environment = {**os.environ, "CC": CC, "CXX": CXX, **settings}
    # These would make a build a part of the `make test` that runs it.
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
        environment.pop(name, None)
    return subprocess.run(
        command,
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """A wheel is a prefix already. A build is installed, and then moved."""
    package = Path(tilec.__file__).parent
    if (package / "bin").is_dir():
        yield package
        return
    folder = tmp_path_factory.mktemp("installed")
    succeed("cmake", "--install", package.parents[1], "--prefix", folder / "first")
    yield (folder / "first").rename(folder / "tilec")
    shutil.rmtree(folder)


def build_program(prefix, source, *options, compiler=CC):
    """Compiles and links a file of C or C++ with every warning as an error."""
    program = source.with_suffix("")
    warnings = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-pedantic", "-Werror"]
    library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    succeed(compiler, source, *options, *warnings, *library, "-ltilec_runtime", "-o", program)
    return program
