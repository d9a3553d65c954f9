"""Helpers for the host."""

from .._lazy import make_getattr

__getattr__ = make_getattr(__name__, {})
