"""Sorting and rolling, as networks of exchanges between elements whose numbers differ in one bit.

An exchange keeps a GPU's layout, so it stays in a thread, is a shuffle, or crosses shared memory,
by where that bit lies. Tiles are flattened, so that a CPU fills its vectors however short the axis.
Neighbours along the axis are then `stride` apart.
"""

import math

import tilec as ct

# Tiles of one shape, whose elements are ordered by the first and then by the second.
Keys = tuple[ct.Tile, ...]

# The elements that are taken at a time from what is too large for a GPU's registers.
PART = 2048
# Runs up to this length are always merged by straight code, which a CPU fuses.
SHORT = 16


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


def invert(keys: Keys, chosen: ct.Tile | bool) -> Keys:
    return tuple(ct.where(chosen, ~key, key) for key in keys)


def exchange(keys: Keys, distance: int) -> Keys:
    """Puts each two keys that are `distance` apart in order."""
    low = tuple(spread(key, distance, 0) for key in keys)
    high = tuple(spread(key, distance, 1) for key in keys)
    return choose(has_bit(keys[0], distance), low, high)


def merge(keys: Keys, length: int, stride: int, reversing_bit: int = 0) -> Keys:
    """Sorts each bitonic run of `length`; backwards if its elements have `reversing_bit`."""
    # A direction in every exchange would take a predicate each, and ptxas seconds to place them.
    keys = invert(keys, has_bit(keys[0], reversing_bit)) if reversing_bit else keys
    for step in ct.static_iter(range(log2(length))):
        keys = exchange(keys, stride * length >> step + 1)
    return invert(keys, has_bit(keys[0], reversing_bit)) if reversing_bit else keys


def merge_in_loop(
    keys: Keys, first: ct.Tile | int, length: int, stride: int, reversing_bit: int
) -> Keys:
    """Merges bitonic runs of 2^first, which is over SHORT, into longer ones; last as `merge` does.

    All lengths share one copy of each exchange, so the code grows with log(length) and not with
    its square.
    """
    last = log2(length)
    for stage in range(first, last + 1):
        is_reversed = number(keys[0]) & ct.where(stage == last, reversing_bit, stride << stage) != 0
        keys = invert(keys, is_reversed)
        for bit in ct.static_iter(range(last - 1, -1, -1)):
            if bit <= log2(SHORT) or bit < stage:
                keys = exchange(keys, stride << bit)
        keys = invert(keys, is_reversed)
    return keys


def sort_runs(keys: Keys, length: int, stride: int, reversing_bit: int) -> Keys:
    """Batcher's bitonic network, which gives what `merge` does from any runs of `length`."""
    if length >= 512 or (length > 2 * SHORT and keys[0].shape[0] >= PART):
        keys = sort_runs(keys, SHORT, stride, stride * SHORT)
        return merge_in_loop(keys, log2(SHORT) + 1, length, stride, reversing_bit)
    for bit in ct.static_iter(range(1, log2(length))):
        keys = merge(keys, 1 << bit, stride, stride << bit)
    return merge(keys, length, stride, reversing_bit)


