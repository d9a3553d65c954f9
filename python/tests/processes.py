"""Runs Python files in new processes, for what only a new process can show."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import tilec

PACKAGE_PARENT = str(Path(tilec.__file__).parent.parent)


def write(path, text):
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def environment(**settings):
    """Each of `settings` sets a variable of the environment, or with None removes it."""
    variables = {
        **os.environ,
        "PYTHONPATH": PACKAGE_PARENT,
        "PYTHONDONTWRITEBYTECODE": "1",
        **settings,
    }
    return {name: str(value) for name, value in variables.items() if value is not None}


def start(script, *options, **settings):
    return subprocess.Popen(
        [sys.executable, *options, str(script)],
        env=environment(**settings),
        cwd=script.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    """The JSON that the script printed, and its lines of standard error. It must succeed."""
    try:
        output, errors = process.communicate(timeout=300)
    finally:
        process.kill()
    assert process.returncode == 0, errors
    return json.loads(output), errors.splitlines()


def run(script, *options, **settings):
    return finish(start(script, *options, **settings))
