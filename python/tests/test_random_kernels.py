"""Seeded random programs of views, reductions, scans, products, loops and memory, against NumPy.

Every value is a small whole number, so the results are exact in any order and any dtype.
"""

import importlib.util
import math
import os
import random
from dataclasses import dataclass

import numpy as np
import pytest

DTYPES = ["float16", "float16", "float32", "int8", "int32", "int64", "float64"]
MAX_ELEMENTS = 8192
SEEDS = int(os.environ.get("RANDOM_KERNELS", "60"))


@dataclass
class Tile:
    """An expression in the kernel, and what it must come to."""

    code: str
    value: np.ndarray

    @property
    def shape(self):
        return self.value.shape

    @property
    def dtype(self):
        return self.value.dtype.name


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.lines = []
        self.arrays = []
        self.outputs = []
        self.tiles = [self.load(self.shape(), self.random.choice(DTYPES))]
        steps = [self.reshape, self.permute, self.reduce, self.combine, self.product, self.branch]
        steps += [self.scan, self.join, self.replace_part, self.rewrite, self.repeat, self.batch]
        for _ in range(self.random.randint(2, 6)):
            tile = self.random.choice(steps)(self.random.choice(self.tiles[-2:]))
            self.tiles.append(self.name(tile))
        for tile in self.tiles[-2:]:
            self.store(tile)

    def source(self):
        parameters = ", ".join(f"a{i}" for i in range(len(self.arrays)))
        body = "".join(f"    {line}\n" for line in self.lines)
        return f"import tilec as ct\n\n@ct.kernel\ndef kernel({parameters}):\n{body}"

    def name(self, tile):
        name = f"t{len(self.lines)}"
        self.lines.append(f"{name} = {tile.code}")
        return Tile(name, tile.value)

    def shape(self, elements=None, rank=None):
        shape = [1] * (rank or self.random.randint(1, 3))
        for _ in range(int(math.log2(elements or 2 ** self.random.randint(0, 13)))):
            shape[self.random.randrange(len(shape))] *= 2
        return tuple(shape)

    def array(self, shape, dtype):
        """An argument that may fall short of `shape`, and its contents padded with zeros."""
        extents = [max(1, n - self.random.choice([0, 0, 0, 1, 8])) for n in shape]
        array = self.numbers.integers(0, 4, extents).astype(dtype, order=self.random.choice("CCF"))
        self.arrays.append(array)
        padded = np.pad(array, [(0, n - m) for n, m in zip(shape, extents, strict=True)])
        return f"a{len(self.arrays) - 1}", padded

    def coordinates(self, shape, index):
        def along(axis, n):
            unit = tuple(n if i == axis else 1 for i in range(len(shape)))
            return f"{index[axis]} * {n} + ct.arange({n}, dtype=ct.int32).reshape({unit})"

        return "(" + "".join(f"{along(axis, n)}, " for axis, n in enumerate(shape)) + ")"

    def read(self, array, shape, index):
        if self.random.random() < 0.3:
            return f"ct.gather({array}, {self.coordinates(shape, index)})"
        index = "".join(f"{i}, " for i in index)
        return f"ct.load({array}, ({index}), {shape}, padding_mode=ct.PaddingMode.ZERO)"

    def load(self, shape, dtype):
        array, value = self.array(shape, dtype)
        return self.name(Tile(self.read(array, shape, [0] * len(shape)), value))

    def store(self, tile):
        array, _ = self.array(tile.shape, tile.dtype)
        self.arrays[-1].fill(-1)
        self.outputs.append((self.arrays[-1], tile.value))
        origin = (0,) * len(tile.shape)
        if self.random.random() < 0.3:
            self.lines.append(
                f"ct.scatter({array}, {self.coordinates(tile.shape, origin)}, {tile.code})"
            )
        else:
            self.lines.append(f"ct.store({array}, {origin}, {tile.code})")

    def small(self, tile, dtype=None):
        dtype = dtype or self.random.choice(DTYPES)
        code = f"(({tile.code}).astype(ct.int32) & 3).astype(ct.{dtype})"
        return Tile(code, (tile.value.astype(np.int32) & 3).astype(dtype))

    def reshape(self, tile, rank=None):
        shape = self.shape(tile.value.size, rank)
        return Tile(f"{tile.code}.reshape({shape})", tile.value.reshape(shape))

    def permute(self, tile):
        axes = tuple(self.random.sample(range(len(tile.shape)), len(tile.shape)))
        return Tile(f"{tile.code}.permute({axes})", tile.value.transpose(axes))

    def reduce(self, tile):
        axis = self.random.randrange(len(tile.shape))
        kind = self.random.choice(["sum", "sum", "max", "argmax"])
        if kind == "sum":
            tile = Tile(f"{tile.code}.astype(ct.int32)", tile.value.astype(np.int32))
        value = getattr(np, kind)(tile.value, axis, keepdims=True)
        return self.small(Tile(f"ct.{kind}({tile.code}, {axis}, keepdims=True)", value))

    def combine(self, tile):
        def fits(shape):
            pairs = list(zip(shape, tile.shape, strict=False))
            return (
                len(shape) == len(tile.shape)
                and all(n == m or 1 in (n, m) for n, m in pairs)
                and math.prod(map(max, pairs)) <= MAX_ELEMENTS
            )

        shape = tuple(self.random.choice([n, 1, 8 if n == 1 else n]) for n in tile.shape)
        others = [other for other in self.tiles if other is not tile and fits(other.shape)]
        other = self.random.choice([*others, self.load(shape if fits(shape) else (1,), tile.dtype)])
        code = f"{tile.code} + {other.code}.astype(ct.{tile.dtype})"
        return self.small(Tile(code, tile.value + other.value))

    def branch(self, tile):
        other = self.load(tile.shape, tile.dtype)
        taken = self.random.randint(0, 1)
        code = f"{tile.code} if ct.bid(0) < {taken} else {other.code}"
        return Tile(code, tile.value if taken else other.value)

    def scan(self, tile):
        axis, reverse = self.random.randrange(len(tile.shape)), self.random.random() < 0.5
        code, value = f"{tile.code}.astype(ct.int32)", tile.value.astype(np.int32)
        value = np.flip(value, axis) if reverse else value
        if self.random.random() < 0.5:
            code, value = f"ct.cumsum({code}, {axis}, reverse={reverse})", value.cumsum(axis)
        else:
            # The last that is not zero, which depends on the order of the operands.
            function = "lambda a, b: ct.where(b != 0, b, a)"
            code = f"ct.scan({code}, {axis}, {function}, 0, reverse={reverse})"
            value = np.frompyfunc(lambda a, b: b or a, 2, 1).accumulate(value, axis, object)
        return self.small(Tile(code, np.flip(value, axis) if reverse else value))

    def join(self, tile):
        if tile.value.size * 2 > MAX_ELEMENTS:
            return tile
        axis, other = self.random.randrange(len(tile.shape)), self.load(tile.shape, tile.dtype)
        code = f"ct.cat(({tile.code}, {other.code}), {axis})"
        return Tile(code, np.concatenate([tile.value, other.value], axis))

    def replace_part(self, tile):
        """Copies one part over another. An index may be known only at run time."""
        shape = tuple(max(1, n >> self.random.randint(0, 2)) for n in tile.shape)

        def place():
            index = [self.random.randrange(n // m) for n, m in zip(tile.shape, shape, strict=True)]
            code = "".join(f"{i}{self.random.choice(['', ' + ct.bid(0)'])}, " for i in index)
            cuts = tuple(slice(i * m, i * m + m) for i, m in zip(index, shape, strict=True))
            return f"({code})", cuts

        (source, taken), (target, given), value = place(), place(), tile.value.copy()
        value[given] = tile.value[taken]
        return Tile(f"{tile.code}.insert({target}, {tile.code}.extract({source}, {shape}))", value)

    def rewrite(self, tile):
        """Writes to an array and reads it back backwards, a few times over."""
        array, size, trips = f"a{len(self.arrays)}", tile.value.size, self.random.randint(1, 3)
        self.arrays.append(np.zeros(size, tile.dtype))
        flat = self.name(Tile(f"{tile.code}.reshape(-1)", None)).code
        self.lines.append(f"for i in range({trips}):")
        self.lines.append(f"    ct.store({array}, 0, {flat})")
        backwards = f"{size - 1} - ct.arange({size}, dtype=ct.int32)"
        self.lines.append(f"    {flat} = ct.gather({array}, {backwards})")
        return Tile(
            f"{flat}.reshape({tile.shape})", np.flip(tile.value) if trips % 2 else tile.value
        )

    def repeat(self, tile):
        """A loop whose end depends on the tile."""
        state = self.name(Tile(f"{tile.code}.astype(ct.int32)", tile.value.astype(np.int32)))
        self.lines.append(f"while ct.max({state.code}) < 9:")
        self.lines.append(f"    {state.code} += ct.min({state.code}, -1, keepdims=True) + 1")
        while state.value.max() < 9:
            state.value = state.value + state.value.min(-1, keepdims=True) + 1
        return self.small(state)

    def batch(self, tile):
        if len(tile.shape) != 3 or max(tile.shape) > 32:
            return self.reshape(tile, 3)
        count, _, k = tile.shape
        left = self.small(tile, "float16")
        right = self.load((self.random.choice([1, count]), k, 8), "float16")
        return self.small(Tile(f"{left.code} @ {right.code}", left.value @ right.value))

    def product(self, tile):
        """A loop over k, in which the left operand is `tile` throughout or is loaded afresh."""
        dtype = self.random.choice(["float16", "float16", "float16", "float32", "int8"])
        wide = "int32" if dtype == "int8" else "float32"
        m, n, k = (self.random.choice([1, 8, 16, 32, 32, 64, 64]) for _ in range(3))
        trips = self.random.randint(1, 5)
        if len(tile.shape) == 2 and max(tile.shape) <= 128:
            (m, k), left = tile.shape, self.name(self.small(tile, dtype))
            left.value = np.tile(left.value, trips)
        else:
            array, value = self.array((m, k * trips), dtype)
            left = Tile(self.read(array, (m, k), [0, "i"]), value)
        array, value = self.array((n, k * trips), dtype)
        right = Tile(f"{self.read(array, (n, k), [0, 'i'])}.transpose()", value.T)
        acc = self.name(Tile(f"ct.zeros(({m}, {n}), ct.{wide})", None)).code
        self.lines.append(f"for i in range({trips}):")
        self.lines.append(f"    {acc} = ct.mma({left.code}, {right.code}, {acc})")
        return self.small(Tile(acc, left.value.astype(wide) @ right.value.astype(wide)))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_program_matches_numpy(device, seed, tmp_path):
    program = Program(seed)
    path = tmp_path / "random_kernel.py"
    path.write_text(program.source())
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    device.launch((1,), module.kernel, tuple(program.arrays))

    for actual, expected in program.outputs:
        kept = expected[tuple(map(slice, actual.shape))]
        np.testing.assert_array_equal(actual, kept, err_msg=program.source())
