"""Functions beside the language's own."""

from .._builtins import offer

__getattr__ = offer(__name__, "extra.")
