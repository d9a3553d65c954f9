"""The same as `extra.libdevice`."""

from ..._builtins import offer

__getattr__ = offer(__name__, "extra.libdevice.")
