"""The operator `tilec::launch`, which every launch in a graph is a call of."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import operator
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.autograd.forward_ad import _set_fwd_grad_enabled

from .. import _native, _tensors
from .._errors import TileArgumentError
from . import _names
from ._eager import find_stream
from ._forms import Forms

# `grids` has three numbers, or three for each configuration. `is_written` says which of the two
# lists each of the form's arrays is in.
_SCHEMA = (
    "(str kernel, str form, SymInt[] grids, bool[] is_written, Tensor(a!)[] written, "
    "Tensor[] read, Scalar[] scalars) -> ()"
)

_recorded: contextvars.ContextVar[list[torch.Tensor]] = contextvars.ContextVar("recorded")


def _pick_grid(grids: list[int], configs: Sequence[object], config: object) -> list[int]:
    start = 3 * configs.index(config)
    return grids[start : start + 3]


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
    writes = known.find_written()
    if writes != is_written and any(map(operator.gt, writes, is_written)):
        raise TileArgumentError(
            f"kernel {kernel} now writes a tensor that it only read when this graph was traced; "
            "call torch.compiler.reset(), and clear PyTorch's cache if the graph came from there"
        )
    grid = grids if len(grids) == 3 else functools.partial(_pick_grid, grids, found.configs)
    tensors = written + read
    _native.launch(find_stream(tensors), grid, found, known.join(is_written, [*tensors, *scalars]))


# Not a `torch.library.custom_op`, whose layers of Python for autograd take longer than all the
# rest. `call` refuses what needs a derivative, and a launch gives what it writes a new version.
_library = torch.library.Library("tilec", "FRAGMENT")
_library.define(f"launch{_SCHEMA}", tags=[torch.Tag.pt2_compliant_tag])
_library.impl("launch", torch.compiler.disable(_run), "CompositeExplicitAutograd")
_library.impl("launch", torch.library.fallthrough_kernel, "Autograd")
torch.library.register_fake("tilec::launch", lambda kernel, *_: _names.keep(kernel), lib=_library)
_launch = torch.ops.tilec.launch.default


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
    # Below a mode, the operator could not tell that its tensors have no tangents.
    with (
        _set_fwd_grad_enabled(False) if _tensors.is_in_forward_mode() else contextlib.nullcontext()
    ):
        _launch(name, form, sides, is_written, written, read, parts.scalars)
    # The kernel may have run on what these wrap, or not at all.
    torch.autograd.graph.increment_version(written)


@contextlib.contextmanager
def record_writes() -> Iterator[list[torch.Tensor]]:
    """Collects the tensors that this thread's launches may write."""
    token = _recorded.set([])
    try:
        yield _recorded.get()
    finally:
        _recorded.reset(token)
