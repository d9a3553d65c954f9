"""Compiling with no launch, and its results."""

from .._lazy import make_getattr

__getattr__ = make_getattr(
    __name__,
    {".compiler": "ASTSource CompiledKernel compile make_backend", ".errors": "CompilationError"},
)
