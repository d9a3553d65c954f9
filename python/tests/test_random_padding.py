"""Seeded random programs whose arrays end anywhere in their tiles, against NumPy.

The CPU stops each loop where the data ends, so padding must still count wherever it is seen.
Values are small whole numbers, infinities and NaNs, so the results are exact in any order.
"""

import importlib.util
import os
import random
from typing import NamedTuple

import numpy as np
import pytest

from processors import on_each_processor

SEEDS = int(os.environ.get("RANDOM_PADDING", "60"))
PADDINGS = [("ZERO", 0)] * 6 + [("NEG_INF", -np.inf), ("POS_INF", np.inf), ("NAN", np.nan)]
LENGTHS = [1, 2, 4, 16, 16, 64, 64, 128, 256]


class Tile(NamedTuple):
    """An expression for a matrix of float32, and what it must come to."""

    code: str
    value: np.ndarray


class Program:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.arguments, self.outputs = [], [], []
        tiles = [self.load(tuple(self.random.choices(LENGTHS, k=2)))]
        steps = [self.combine, self.mask, self.centre, self.transpose, self.reshape, self.scan]
        steps += [self.product, self.product, self.repeat, self.branch, self.interleave]
        for _ in range(self.random.randint(1, 5)):
            tiles.append(self.settle(self.random.choice(steps)(self.random.choice(tiles[-2:]))))
        self.store(tiles[-1])
        self.store(self.random.choice([self.reduce(tiles[-1]), tiles[-2]]))

    def source(self):
        parameters = ", ".join(f"a{i}" for i in range(len(self.arguments)))
        body = "".join(f"    {line}\n" for line in self.lines)
        return f"import tilec as ct\n\n@ct.kernel\ndef kernel({parameters}):\n{body}"

    def argument(self, value):
        self.arguments.append(value)
        return f"a{len(self.arguments) - 1}"

    def name(self, code):
        self.lines.append(f"t{len(self.lines)} = {code}")
        return f"t{len(self.lines) - 1}"

    def settle(self, tile):
        """Names it, and keeps its finite numbers exact in bfloat16."""
        name, value = self.name(tile.code), tile.value.astype(np.float32)
        is_large = np.isfinite(value) & (abs(value) > 16)
        if is_large.any():
            name = self.name(f"ct.where((abs({name}) > 16) & (abs({name}) < 1e30), 3.0, {name})")
        return Tile(name, np.where(is_large, np.float32(3), value))

    def extent(self, length):
        return self.random.choice([length, 1, max(length - 1, 1), self.random.randint(1, length)])

    def array(self, shape):
        array = self.numbers.integers(-2, 3, [self.extent(n) for n in shape]).astype(np.float32)
        return np.asfortranarray(array) if self.random.random() < 0.3 else array

    def coordinates(self, shape):
        rows, columns = (f"ct.arange({n}, dtype=ct.int32)" for n in shape)
        return f"{rows}[:, None]", f"{columns}[None, :]"

    def load(self, shape, paddings=PADDINGS):
        array, (mode, padding) = self.array(shape), self.random.choice(paddings)
        name, value = self.argument(array), np.full(shape, padding, np.float32)
        value[: array.shape[0], : array.shape[1]] = array
        code = f"ct.load({name}, (0, 0), {shape}, padding_mode=ct.PaddingMode.{mode})"
        if padding == 0 and self.random.random() < 0.3:
            code = f"ct.gather({name}, ({', '.join(self.coordinates(shape))}))"
        return Tile(self.name(code), value)

    def store(self, tile):
        out = self.array(tile.value.shape)
        name = self.argument(out)
        expected = tile.value[: out.shape[0], : out.shape[1]]
        places = f"({', '.join(self.coordinates(tile.value.shape))})"
        way = self.random.choice(["store", "store", "scatter", "atomic_add"])
        self.lines.append(f"ct.{way}({name}, {(0, 0) if way == 'store' else places}, {tile.code})")
        self.outputs.append((out, out + expected if way == "atomic_add" else expected))

    def combine(self, tile):
        other = self.load(tuple(self.random.choice([n, n, 1]) for n in tile.value.shape))
        code, function = self.random.choice(
            [("{} + {}", np.add), ("{} * {}", np.multiply), ("ct.maximum({}, {})", np.fmax)]
        )
        return Tile(code.format(tile.code, other.code), function(tile.value, other.value))

    def mask(self, tile):
        shape, axis = tile.value.shape, self.random.randrange(2)
        bound = self.random.randint(-1, shape[axis] + 1)
        relation, other = self.random.choice(["<", "<=", ">", ">="]), self.random.choice([0.0, 1.0])
        test = f"{self.coordinates(shape)[axis]} {relation} {self.argument(bound)}"
        holds = eval(f"places {relation} {bound}", {"places": np.indices(shape)[axis]})
        return Tile(f"ct.where({test}, {tile.code}, {other})", np.where(holds, tile.value, other))

    def reduce(self, tile):
        name, function = self.random.choice([("sum", np.add), ("max", np.fmax), ("min", np.fmin)])
        axis = self.random.choice([0, 1, 1, None])
        value = function.reduce(tile.value, axis, keepdims=True)
        return Tile(f"ct.{name}({tile.code}, {axis}, keepdims=True)", value)

    def centre(self, tile):
        middle = self.reduce(tile)
        return Tile(f"{tile.code} - {middle.code}", tile.value - middle.value)

    def transpose(self, tile):
        return Tile(f"{tile.code}.transpose()", tile.value.T)

    def reshape(self, tile):
        rows = min(self.random.choice(LENGTHS), tile.value.size)
        shape = (rows, tile.value.size // rows)
        return Tile(f"{tile.code}.reshape({shape})", tile.value.reshape(shape))

    def scan(self, tile):
        axis = self.random.randrange(2)
        return Tile(f"ct.cumsum({tile.code}, {axis})", tile.value.cumsum(axis))

    def interleave(self, tile):
        other = self.load(tile.value.shape)
        value = np.stack([tile.value, other.value], 2).reshape(len(tile.value), -1)
        pairs = f"ct.cat(({tile.code}[:, :, None], {other.code}[:, :, None]), 2)"
        return Tile(f"{pairs}.reshape({value.shape})", value)

    def product(self, tile):
        rows, columns = tile.value.shape
        if tile.value.size > 1 << 14 or max(rows, columns) > 256:
            return self.combine(tile)
        length = self.random.choice(LENGTHS)
        if self.random.random() < 0.5:
            left, right = tile, self.load((columns, length))
        else:
            left, right = self.load((length, rows)), tile
        acc = self.load((len(left.value), right.value.shape[1]))
        dtypes = ["float32", "float16", "bfloat16", "bfloat16"]
        dtype = self.random.choice(
            dtypes + ["int8"] * 4 * all(np.isfinite(x.value).all() for x in (left, right, acc))
        )
        sums = "int32" if dtype == "int8" else "float32"
        factors = ", ".join(f"{x.code}.astype(ct.{dtype})" for x in (left, right))
        code = f"ct.mma({factors}, {acc.code}.astype(ct.{sums})).astype(ct.float32)"
        return Tile(code, (left.value[:, :, None] * right.value).sum(1) + acc.value)

    def repeat(self, tile):
        turns, other = self.random.randint(0, 3), self.load(tile.value.shape)
        name, value, axis = self.name(tile.code), tile.value, self.random.randrange(2)
        self.lines.append(f"for _ in range({self.argument(turns)}):")
        if self.random.random() < 0.5:
            self.lines.append(f"    {name} = {name} + {other.code}")
            return Tile(name, value + turns * other.value if turns else value)
        self.lines.append(f"    {name} = {other.code} + ct.max({name}, {axis}, keepdims=True)")
        for _ in range(turns):
            value = other.value + np.fmax.reduce(value, axis, keepdims=True)
        return Tile(name, value)

    def branch(self, tile):
        taken, other, name = self.random.randrange(2), self.combine(tile), self.name(tile.code)
        self.lines += [f"if {self.argument(taken)} > 0:", f"    {name} = {other.code}"]
        return Tile(name, other.value if taken else tile.value)


@on_each_processor
@pytest.mark.parametrize("seed", range(SEEDS))
def test_padding_counts_wherever_it_is_seen(processor, seed, tmp_path):
    with np.errstate(invalid="ignore"):
        program = Program(seed)
    file = tmp_path / "program.py"
    file.write_text(program.source())
    spec = importlib.util.spec_from_file_location(f"padding_{seed}", file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    processor.launch((1,), module.kernel, tuple(program.arguments))
    for out, expected in program.outputs:
        np.testing.assert_array_equal(out, expected, program.source())
