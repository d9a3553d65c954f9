"""`driver.active` tells of the current device.

In Triton `triton.runtime.driver` is both a module and an object in it. Here they are one.
"""

from __future__ import annotations

import sys

from ..backends.driver import Driver

driver = sys.modules[__name__]
default = active = Driver()


def set_active(replacement: Driver) -> None:
    """Changes what programs are told. A launch still runs where its tensors are."""
    global active
    active = replacement


def reset_active() -> None:
    set_active(default)
