"""`cuda.tile._exception`, where most exceptions have a second name."""

# ruff: noqa: F403, F405

from ..._errors import *

CompilerExecutionError = TileCompilerExecutionError
CompilerTimeoutError = TileCompilerTimeoutError
InternalCompilerError = TileCompilerError = InternalError = TileInternalError
InvalidValueError = TileValueError
RecursionLimitError = TileRecursionError
StaticAssertionError = TileStaticAssertionError
StaticEvalError = TileStaticEvalError
TypeCheckingError = TileTypeError
UnsupportedCallError = TileError
UnsupportedFeatureError = TileUnsupportedFeatureError
UnsupportedSyntaxError = TileSyntaxError
