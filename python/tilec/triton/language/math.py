"""Elementwise functions."""

from ._builtins import offer

__getattr__ = offer(__name__, "math.", "")
