"""Importing the package, and the names in it."""

import functools
import inspect
import pickle
import subprocess

import numpy as np
import pytest

import processes
import tilec as ct
from cache_site import find_command
from tilec import _native

IMPORT = """
    import sys
    before = set(sys.modules)
    import tilec as ct
    modules = sorted(name for name in set(sys.modules) - before if not name.startswith("tilec"))
    libraries = open("/proc/self/maps").read()
    ct.cache.stats()
    import json
    print(json.dumps([modules, libraries]))
"""


def test_importing_loads_little_and_creates_nothing(tmp_path):
    script = processes.write(tmp_path / "main.py", IMPORT)
    (modules, libraries), errors = processes.run(
        script, HOME=tmp_path, TILEC_TMP_DIR=tmp_path, TILEC_CACHE_DIR=None, XDG_CACHE_HOME=None
    )
    assert set(modules) <= {"__future__", "atexit"}
    assert not any(name in libraries for name in ("libcuda", "amdhip", "tilec_simulator"))
    assert (errors, list(tmp_path.iterdir())) == ([], [script])


def spell(function):
    """The parameters as the frontend lists them."""
    parameters = list(inspect.signature(function).parameters.values())
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
    text = str(bare)[1:-1]
    for parameter in parameters:
        if isinstance(parameter.default, ct.PaddingMode | ct.MemoryOrder | ct.MemoryScope):
            text = text.replace(repr(parameter.default), str(parameter.default))
    return text


def test_each_builtin_has_a_stub_with_its_parameters():
    stubs = {}
    for name in _native.list_builtins():
        stub = functools.reduce(getattr, name.split("."), ct)
        assert stub.__doc__, name
        stubs[name] = spell(stub)
    assert stubs == _native.list_builtins()


def test_no_stub_lacks_a_builtin():
    assert {name for name in dir(ct) if hasattr(getattr(ct, name), "__wrapped__")} <= set(
        _native.list_builtins()
    )


def test_builtins_run_only_in_kernels():
    with pytest.raises(RuntimeError, match=r"ct\.bid can be called only in a kernel"):
        ct.bid(0)


def test_every_public_name_is_listed():
    assert {"launch", "kernel", "load", "float16", "PaddingMode", "Tile"} <= set(ct.__all__)
    assert all(hasattr(ct, name) for name in dir(ct))
    assert not hasattr(ct, "no_such_name")


def test_cdiv_rounds_up_on_the_host():
    assert [ct.cdiv(n, 4) for n in (-5, -4, 0, 1, 4, 5)] == [-1, -1, 0, 1, 1, 2]
    assert [ct.cdiv(n, -4) for n in (-5, -4, 0, 1, 4, 5)] == [2, 1, 0, 0, -1, -1]
    assert ct.cdiv(np.uint8(255), np.uint8(2)) == 128


def test_dtypes_are_singletons():
    assert pickle.loads(pickle.dumps(ct.bfloat16)) is ct.bfloat16
    assert (ct.bfloat16.name, ct.bfloat16.bitwidth) == ("bfloat16", 16)


@pytest.mark.parametrize("command", ["tile-cache", "tile-compile", "tile-opt", "tile-serve"])
def test_commands_load_no_library_from_the_current_folder(command, tmp_path):
    for library in ("libstdc++.so.6", "libzstd.so.1", "libm.so.6"):
        (tmp_path / library).write_text("not a library")
    printed = subprocess.check_output([find_command(command), "--help"], cwd=tmp_path, text=True)
    assert command in printed
