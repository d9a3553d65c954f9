"""The kinds of device. One driver and one compiler serve them all."""

from __future__ import annotations

from .compiler import BaseBackend as BaseBackend
from .driver import Driver


class Backend:
    compiler = BaseBackend
    driver = Driver


backends = {name: Backend() for name in ("cpu", "nvidia", "amd")}
