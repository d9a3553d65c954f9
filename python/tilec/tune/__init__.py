"""Finds the fastest of a kernel's configurations, and remembers it. See docs/tuning.md."""

from ._autotune import TunedKernel, autotune
from ._results import Measurement, TuningResult
from ._search import exhaustive_search

__all__ = ["Measurement", "TunedKernel", "TuningResult", "autotune", "exhaustive_search"]
