"""A folder with a program that compiles and launches a kernel, for the tests of the cache."""

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import processes

# SETUP runs after the imports, which another user might not be allowed to read.
MAIN = """
    import array, ctypes, hashlib, json, os, resource, sys, threading, warnings
    import tilec as ct
    import helper

    GLOBAL = 10

    def define(captured):
        @ct.kernel
        def kernel(out, constant: ct.Constant[int]):
            value = helper.value() + helper.X + GLOBAL + captured + constant
            ct.store(out, (0,), ct.full((1,), value, ct.int32))

        return kernel

    kernel = define(100)

    def obtain(constant=0):
        target = os.environ.get("TARGET", "cpu")
        compiled = ct.compile(kernel, f"int32[:], {constant}", target)
        out = array.array("i", [0])
        if target == "cpu":
            ct.launch(None, (1,), compiled, (out, constant))
        digest = hashlib.sha256(compiled.binary).hexdigest()
        return {"value": out[0], "bytes": digest, "key": compiled.key, "cache": compiled.cache}

    def become(user, group=None):
        os.setgroups([] if group is None else [group])
        os.setgid(user)
        os.setuid(user)

    finish = dict
    exec(os.environ.get("SETUP", ""))
    print(json.dumps({**obtain(), **ct.cache.stats(), **finish()}))
"""

HELPER = "X = 1000\n\ndef value():\n    return 1\n"
VALUE = 1111

# The assembler's stand-in notes each run, does ASSEMBLER, and wraps the PTX as a cubin.
ASSEMBLER = """\
    #!/bin/sh
    [ "$1" = --version ] && exec echo "release ${RELEASE:-1}"
    [ -w . ] && echo $$ >> assemblers
    eval "$ASSEMBLER"
    { printf '\\177ELF'; cat "$3"; } > "$5"
"""

# With no entry in /etc/passwd.
ALICE, BOB, TEAM = 60001, 60002, 60003


def find_command(name):
    folders = [os.environ["PATH"], str(Path(sys.executable).parent)]
    return shutil.which(name, path=os.pathsep.join(folders))


@functools.cache
def has_users():
    probe = f"import os; os.setgroups([{TEAM}]); os.setuid({ALICE})"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0


def unprivileged():
    """SETUP for a user whom modes bind."""
    if os.geteuid() != 0:
        return ""
    if not has_users():
        pytest.skip("root ignores modes, and cannot become another user here")
    return f"become({ALICE})"


@functools.cache
def uncached_bytes(target, assembler):
    with open_site() as site:
        ptxas = {"TILEC_PTXAS": site.assembler} if assembler == "fake" else {}
        return site.report(TILEC_CACHE="off", TARGET=target, **ptxas)["bytes"]


class Site:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "root"
        self.tmp = self.make_folder("tmp", 0o1777)
        self.script = processes.write(folder / "main.py", MAIN)
        self.helper = processes.write(folder / "helper.py", HELPER)
        self.assembler = processes.write(folder / "ptxas", ASSEMBLER)
        for path in (folder, self.script, self.helper, self.assembler):
            path.chmod(0o755)
        self.with_assembler = {"TARGET": "sm_80", "TILEC_PTXAS": self.assembler}
        self.defaults = {
            "TILEC_CACHE_DIR": self.root,
            "TILEC_TMP_DIR": None,
            "TMPDIR": self.tmp,
            "XDG_CACHE_HOME": None,
        }

    def make_folder(self, name, mode):
        (self.folder / name).mkdir()
        (self.folder / name).chmod(mode)
        return self.folder / name

    def start(self, **settings):
        return processes.start(self.script, **{**self.defaults, **settings})

    def report(self, warnings=0, **settings):
        report, errors = processes.finish(self.start(**settings))
        assert len(errors) == warnings, errors
        return report

    def check(self, report, settings):
        """Where the kernel came from, having checked that it is the one of the cache off."""
        target = settings.get("TARGET", "cpu")
        assembler = "fake" if "TILEC_PTXAS" in settings else "real"
        assert report["bytes"] == uncached_bytes(target, assembler)
        assert report["value"] == (VALUE if target == "cpu" else 0)
        return report["cache"]

    def run(self, warnings=0, **settings):
        return self.check(self.report(warnings, **settings), settings)

    def command(self, name, *arguments, status=0, **settings):
        """The standard output and error of a native command."""
        result = subprocess.run(
            [find_command(name), *map(str, arguments)],
            env=processes.environment(**{**self.defaults, **settings}),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == status, result.stdout
        return result.stdout

    def entries(self, **settings):
        return json.loads(self.command("tile-cache", "list", "--json", **settings))

    def snapshot(self):
        """Changes with any write in the site."""
        return {path: path.lstat().st_ctime_ns for path in self.folder.rglob("*")}


@contextlib.contextmanager
def open_site():
    # Not under tmp_path, which admits no other user.
    with tempfile.TemporaryDirectory(prefix="tilec-site-") as folder:
        yield Site(Path(folder))
