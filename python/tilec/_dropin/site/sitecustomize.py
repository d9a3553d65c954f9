"""Calls `tilec.install()` in the children of a process that has called it."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec


def _run_hidden_namesake() -> None:
    """Python runs only the first sitecustomize on its path."""
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec(__name__, [path for path in sys.path if path != here])
    if spec and spec.loader:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


# A child may be the Python of another environment.
if find_spec("tilec"):
    import tilec

    tilec.install()
_run_hidden_namesake()