def find_least(keys: Keys, k: int, extent: int, stride: int) -> Keys:
    """The `k` least along the axis, in order.

    Runs of `k` are sorted forwards in one half of the axis and backwards in the other. The lesser
    of each two that face each other are then a bitonic run of the `k` least of both.
    """
    keys = sort_runs(keys, k, stride, stride * extent // 2 if k < extent else 0)
    for step in ct.static_iter(range(log2(extent // k))):
        middle = stride * extent >> step + 1
        low = tuple(half(key, middle, 0).reshape((-1,)) for key in keys)
        high = tuple(half(key, middle, 1).reshape((-1,)) for key in keys)
        keys = merge(choose(False, low, high), k, stride, middle // 2 if middle > k * stride else 0)
    return keys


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


def get_last_key(dtype: ct.DType) -> ct.Tile:
    greatest_signed = (1 << dtype.bitwidth - 1) - 1
    is_unsigned = dtype in (ct.uint8, ct.uint16, ct.uint32, ct.uint64)
    return dtype(2 * greatest_signed + 1 if is_unsigned else greatest_signed)


def pack(key: ct.Tile, position: ct.Tile, position_bits: int) -> Keys:
    """Positions break ties. Where they fit beside the keys, there is one tile to move."""
    width = key.dtype.bitwidth + position_bits
    if width >= 64:
        return key, position
    packed = key.astype(ct.int32 if width < 32 else ct.int64) << position_bits
    return (packed | position.astype(packed.dtype),)


def unpack(keys: Keys, dtype: ct.DType, position_bits: int) -> tuple[ct.Tile, ct.Tile]:
    if len(keys) == 2:
        return keys[0], keys[1]
    position = keys[0].astype(ct.int32) & (1 << position_bits) - 1
    return (keys[0] >> position_bits).astype(dtype), position


def find_next(parts: ct.Tile, last_key: ct.Tile, last_part: ct.Tile) -> tuple[ct.Tile, ct.Tile]:
    """For each column of `parts`, the key that follows the last one, and the part that has it."""
    groups, count, size = parts.shape
    key = ct.full(last_key.shape, get_last_key(parts.dtype), parts.dtype)
    part = last_part
    for step in range(count):
        # From the end, so that the first of equal keys is kept.
        i = count - 1 - step
        other = parts.extract((0, i, 0), (groups, 1, size)).reshape((-1,))
        is_next = ct.where(i > last_part, other >= last_key, other > last_key) & (other <= key)
        key, part = ct.where(is_next, other, key), ct.where(is_next, i, part)
    return key, part


def find_least_in_parts(all_keys: ct.Tile, k: int, extent: int, stride: int, width: int) -> Keys:
    """What `find_least` gives for the keys and their positions, from `width` of them at a time.

    The parts are the rows of a table. A round takes the least key of each column that no round
    has taken, and merges those with the `k` least so far. Once a round changes nothing, no later
    one can, since its keys are greater still. Few of the winners share a column, so that is
    usually the third.
    """
    count, bits = extent // width, log2(extent)
    parts = all_keys.reshape((-1, count, width * stride))
    key = ct.full((all_keys.shape[0] // count,), ~get_last_key(parts.dtype), parts.dtype)
    part = ct.full(key.shape, -1, ct.int32)
    column = number(key) >> log2(stride) & width - 1
    shape = (key.shape[0] // width * k,)
    best = tuple(ct.full(shape, get_last_key(x.dtype), x.dtype) for x in pack(key, part, bits))
    rounds = ct.int32(min(k, count))
    while rounds > 0:
        key, part = find_next(parts, key, part)
        found = find_least(pack(key, part * width + column, bits), k, width, stride)
        backwards = invert(merge(invert(found, True), k, stride), True)
        lesser = choose(False, best, backwards)
        rounds = (rounds - 1) * ct.max((lesser[-1] != best[-1]).astype(ct.int32))
        best = merge(lesser, k, stride)
    return best


def topk(x: ct.Tile, k: int, axis: int, largest: bool) -> tuple[ct.Tile, ct.Tile]:
    extent, stride = x.shape[axis], math.prod(x.shape[axis + 1 :])
    key, bits = encode(x, largest), log2(extent)
    width = max(2 * k, PART * extent // key.shape[0])
    if extent >= max(4 * width, 1024):
        keys = find_least_in_parts(key, k, extent, stride, width)
    else:
        position = number(key) >> log2(stride) & extent - 1
        keys = find_least(pack(key, position, bits), k, extent, stride)
    key, position = unpack(keys, key.dtype, bits)
    shape = (*x.shape[:axis], k, *x.shape[axis + 1 :])
    return decode(key, x.dtype, largest).reshape(shape), position.reshape(shape)


def argsort(x: ct.Tile, axis: int, descending: bool) -> ct.Tile:
    return topk(x, x.shape[axis], axis, descending)[1]


def sort_row(
    x: ct.Array, positions: ct.Array | None, row: tuple[int, ...], descending: bool
) -> None:
    """A bitonic network in memory. Exchanges within a part are done on tiles.

    The first exchange of each merge is with the mirror image, so that all point the same way. What
    lies past the end can then count as the last key, and never has to move.
    """
    length = ct.astype(x.shape[-1], ct.int32)
    lanes = ct.arange(PART, dtype=ct.int32)
    key_dtype = encode(ct.zeros((1,), x.dtype), descending).dtype

    def read(index: ct.Tile, is_first: ct.Tile | bool) -> Keys:
        key = encode(ct.gather(x, (*row, index)), descending)
        key = ct.where(index < length, key, get_last_key(key_dtype))
        if positions is None:
            return (key,)
        position = ct.gather(positions, (*row, index), mask=not is_first).astype(ct.int32)
        return pack(key, ct.where((index >= length) | is_first, index, position), 31)

    def write(index: ct.Tile, keys: Keys) -> None:
        key = keys[0]
        if positions is not None:
            key, position = unpack(keys, key_dtype, 31)
            ct.scatter(positions, (*row, index), position.astype(positions.dtype))
        ct.scatter(x, (*row, index), decode(key, x.dtype, descending))

    count = ct.cdiv(length, PART)
    # Each level sorts runs of this many parts.
    run = 1
    while run < 2 * count:
        distance = run // 2
        while distance > 0:
            flipped = ct.where(2 * distance == run, run * PART - 1, distance * PART)
            for part in range(count):
                if part & distance == 0 and part ^ flipped // PART < count:
                    index = part * PART + lanes
                    low, high = read(index, False), read(index ^ flipped, False)
                    write(index, choose(False, low, high))
                    write(index ^ flipped, choose(True, low, high))
            distance //= 2
        for part in range(count):
            index = part * PART + lanes
            keys, first = read(index, run == 1), log2(PART)
            if run == 1:
                keys, first = sort_runs(keys, SHORT, 1, SHORT), log2(SHORT) + 1
            write(index, merge_in_loop(keys, first, PART, 1, 0))
        run *= 2


def sort_array(x: ct.Array, positions: ct.Array | None, descending: bool) -> None:
    if x.shape[-1].dtype == ct.int64:  # type: ignore[attr-defined]
        ct.assert_(x.shape[-1] < 1 << 31, "sort_array takes rows of fewer than 2^31 elements")
    if positions is not None:
        for axis in ct.static_iter(range(x.ndim)):
            is_alike = positions.shape[axis] == x.shape[axis]
            ct.assert_(is_alike, "sort_array needs positions of the array's shape")
    if x.ndim == 1:
        sort_row(x, positions, (), descending)
    else:
        for row in range(x.shape[0]):
            sort_row(x, positions, (row,), descending)
