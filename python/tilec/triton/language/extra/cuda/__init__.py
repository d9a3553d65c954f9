"""What Triton has for NVIDIA's GPUs alone."""

from ..._builtins import offer

__getattr__ = offer(__name__, "extra.cuda.")
