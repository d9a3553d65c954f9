"""What Triton has for AMD's GPUs alone."""

from ..._builtins import offer

__getattr__ = offer(__name__, "extra.hip.")
