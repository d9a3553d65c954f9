"""The names that kernels use: `import tilec.triton.language as tl`."""

# ruff: noqa: F403

from __future__ import annotations

from . import core as core
from ._builtins import offer
from ._types import *
from ._values import *

__getattr__ = offer(__name__, "math.", "", sources={".standard": "_log2"})
