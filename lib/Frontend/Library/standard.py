"""The functions of `triton.language` that no single operation does."""

import math

import tilec as ct

# The most elements that a comparison of all with all may have at once.
PAIRS = 4096


def flip(x: ct.Tile, axis: int) -> ct.Tile:
    """Inverts each bit of the position in turn."""
    stride = math.prod(x.shape[axis + 1 :])
    is_lower = ct.arange(2, dtype=ct.int32)[:, None] == 0
    for bit in ct.static_iter(range(x.shape[axis].bit_length() - 1)):
        pairs = x.reshape((-1, 2, stride << bit))
        half = (pairs.shape[0], 1, stride << bit)
        low, high = pairs.extract((0, 0, 0), half), pairs.extract((0, 1, 0), half)
        x = ct.where(is_lower, high, low).reshape(x.shape)
    return x


def take(x: ct.Tile, index: ct.Tile, axis: int) -> ct.Tile:
    """Offers each position along the axis in turn, to all that may ask for it."""
    outer, inner = math.prod(x.shape[:axis]), math.prod(x.shape[axis + 1 :])
    source, wanted = x.reshape((outer, -1, inner)), index.reshape((outer, -1, inner))
    result = ct.broadcast_to(source.extract((0, 0, 0), (outer, 1, inner)), wanted.shape)
    for position in range(1, x.shape[axis]):
        offered = source.extract((0, position, 0), (outer, 1, inner))
        result = ct.where(wanted == position, offered, result)
    return result.reshape(index.shape)


def histogram(x: ct.Tile, bins: int, mask: ct.Tile) -> ct.Tile:
    """Numbers that have no bin are not counted."""
    wide = x.astype(ct.int64 if x.dtype.bitwidth == 64 else ct.int32)
    chosen = ct.where(mask & (wide >= 0) & (wide < bins), wide, -1).astype(ct.int32)
    size = max(1, min(x.shape[0], PAIRS // bins))
    rows = chosen.reshape((-1, size, 1))
    counts = ct.zeros((size, bins), ct.int32)
    for row in range(rows.shape[0]):
        some = rows.extract((row, 0, 0), (1, size, 1)).reshape((size, 1))
        counts += (some == ct.arange(bins, dtype=ct.int32)).astype(ct.int32)
    return ct.sum(counts, 0)


def truncate_to_byte(x: ct.Tile, dtype: ct.DType) -> ct.Tile:
    """The nearest float of 8 bits, or the one before it if that is further from zero than `x`."""
    nearest = x.astype(dtype)
    overshoots = ct.abs(nearest.astype(x.dtype)) > ct.abs(x)
    bits = ct.bitcast(nearest, ct.uint8) - overshoots.astype(ct.uint8)
    if dtype in (ct.float8_e4m3fnuz, ct.float8_e5m2fnuz):
        bits = ct.where(overshoots & (bits == 0x80), 0, bits)
    return ct.bitcast(bits, dtype)
