"""Random numbers."""

from ._builtins import offer

__getattr__ = offer(__name__, "")
