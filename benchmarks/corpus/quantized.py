"""Products of quantised operands. A weight is (outputs, inputs) unless it is said to differ."""

import numpy as np

import tilec as ct

from .cases import Array, Data, Problem, case, wide, zeros
from .tiles import Int, grouped_order, product, scalar, span, tile


def unpack_nibbles(packed: Array) -> Array:
    return np.stack([packed & 15, packed >> 4], -1).reshape(len(packed), -1)


@ct.kernel
def row_scaled(x, x_scales, w, w_scales, out, M: Int, N: Int, K: Int):
    """Operands of 8 bits, with a scale for each token and each output channel."""
    i, j = grouped_order(ct.bid(0), ct.cdiv(out.shape[0], M), ct.cdiv(out.shape[1], N))
    acc = ct.zeros((M, N), ct.int32 if x.dtype == ct.int8 else ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        rows, weights = tile(x, (i, k), (M, K)), tile(w, (j, k), (N, K)).transpose()
        acc = ct.mma(rows, weights, acc, use_fast_acc=x.dtype != ct.int8)
    scales = tile(x_scales, (i,), (M,))[:, None] * tile(w_scales, (j,), (N,))[None, :]
    ct.store(out, (i, j), (acc.astype(ct.float32) * scales).astype(out.dtype))


def scale_rows(new: Data, dtype: str, columns: int) -> Problem:
    x, w = (new.normal(rows, 400, dtype=dtype, scale=20) for rows in (100, 144))
    x_scales, w_scales, out = new.uniform(0.5, 2, 100), new.uniform(0.5, 2, 144), zeros(100, 144)
    expected = wide(x) @ wide(w).T * x_scales[:, None] * w_scales
    args = (x, x_scales, w, w_scales, out, 128, columns, 128)
    return Problem(row_scaled, (ct.cdiv(144, columns),), args, [(out, expected)])


@case("int8")
def int8_row_scales(new: Data) -> Problem:
    return scale_rows(new, "int8", 128)


@case("fp8")
def fp8_fast_sums(new: Data) -> Problem:
    return scale_rows(new, "float8_e4m3fn", 256)


@ct.kernel
def tile_scaled(x, x_scales, w, w_scales, out, M: Int, N: Int, K: Int):
    """8-bit floats with a scale for each K of a token, and for each tile of the weight."""
    i, j = grouped_order(ct.bid(0), ct.cdiv(out.shape[0], M), ct.cdiv(out.shape[1], N))
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        part = product(tile(x, (i, k), (M, K)), tile(w, (j, k), (N, K)).transpose())
        acc += part * (tile(x_scales, (i, k), (M, 1)) * scalar(w_scales, j, k))
    ct.store(out, (i, j), acc.astype(out.dtype))


@case("fp8")
def fp8_tile_scales(new: Data) -> Problem:
    x, w = (new.normal(rows, 512, dtype="float8_e4m3fn") for rows in (150, 128))
    x_scales, w_scales, out = (
        new.uniform(0.5, 2, 150, 4),
        new.uniform(0.5, 2, 1, 4),
        zeros(150, 128),
    )
    expected = wide(x) * x_scales.repeat(128, 1) @ (wide(w) * w_scales.repeat(128, 1)).T
    args = (x, x_scales, w, w_scales, out, 128, 128, 128)
    return Problem(tile_scaled, (2,), args, [(out, expected)])


@ct.kernel
def nibbles(x, w, scales, points, out, M: Int, N: Int, K: Int):
    """Two 4-bit weights in a byte, with a scale and a zero point for each K inputs."""
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(x.shape[1] // K):
        pairs = tile(w, (j, k), (N, K // 2)).reshape((N, K // 2, 1))
        codes = ct.cat((pairs & 15, pairs >> 4), 2).reshape((N, K)).astype(x.dtype)
        weights = (codes - tile(points, (j, k), (N, 1))) * tile(scales, (j, k), (N, 1))
        acc = ct.mma(tile(x, (i, k), (M, K)), weights.transpose(), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@case(few_rows=True)
def int4_decoding(new: Data) -> Problem:
    x, w = new.normal(5, 512, dtype="float16"), new.integers(0, 256, 128, 256, dtype="uint8")
    scales = new.uniform(0.05, 0.2, 128, 4, dtype="float16")
    points, out = new.integers(6, 10, 128, 4, dtype="float16"), zeros(5, 128, dtype="float16")
    weights = (unpack_nibbles(w) - wide(points).repeat(128, 1)) * scales.repeat(128, 1)
    args = (x, w, scales, points, out, 16, 64, 128)
    return Problem(nibbles, (1, 2), args, [(out, wide(x) @ weights.T)])


@ct.kernel
def words(x, w, scales, out, GROUP: Int, M: Int, N: Int, K: Int):
    """The weight is (inputs / 8, outputs), with eight 4-bit inputs in each word."""
    i, j = ct.bid(0), ct.bid(1)
    shifts = (span(0, 8) * 4).reshape((1, 8, 1))
    acc = ct.zeros((M, N), ct.float32)
    for k in range(x.shape[1] // K):
        packed = tile(w, (k, j), (K // 8, N)).reshape((K // 8, 1, N))
        codes = ((packed >> shifts) & 15).reshape((K, N))
        weights = (codes - 8).astype(x.dtype) * tile(scales, (k * K // GROUP, j), (1, N))
        acc = ct.mma(tile(x, (i, k), (M, K)), weights, acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@case()
def int4_prefill(new: Data) -> Problem:
    x, w = new.normal(100, 384, dtype="float16"), new.integers(-(2**31), 2**31, 48, 144)
    scales, out = new.uniform(0.05, 0.2, 3, 144, dtype="float16"), zeros(100, 144, dtype="float16")
    codes = (w[:, None] >> 4 * np.arange(8)[:, None] & 15).reshape(384, 144)
    expected = wide(x) @ ((codes - 8) * wide(scales).repeat(128, 0))
    return Problem(words, (1, 2), (x, w, scales, out, 128, 128, 128, 64), [(out, expected)])


def operand(array, index, rows, depth):
    """A tile of 8-bit floats, or of 4-bit ones that lie two to a byte."""
    if array.dtype != ct.uint8:
        return tile(array, index, (rows, depth))
    pairs = tile(array, index, (rows, depth // 2)).reshape((rows * depth // 2,))
    return ct.unpack_from_bytes(pairs, ct.float4_e2m1fn).reshape((rows, depth))


@ct.kernel(num_ctas=ct.ByTarget(sm_100=2))
def microscaled(x, x_scales, w, w_scales, out, BLOCK: Int, M: Int, N: Int, K: Int):
    """Each BLOCK inputs of either operand share a scale of 8 bits."""
    i, j = grouped_order(ct.bid(0), ct.cdiv(out.shape[0], M), ct.cdiv(out.shape[1], N))
    acc = ct.zeros((M, N), ct.float32)
    for k in range(x_scales.shape[1] * BLOCK // K):
        rows, weights = operand(x, (i, k), M, K), operand(w, (j, k), N, K)
        left = ct.load(x_scales, (i, k), (M, K // BLOCK))
        right = ct.load(w_scales, (j, k), (N, K // BLOCK))
        acc = ct.mma_scaled(rows, left, weights.transpose(), right.transpose(), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@case("scaled")
def mxfp8(new: Data) -> Problem:
    x, w = (new.normal(rows, 512, dtype="float8_e4m3fn") for rows in (128, 256))
    left, right = (new.uniform(0.3, 4, rows, 16, dtype="float8_e8m0fnu") for rows in (128, 256))
    expected = wide(x) * wide(left).repeat(32, 1) @ (wide(w) * wide(right).repeat(32, 1)).T
    out = zeros(128, 256)
    return Problem(
        microscaled, (1,), (x, left, w, right, out, 32, 128, 256, 128), [(out, expected)]
    )


@case("scaled")
def nvfp4(new: Data) -> Problem:
    x, w = (new.integers(0, 256, 128, 256, dtype="uint8") for _ in range(2))
    left, right = (new.uniform(0.3, 4, 128, 32, dtype="float8_e4m3fn") for _ in range(2))
    rows, weights = (
        wide(unpack_nibbles(codes).view("float4_e2m1fn")) * wide(scales).repeat(16, 1)
        for codes, scales in ((x, left), (w, right))
    )
    out = zeros(128, 128)
    args = (x, left, w, right, out, 16, 128, 128, 128)
    return Problem(microscaled, (1,), args, [(out, rows @ weights.T)])
