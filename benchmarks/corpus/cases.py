"""What a case of the corpus is, and the arrays that it is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import ml_dtypes  # noqa: F401 (gives NumPy the names of its dtypes)
import numpy as np

Array: TypeAlias = Any


@dataclass(frozen=True)
class Problem:
    """A launch, and each of its outputs beside what NumPy says that it should then hold."""

    kernel: Any
    grid: tuple[int, ...]
    args: tuple[Any, ...]
    expected: list[tuple[Array, Array]]
    # As a share of an output's largest value.
    tolerance: float = 0.015


class Data:
    """Makes the same random arrays in every run."""

    def __init__(self) -> None:
        self.random = np.random.default_rng(0)

    def normal(self, *shape: int, dtype: str = "bfloat16", scale: float = 1) -> Array:
        return (scale * self.random.standard_normal(shape, np.float32)).astype(dtype)

    def uniform(self, low: float, high: float, *shape: int, dtype: str = "float32") -> Array:
        return self.random.uniform(low, high, shape).astype(dtype)

    def integers(self, low: int, high: int, *shape: int, dtype: str = "int32") -> Array:
        return self.random.integers(low, high, shape).astype(dtype)

    def shuffled(self, *shape: int) -> Array:
        return self.random.permutation(int(np.prod(shape))).astype("int32").reshape(shape)


def zeros(*shape: int, dtype: str = "bfloat16") -> Array:
    return np.zeros(shape, dtype)


def indices(*values: Any) -> Array:
    return np.array(values, "int32")


def wide(array: Array) -> Array:
    return array.astype("float64")


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    make: Callable[[Data], Problem]
    # These two decide which matrix instruction is the best: the operands' type as the kernel
    # multiplies them (half, tfloat32, fp8, int8 or scaled), and whether a product has
    # under 64 rows.
    operands: str
    few_rows: bool

    def problem(self) -> Problem:
        return self.make(Data())


CASES: dict[str, Case] = {}
Maker: TypeAlias = Callable[[Data], Problem]


def case(operands: str = "half", *, few_rows: bool = False) -> Callable[[Maker], Maker]:
    """Adds a function to `CASES`, under its own name and in its module's group."""

    def add(make: Maker) -> Maker:
        group = make.__module__.rpartition(".")[2]
        CASES[make.__name__] = Case(make.__name__, group, make, operands, few_rows)
        return make

    return add
