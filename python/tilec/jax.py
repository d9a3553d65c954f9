"""Kernels as operations of JAX, with the interface of `cuda.tile.jax`."""

from __future__ import annotations

import dataclasses
import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.export
import jax.extend
import numpy as np
from jax.interpreters import mlir

from . import _dataclasses, _kernel, _native
from ._errors import TileArgumentError
from ._tracing import StandIn, trace

__all__ = ["InputOutput", "OutputPlaceholder", "cutile_call"]

_TARGET = "tilec_launch"


@dataclasses.dataclass
class OutputPlaceholder:
    """An array that JAX allocates, the kernel fills and `cutile_call` returns."""

    shape: tuple[int, ...]
    dtype: Any


@dataclasses.dataclass
class InputOutput:
    """An array that the kernel updates. `cutile_call` returns the new value."""

    array: jax.Array


@dataclasses.dataclass(frozen=True)
class _Slot:
    """Which of the operation's operands and results an array is. It may be one of each."""

    operand: int | None
    result: int | None


class _Arrays:
    """The arrays among a launch's arguments, in order."""

    def __init__(self) -> None:
        self.operands: list[jax.Array] = []
        self.results: list[Any] = []
        self.slots: list[_Slot] = []
        self.labels: list[str] = []

    def take(self, arg: Any, label: str) -> object:
        """`arg`, with a stand-in for each array."""
        if isinstance(arg, OutputPlaceholder):
            dtype = jax.dtypes.canonicalize_dtype(arg.dtype)
            return self._add(label, None, jax.core.ShapedArray(tuple(arg.shape), dtype))
        if isinstance(arg, InputOutput):
            array = jax.numpy.asarray(arg.array)
            return self._add(label, array, jax.typeof(array).update(weak_type=False))
        if isinstance(arg, jax.Array | np.ndarray):
            return self._add(label, jax.numpy.asarray(arg), None)
        if type(arg) is tuple:
            return tuple(self.take(item, label) for item in arg)
        if hasattr(type(arg), "__dataclass_fields__"):
            fields = self.take(_dataclasses.split_argument(arg)[1], label)
            return _dataclasses.make_instance(type(arg), fields)  # type: ignore[arg-type]
        if isinstance(arg, list):
            raise TypeError(f"{label}: JAX cannot pass a list; use a tuple")
        if hasattr(type(arg), "__dlpack__") or hasattr(arg, "__cuda_array_interface__"):
            raise TypeError(f"{label}: expected an array of JAX, not {type(arg).__name__!r}")
        return arg

    def _add(self, label: str, operand: Any, result: Any) -> StandIn:
        array = operand if result is None else result
        if any(jax.export.is_symbolic_dim(extent) for extent in array.shape):
            raise NotImplementedError(f"{label}: the shape {array.shape} is symbolic")
        slot = _Slot(
            None if operand is None else len(self.operands),
            None if result is None else len(self.results),
        )
        self.operands += [] if operand is None else [operand]
        self.results += [] if result is None else [result]
        self.slots.append(slot)
        self.labels.append(label)
        # XLA may give any two equal inputs one buffer, while each result has its own.
        place = 0 if result is None else len(self.results)
        return StandIn(str(array.dtype), array.shape, place=place)


@dataclasses.dataclass(frozen=True)
class _Call:
    """The primitive's parameter. JAX reuses what it has compiled for an equal one."""

    kernel: _kernel.kernel
    grid: tuple[int, ...]
    slots: tuple[_Slot, ...]
    results: tuple[Any, ...]
    # The key of the IR, which follows the kernel's globals; the signature; the scalars' bits.
    identity: tuple[object, ...]
    origin: _native.Origin = dataclasses.field(compare=False)
    args: Sequence[object] = dataclasses.field(compare=False)

    def __repr__(self) -> str:
        return f"{self.kernel._pyfunc.__name__}({self.origin.signature}) over {self.grid}"


def cutile_call(grid: Sequence[int], kernel: _kernel.kernel, args: Sequence[Any]) -> Any:
    """Launches `kernel` as an operation of JAX, in or out of `jax.jit`, on the CPU or CUDA.

    A plain array among `args` is only read. Each `OutputPlaceholder` and `InputOutput` gives a
    result: one is returned as it is, and several as a tuple, in the order of the arguments.
    """
    if not isinstance(kernel, _kernel.kernel):
        raise TypeError(
            "cutile_call takes a function decorated with @ct.kernel alone, "
            f"not {type(kernel).__name__!r}"
        )
    if not isinstance(args, tuple | list):
        raise TypeError(f"a kernel's arguments must be a tuple, not {type(args).__name__!r}")
    blocks = tuple(_native.read_grid(grid))
    name = kernel._pyfunc.__name__
    arrays = _Arrays()
    stand_ins = [arrays.take(arg, f"argument {i} of {name!r}") for i, arg in enumerate(args, 1)]
    origin, is_written = trace(kernel, stand_ins)
    for label, slot, written in zip(arrays.labels, arrays.slots, is_written, strict=True):
        if written and slot.result is None:
            raise TileArgumentError(
                f"{label} is only an input, but the kernel may write it; "
                "pass an InputOutput or an OutputPlaceholder"
            )
    if not arrays.results:
        raise ValueError(f"{name!r} has no output here, so JAX would never run it")

    scalars = kernel._describe(stand_ins)[-1]
    identity = origin.key, origin.signature, *scalars
    call = _Call(
        kernel, blocks, tuple(arrays.slots), tuple(arrays.results), identity, origin, stand_ins
    )
    results = _primitive.bind(*arrays.operands, call=call)
    return results[0] if len(results) == 1 else tuple(results)


def _lower(get_target: Callable[[], str], context: Any, *operands: Any, call: _Call) -> Any:
    code = call.kernel._compile_again(call.origin, get_target())
    buffers = [
        len(operands) + slot.result if slot.result is not None else slot.operand or 0
        for slot in call.slots
    ]
    data = _native.write_xla_call(code, call.grid, call.args, buffers)
    aliases = {s.operand: s.result for s in call.slots if None not in (s.operand, s.result)}
    rule = jax.ffi.ffi_lowering(_TARGET, operand_output_aliases=aliases)
    return rule(context, *operands, call=data, key=hashlib.sha256(data).hexdigest())


def _get_cuda_target() -> str:
    return _native.get_cuda_target(jax.local_devices(backend="cuda")[0].local_hardware_id)


_primitive = jax.extend.core.Primitive(_TARGET)
_primitive.multiple_results = True
_primitive.def_impl(jax.jit(_primitive.bind, static_argnames="call"))
_primitive.def_abstract_eval(lambda *operands, call: call.results)
# A stored program may run on another processor, where code for this very one would crash.
mlir.register_lowering(_primitive, partial(_lower, _native.get_portable_cpu_target), platform="cpu")
mlir.register_lowering(_primitive, partial(_lower, _get_cuda_target), platform="cuda")
jax.ffi.register_ffi_target(_TARGET, _native.get_xla_handler(False), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, _native.get_xla_handler(True), platform="CUDA")
