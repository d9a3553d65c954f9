"""tilec has no interpreter, since it compiles for the CPU."""

from .jit import JITFunction


class InterpretedFunction(JITFunction):
    """What Inductor makes of a kernel under TRITON_INTERPRET. It is compiled like any other."""
