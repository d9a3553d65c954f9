"""What `importlib.metadata` says of the packages that tilec stands in for."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Sequence
from importlib.metadata import Distribution, DistributionFinder
from pathlib import Path

from .. import _native
from .packages import Package


class _StandIn(Distribution):
    def __init__(self, package: Package) -> None:
        self._texts = {
            "METADATA": f"Metadata-Version: 2.1\nName: {package.distribution}\n"
            f"Version: {package.version}\nSummary: Provided by tilec {_native.version}\n",
            "top_level.txt": package.name.partition(".")[0] + "\n",
        }

    def read_text(self, filename: str) -> str | None:
        return self._texts.get(filename)

    def locate_file(self, path: str | os.PathLike[str]) -> Path:
        return Path(__file__).parents[2] / path


def find_distributions(
    packages: Sequence[Package], context: DistributionFinder.Context
) -> Iterable[Distribution]:
    # An installer asks about one folder, and must be told what is really there.
    if list(context.path) != sys.path:
        return []
    wanted = context.name and re.sub(r"[-_.]+", "-", context.name).lower()
    return [_StandIn(each) for each in packages if wanted in (None, each.distribution)]
