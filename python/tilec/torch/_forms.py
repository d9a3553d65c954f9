"""A launch's arguments, split into what an operator can take: tensors, numbers and a form.

The form is JSON with all the rest, which is also all that decides which arrays are written:

    [["array", "float32", [null], [null]], ["tuple", ["scalar", 0.0], ["value", 256]]]

An array has its static extents and strides, and a scalar has the zero of its type.
"""

from __future__ import annotations

import itertools
import json
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch

from .. import _dataclasses, _dtypes, _interop, _native
from .._annotations import Parameter
from .._errors import TileError
from .._tracing import StandIn, trace
from ..tune import TunedKernel

Node = list[Any]
_Picker = Callable[[Sequence[object]], Sequence[object]]

_NUMBER_TYPES = ((torch.SymBool, bool), (torch.SymInt, int), (torch.SymFloat, float))


def _pick_static(values: Sequence[Any], axes: Sequence[int]) -> list[int | None]:
    """Reading a symbolic value makes PyTorch trace again for each other one."""
    picked: list[int | None] = [None] * len(values)
    for axis in axes:
        if -len(values) <= axis < len(values):
            picked[axis] = int(values[axis])
    return picked


class Parts:
    """Takes arguments apart. The frontend checks later that they suit the kernel."""

    def __init__(self) -> None:
        self.tensors: list[torch.Tensor] = []
        self.scalars: list[Any] = []

    def add(self, arg: Any, parameter: Parameter) -> Node:
        if isinstance(arg, torch.Tensor):
            self.tensors.append(arg)
            return [
                "array",
                str(arg.dtype).removeprefix("torch."),
                _pick_static(arg.shape, parameter.array.static_shape_dims),
                _pick_static(arg.stride(), parameter.array.static_stride_dims),
            ]
        if isinstance(arg, np.bool | np.number):
            arg = arg.item()
        for kinds in _NUMBER_TYPES:
            if isinstance(arg, kinds):
                plain = kinds[1]
                if parameter.is_constant:
                    return ["value", plain(arg)]
                self.scalars.append(arg)
                return ["scalar", plain()]
        if type(arg) is tuple:
            return ["tuple", *self._add_items(arg, parameter)]
        if isinstance(arg, list):
            return ["list", *(self.add(item, parameter) for item in arg)]
        if member := _interop.name_enum_member(arg):
            return ["enum", *member]
        if arg is None or isinstance(arg, str):
            return ["value", arg]
        if dtype := _interop.name_dtype(arg):
            return ["dtype", dtype]
        if hasattr(type(arg), "__dataclass_fields__"):
            name, fields = _dataclasses.split_argument(arg)
            return ["dataclass", name, *self._add_items(fields, parameter)]
        raise TypeError(f"expected a tensor, a number or a constant, not {type(arg).__name__!r}")

    def _add_items(self, items: Sequence[object], parameter: Parameter) -> Iterator[Node]:
        annotated = parameter.items or [parameter]
        for i, item in enumerate(items):
            yield self.add(item, annotated[min(i, len(annotated) - 1)])


def _join(nodes: Sequence[Node], get_leaf: Callable[[Node], object]) -> list[object]:
    """The inverse of `Parts.add`. `get_leaf` gives each array and scalar."""
    args: list[object] = []
    for node in nodes:
        match node[0]:
            case "array" | "scalar":
                args.append(get_leaf(node))
            case "value":
                args.append(node[1])
            case "tuple":
                args.append(tuple(_join(node[1:], get_leaf)))
            case "list":
                args.append(_join(node[1:], get_leaf))
            case "enum":
                args.append(_find_class(node[1])[node[2]])
            case "dtype":
                args.append(_find_dtype(node[1]))
            case _:
                fields = tuple(_join(node[2:], get_leaf))
                args.append(_dataclasses.make_instance(_find_class(node[1]), fields))
    return args


def _find_class(name: str) -> Any:
    if (found := _interop.find_class(name)) is None:
        raise LookupError(f"the graph passes a {name}, which this process does not have")
    return found


def _find_dtype(name: str) -> object:
    if (found := getattr(_dtypes, "bool_" if name in ("bool", "bool_") else name, None)) is None:
        raise TypeError(f"the dtype {name} is not supported")
    return found


