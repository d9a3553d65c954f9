"""The part of the tile language that random_loops.py writes, run by Python on NumPy arrays.

An access that a kernel leaves unchecked raises IndexError here if it is outside its array.
"""

import types

import ml_dtypes
import numpy as np


class Array:
    def __init__(self, values):
        self.values, self.shape, self.dtype = values, values.shape, values.dtype
        self.strides = tuple(stride // values.itemsize for stride in values.strides)

    def slice(self, axis, start, stop):
        if not 0 <= start <= stop <= self.shape[axis]:
            raise IndexError(f"slice {start}:{stop} of {self.shape[axis]}")
        return Array(self.values[(slice(None),) * axis + (slice(start, stop),)])

    def get_raw_memory(self):
        return self

    def load_offset(self, offsets, mask=True, padding_value=0):
        return gather(Array(self.values.ravel("K")), (offsets,), mask, padding_value, False)


def locate(array, indices, mask=True, check_bounds=True):
    """Which elements of a tile are accessed, and their indices."""
    *indices, mask = np.broadcast_arrays(*indices, mask)
    inside = np.all([(i >= 0) & (i < n) for i, n in zip(indices, array.shape, strict=True)], 0)
    if not check_bounds and (mask & ~inside).any():
        raise IndexError("an unchecked access is outside its array")
    return mask & inside, tuple(i[mask & inside] for i in indices)


def gather(array, indices, mask=True, padding_value=0, check_bounds=True):
    taken, places = locate(array, indices, mask, check_bounds)
    result = np.full(taken.shape, padding_value, array.dtype)
    result[taken] = array.values[places]
    return result


def scatter(array, indices, tile):
    taken, places = locate(array, indices)
    array.values[places] = tile[taken]


def atomic_add(array, indices, tile, **_):
    old = gather(array, indices)
    scatter(array, indices, old + tile)
    return old


def cover(index, shape):
    return np.ix_(*(i * n + np.arange(n) for i, n in zip(index, shape, strict=True)))


def load(array, index, shape, order=None, **_):
    if not shape:
        return array.values[index]
    return gather(Array(array.values.transpose(order or range(len(shape)))), cover(index, shape))


def load_advanced_indexing(array, indices, **_):
    return gather(array, np.ix_(*indices))


def mma(x, y, acc, **_):
    return acc + (x.astype(float) @ y.astype(float)).astype(acc.dtype)


def run(source, grid, args):
    """Runs the kernel `loops` of `source`, which imports nothing, a block at a time."""
    ct = types.SimpleNamespace(
        **{name: getattr(np, name) for name in ("int8", "int32", "float16", "float32")},
        **{name: getattr(np, name) for name in ("arange", "zeros", "minimum", "maximum", "sum")},
        **{f.__name__: f for f in (gather, scatter, load, load_advanced_indexing, mma)},
        bfloat16=ml_dtypes.bfloat16,
        float8_e5m2=ml_dtypes.float8_e5m2,
        tfloat32=np.float32,
        PaddingMode=types.SimpleNamespace(ZERO=None),
        Slice=lambda start, length: start + np.arange(length),
        assume_divisible_by=lambda value, _: value,
        atomic_add=atomic_add,
        MemoryOrder=types.SimpleNamespace(RELAXED=None),
        kernel=lambda function: function,
        num_blocks=lambda _: grid,
        store=lambda array, index, tile: scatter(array, cover(index, tile.shape), tile),
    )
    names = {"ct": ct}
    exec(source, names)
    for block in range(grid):
        ct.bid = lambda _, block=block: block
        names["loops"](*(Array(x) if isinstance(x, np.ndarray) else x for x in args))
