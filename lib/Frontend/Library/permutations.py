"""Sorting and rolling, as networks of exchanges between elements whose numbers differ in one bit.

An exchange keeps a GPU's layout, so it stays in a thread, is a shuffle, or crosses shared memory,
by where that bit lies. Tiles are flattened, so that a CPU fills its vectors however short the axis.
Neighbours along the axis are then `stride` apart.
"""

import math

import tilec as ct

# Tiles of one shape, whose elements are ordered by the first and then by the second.
Keys = tuple[ct.Tile, ...]


def log2(n: int) -> int:
    return n.bit_length() - 1


def number(x: ct.Tile) -> ct.Tile:
    return ct.arange(x.shape[0], dtype=ct.int32)


def has_bit(x: ct.Tile, bit: int) -> ct.Tile:
    """`number(x) & bit != 0`, in a form that is a constant where a GPU's registers hold the bit."""
    is_upper = ct.arange(2, dtype=ct.int32)[:, None] != 0
    return ct.broadcast_to(is_upper, (x.shape[0] // bit // 2, 2, bit)).reshape(x.shape)


def half(x: ct.Tile, distance: int, side: int) -> ct.Tile:
    """The lower or the upper of each two elements that are `distance` apart."""
    pairs = x.reshape((-1, 2, distance))
    return pairs.extract((0, side, 0), (pairs.shape[0], 1, distance))


def spread(x: ct.Tile, distance: int, side: int) -> ct.Tile:
    """The same, in the places of both."""
    chosen = half(x, distance, side)
    return ct.broadcast_to(chosen, (chosen.shape[0], 2, distance)).reshape(x.shape)


def roll(x: ct.Tile, shift: ct.Tile, axis: int, is_constant: bool) -> ct.Tile:
    """Each exchange settles one bit of every element's new position, from the lowest up."""
    stride, flat = math.prod(x.shape[axis + 1 :]), x.reshape((-1,))
    for bit in ct.static_iter(range(log2(x.shape[axis]))):
        distance, mask = stride << bit, (2 << bit) - 1
        if not (is_constant and shift & mask == 0):
            source = number(flat) - shift * stride
            low, high = spread(flat, distance, 0), spread(flat, distance, 1)
            flat = ct.where((source & distance) != 0, high, low)
    return flat.reshape(x.shape)


def choose(takes_later: ct.Tile | bool, a: Keys, b: Keys) -> Keys:
    """The earlier of each two keys, or the later."""
    if len(a) == 1:
        return (ct.where(takes_later, ct.maximum(a[0], b[0]), ct.minimum(a[0], b[0])),)
    takes_b = ct.where(b[0] == a[0], b[1] < a[1], b[0] < a[0]) != takes_later
    return ct.where(takes_b, b[0], a[0]), ct.where(takes_b, b[1], a[1])


def invert(keys: Keys, bit: int) -> Keys:
    return tuple(ct.where(has_bit(key, bit), ~key, key) for key in keys) if bit else keys


def merge(keys: Keys, length: int, stride: int, reversing_bit: int) -> Keys:
    """Sorts each bitonic run of `length`; backwards if its elements have `reversing_bit`."""
    # A direction in every exchange would take a predicate each, and ptxas seconds to place them.
    keys = invert(keys, reversing_bit)
    for step in ct.static_iter(range(log2(length))):
        distance = stride * length >> step + 1
        low = tuple(spread(key, distance, 0) for key in keys)
        high = tuple(spread(key, distance, 1) for key in keys)
        keys = choose(has_bit(keys[0], distance), low, high)
    return invert(keys, reversing_bit)


def find_least(keys: Keys, k: int, extent: int, stride: int) -> Keys:
    """The `k` least along the axis, in order, by Batcher's bitonic network.

    Runs of `k` are sorted forwards in one half of the axis and backwards in the other. The lesser
    of each two that face each other are then a bitonic run of the `k` least of both.
    """
    for bit in ct.static_iter(range(1, log2(k))):
        keys = merge(keys, 1 << bit, stride, stride << bit)
    for step in ct.static_iter(range(log2(extent // k))):
        middle = stride * extent >> step + 1
        keys = merge(keys, k, stride, middle)
        low = tuple(half(key, middle, 0).reshape((-1,)) for key in keys)
        high = tuple(half(key, middle, 1).reshape((-1,)) for key in keys)
        keys = choose(False, low, high)
    return merge(keys, k, stride, 0)


def is_float(dtype: ct.DType) -> bool:
    return dtype in (ct.float16, ct.bfloat16, ct.float32, ct.float64)


def mirror_negatives(bits: ct.Tile) -> ct.Tile:
    """Between a sign with a magnitude and two's complement, in either direction."""
    sign = bits.dtype.bitwidth - 1
    return bits ^ (bits >> sign & (1 << sign) - 1)


def encode(x: ct.Tile, descending: bool) -> ct.Tile:
    """Integers whose ascending order is the wanted order of `x`, flattened."""
    key = x.reshape((-1,))
    if is_float(x.dtype):
        signed = (ct.int16, ct.int32, ct.int64)[x.dtype.bitwidth // 32]
        bits = ct.bitcast(key, signed)
        key = mirror_negatives(ct.where(ct.isnan(key), (1 << signed.bitwidth - 1) - 1, bits))
    elif x.dtype == ct.bool_:
        key = key.astype(ct.int8)
    return ~key if descending else key


def decode(key: ct.Tile, dtype: ct.DType, descending: bool) -> ct.Tile:
    key = ~key if descending else key
    return ct.bitcast(mirror_negatives(key), dtype) if is_float(dtype) else key.astype(dtype)


def sort(x: ct.Tile, axis: int, descending: bool) -> ct.Tile:
    extent, stride = x.shape[axis], math.prod(x.shape[axis + 1 :])
    (key,) = find_least((encode(x, descending),), extent, extent, stride)
    return decode(key, x.dtype, descending).reshape(x.shape)


def topk(x: ct.Tile, k: int, axis: int, largest: bool) -> tuple[ct.Tile, ct.Tile]:
    extent, stride = x.shape[axis], math.prod(x.shape[axis + 1 :])
    key = encode(x, largest)
    position = number(key) >> log2(stride) & extent - 1
    # Positions break ties. Where they fit beside the keys, there is one tile to move and compare.
    width = key.dtype.bitwidth + log2(extent)
    if width < 64:
        packed = key.astype(ct.int32 if width < 32 else ct.int64) << log2(extent)
        (packed,) = find_least((packed | position.astype(packed.dtype),), k, extent, stride)
        key = (packed >> log2(extent)).astype(key.dtype)
        position = packed.astype(ct.int32) & extent - 1
    else:
        key, position = find_least((key, position), k, extent, stride)
    shape = (*x.shape[:axis], k, *x.shape[axis + 1 :])
    return decode(key, x.dtype, largest).reshape(shape), position.reshape(shape)


def argsort(x: ct.Tile, axis: int, descending: bool) -> ct.Tile:
    return topk(x, x.shape[axis], axis, descending)[1]