def _make_stand_in(node: Node) -> object:
    if node[0] == "scalar":
        return node[1]
    shape, strides = ([1 if n is None else n for n in numbers] for numbers in node[2:])
    return StandIn(node[1], shape, strides)


class Form:
    """One form of one kernel's arguments."""

    def __init__(self, kernel: Any, text: str) -> None:
        self._kernel = kernel
        self._nodes: list[Node] = json.loads(text)
        self._origins: Sequence[_native.Origin] = ()
        self._is_written: list[bool] = []
        self._values = [node[1] for node in self._nodes if node[0] == "value"]
        self._pickers: dict[tuple[bool, ...], _Picker] = {}

    def join(self, is_written: Sequence[bool], leaves: list[object]) -> Sequence[object]:
        """`leaves` are the tensors that are written, then the others, and then the scalars."""
        flags = tuple(is_written)
        if (pick := self._pickers.get(flags)) is None:
            pick = self._pickers[flags] = self._make_picker(flags)
        return pick(leaves + self._values)

    def _make_picker(self, is_written: Sequence[bool]) -> _Picker:
        written, read = itertools.count(), itertools.count(sum(is_written))
        arrays = [next(written if flag else read) for flag in is_written]

        def pick(leaves: Sequence[object]) -> list[object]:
            found = {
                "array": map(leaves.__getitem__, arrays),
                "scalar": iter(leaves[len(arrays) :]),
            }
            return _join(self._nodes, lambda node: next(found[node[0]]))

        kinds = [node[0] for node in self._nodes]
        if len(kinds) < 2 or not {"array", "scalar", "value"}.issuperset(kinds):
            return pick
        # The usual arguments have no parts, and are only to be put in order.
        places: dict[str, Iterator[int]] = {
            "array": iter(arrays),
            "scalar": itertools.count(len(arrays)),
            "value": itertools.count(len(arrays) + kinds.count("scalar")),
        }
        return operator.itemgetter(*(next(places[kind]) for kind in kinds))

    def find_written(self) -> list[bool]:
        """For each tensor, whether the kernel may write it, in any of its configurations."""
        if not self._origins or not all(map(_native.Origin.is_current, self._origins)):
            origins, flags = zip(*self._trace(_join(self._nodes, _make_stand_in)), strict=True)
            self._is_written = [any(column) for column in zip(*flags, strict=True)]
            self._origins = origins
        return self._is_written

    def _trace(self, args: Sequence[object]) -> list[tuple[_native.Origin, list[bool]]]:
        if not isinstance(self._kernel, TunedKernel):
            return [trace(self._kernel, args)]
        traces, errors = [], []
        for config in self._kernel.configs:
            try:
                traces.append(trace(*self._kernel._apply(config, args)))
            except TileError as error:  # Tuning skips this configuration too.
                errors.append(error)
        if not traces:
            raise errors[0]
        return traces


class Forms:
    """The forms in which a kernel has been launched. The kernel holds them."""

    @staticmethod
    def of(kernel: Any) -> Forms:
        if "_torch_forms" not in vars(kernel):
            kernel._torch_forms = Forms(kernel)
        forms: Forms = kernel._torch_forms
        return forms

    def __init__(self, kernel: Any) -> None:
        is_tuned = isinstance(kernel, TunedKernel)
        parameters = (kernel.kernel if is_tuned else kernel)._parameters
        self._parameters = [p for p in parameters if not (is_tuned and p.name in kernel.configs[0])]
        self._kernel = kernel
        self._forms: dict[str, Form] = {}

    def split(self, args: Sequence[object]) -> tuple[str, Parts]:
        name, count = self._kernel.__name__, len(self._parameters)
        if len(args) != count:
            raise TypeError(f"kernel {name!r} takes {count} arguments, not {len(args)}")
        parts, nodes = Parts(), []
        for arg, parameter in zip(args, self._parameters, strict=True):
            try:
                nodes.append(parts.add(arg, parameter))
            except TypeError as error:
                place = f"argument {parameter.name!r} of kernel {name!r}"
                raise TypeError(f"{place}: {error}") from None
        return json.dumps(nodes), parts

    def __getitem__(self, text: str) -> Form:
        if text not in self._forms:
            self._forms[text] = Form(self._kernel, text)
        return self._forms[text]
