"""Kernels of inference, as they are written for a GPU. A weight is (outputs, inputs)."""

import tilec as ct

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO


@ct.kernel
def linear(x, w, out, M: Int, N: Int, K: Int):
    """out = x @ w.T, for operands of one type."""
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.int32 if x.dtype == ct.int8 else ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        weights = ct.load(w, (j, k), (N, K), padding_mode=ZERO)
        acc = ct.mma(ct.load(x, (i, k), (M, K), padding_mode=ZERO), weights.transpose(), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def linear_bytes(x, w, scales, out, M: Int, N: Int, K: Int):
    """Weights of 8 bits, with a scale for each output."""
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        weights = ct.load(w, (j, k), (N, K), padding_mode=ZERO).astype(x.dtype)
        acc = ct.mma(ct.load(x, (i, k), (M, K), padding_mode=ZERO), weights.transpose(), acc)
    ct.store(out, (i, j), (acc * ct.load(scales, (j,), (N,))[None, :]).astype(out.dtype))


@ct.kernel
def linear_nibbles(x, w, scales, out, GROUP: Int, M: Int, N: Int, K: Int):
    """Two weights of 4 bits in a byte, with a scale for each GROUP inputs."""
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((M, N), ct.float32)
    for k in range(ct.cdiv(x.shape[1], K)):
        pairs = ct.load(w, (j, k), (N, K // 2), padding_mode=ZERO).reshape((N, K // 2, 1))
        codes = ct.cat((pairs & 15, pairs >> 4), 2).reshape((N, K // GROUP, GROUP))
        steps = ct.load(scales, (j, k), (N, K // GROUP), padding_mode=ZERO)[:, :, None]
        weights = ((codes.astype(x.dtype) - 8) * steps).reshape((N, K))
        acc = ct.mma(ct.load(x, (i, k), (M, K), padding_mode=ZERO), weights.transpose(), acc)
    ct.store(out, (i, j), acc.astype(out.dtype))


@ct.kernel
def read_once(words, sums, BLOCK: Int):
    """The least that can be done with all of an array."""
    ct.store(sums, (ct.bid(0),), ct.sum(ct.load(words, (ct.bid(0),), (BLOCK,))))


@ct.kernel
def histogram(values, counts, BLOCK: Int):
    """Adds to each count how often its index is among `values`."""
    places = ct.bid(0) * BLOCK + ct.arange(BLOCK, dtype=ct.int32)
    ct.atomic_add(counts, ct.gather(values, places, padding_value=-1), 1)
