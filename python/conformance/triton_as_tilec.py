"""A pytest plugin for Triton's own tests, on top of tilec.pytest_plugin.

docs/conformance.md has its use. These tests import helpers from inside Triton's package, which are
loaded here from the checkout or from an installed Triton. A test ends as skipped when it looks at
Triton's IR or assembly, after any check of results that comes before that.
"""

import argparse
import importlib.util
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import pytest

import tilec.triton
from tilec.triton.compiler import compiler

pytest_plugins = ["tilec.pytest_plugin", "outside_suite"]

# Plain Python on PyTorch and NumPy, with no part in compiling.
HELPERS = ("_internal_testing", "tools.mxfp")


class HelperFinder:
    def __init__(self, folders):
        self.folders = folders

    def find_spec(self, name, path=None, target=None):
        helper = name.removeprefix("tilec.triton.")
        if name == helper or helper not in HELPERS:
            return None
        files = (folder / f"{helper.replace('.', '/')}.py" for folder in self.folders)
        file = next(filter(Path.exists, files), None)
        return file and importlib.util.spec_from_file_location(name, file)


def pytest_load_initial_conftests(args):
    places = [Path(argument.partition("::")[0]).resolve() for argument in args]
    folders = [parent / "python/triton" for place in places for parent in place.parents]
    if installed := PathFinder.find_spec("triton"):
        folders += map(Path, installed.submodule_search_locations)
    sys.meta_path.append(HelperFinder(folders))


def refuse_stage(self, stage):
    pytest.skip(f"inspects Triton's {stage}")


def pytest_configure(config):
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setattr(compiler._Stages, "__getitem__", refuse_stage)
    # The helpers ask for its version, to know whether descriptors work.
    patch.setattr(tilec.triton.knobs.nvidia, "ptxas", argparse.Namespace(version="13.0"), False)
