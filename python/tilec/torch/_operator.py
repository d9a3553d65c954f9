"""The operator `tilec::launch`, which every launch in a graph is a call of."""

from __future__ import annotations

import contextlib
import contextvars
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.autograd.forward_ad import _set_fwd_grad_enabled

from .. import _native, _tensors
from .._errors import TileArgumentError
from . import _names
from ._forms import Forms

# `grids` has three numbers, or three for each configuration. `is_written` says which of the two
# lists each of the form's arrays is in.
_SCHEMA = (
    "(str kernel, str form, SymInt[] grids, bool[] is_written, Tensor(a!)[] written, "
    "Tensor[] read, Scalar[] scalars) -> ()"
)

_recorded: contextvars.ContextVar[list[torch.Tensor]] = contextvars.ContextVar("recorded")


def _find_stream(tensors: Sequence[torch.Tensor]) -> object:
    if tensors and tensors[0].is_cuda:
        return torch.cuda.current_stream(tensors[0].device)
    if torch.cuda.is_initialized() and (not tensors or any(t.is_pinned() for t in tensors)):
        return torch.cuda.current_stream()
    return None


def _run(
    kernel: str,
    form: str,
    grids: list[int],
    is_written: list[bool],
    written: list[torch.Tensor],
    read: list[torch.Tensor],
    scalars: list[object],
) -> None:
    found = _names.find(kernel)
    known = Forms.of(found)[form]
    if any(map(operator.gt, known.find_written(), is_written)):
        raise TileArgumentError(
            f"kernel {kernel} now writes a tensor that it only read when this graph was traced; "
            "call torch.compiler.reset(), and clear PyTorch's cache if the graph came from there"
        )
    sources = iter(read), iter(written)
    args = known.join((next(sources[flag]) for flag in is_written), iter(scalars))

    def get_grid(config: dict[str, Any]) -> list[int]:
        start = 3 * found.configs.index(config)
        return grids[start : start + 3]

    stream = _find_stream([*written, *read])
    _native.launch(stream, grids if len(grids) == 3 else get_grid, found, args)


_launch = torch.library.custom_op("tilec::launch", _run, mutates_args=["written"], schema=_SCHEMA)
_launch.register_fake(lambda kernel, *rest: _names.keep(kernel))


def _read_grid(grid: Any) -> list[Any]:
    """Three sides, of which a symbolic one stays so."""
    if not isinstance(grid, tuple | list):
        return _native.read_grid(grid)
    sides = _native.read_grid([1 if isinstance(side, torch.SymInt) else side for side in grid])
    for axis, side in enumerate(grid):
        if isinstance(side, torch.SymInt):
            sides[axis] = side
    return sides


def call(name: str, kernel: Any, grids: Sequence[object], args: Sequence[object]) -> None:
    """The tensors may be real or fake."""
    forms = Forms.of(kernel)
    form, parts = forms.split(args)
    if torch.is_grad_enabled() and any(map(_tensors.requires_grad, parts.tensors)):
        raise RuntimeError(
            f"a tensor requires grad, but a launch of {kernel.__name__!r} has no derivative; "
            "launch in a tilec.torch.custom_op or a torch.autograd.Function, or detach the tensor"
        )
    for tensor in parts.tensors:
        _tensors.check_no_tangent(tensor, f"a tensor passed to {kernel.__name__!r}")
    is_written = forms[form].find_written()
    read: list[torch.Tensor] = []
    written: list[torch.Tensor] = []
    for tensor, flag in zip(parts.tensors, is_written, strict=True):
        (written if flag else read).append(tensor)
    _recorded.get([]).extend(written)
    sides = [side for grid in grids for side in _read_grid(grid)]
    # The operator could not tell that its tensors have no tangents.
    with (
        _set_fwd_grad_enabled(False) if _tensors.is_in_forward_mode() else contextlib.nullcontext()
    ):
        _launch(name, form, sides, is_written, written, read, parts.scalars)


@contextlib.contextmanager
def record_writes() -> Iterator[list[torch.Tensor]]:
    """Collects the tensors that this thread's launches may write."""
    token = _recorded.set([])
    try:
        yield _recorded.get()
    finally:
        _recorded.reset(token)
