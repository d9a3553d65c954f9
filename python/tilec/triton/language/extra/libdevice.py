"""The functions of NVIDIA's libdevice, for every target."""

from .._builtins import offer

__getattr__ = offer(__name__, "extra.libdevice.")
