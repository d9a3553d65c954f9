"""The Triton counterpart of examples/launches.py, for contiguous arrays."""

from typing import Any

import triton_kernels
from launches import Launch, blocks, covering_tile


def add(x: Any, y: Any, out: Any, block: int) -> Launch:
    (length,) = x.shape
    return Launch((blocks(length, block),), triton_kernels.add, (x, y, out, length, block))


def softmax(x: Any, out: Any) -> Launch:
    rows, cols = x.shape
    return Launch((rows,), triton_kernels.softmax, (x, out, cols, covering_tile(cols)))


def rms_norm(x: Any, weight: Any, eps: float, out: Any) -> Launch:
    rows, cols = x.shape
    args = (x, weight, out, cols, eps, covering_tile(cols))
    return Launch((rows,), triton_kernels.rms_norm, args)


def matmul(a: Any, b: Any, out: Any, bm: int, bn: int, bk: int) -> Launch:
    m, n = out.shape
    args = (a, b, out, m, n, a.shape[1], bm, bn, bk)
    return Launch((blocks(m, bm), blocks(n, bn)), triton_kernels.matmul, args)


def attention(q: Any, k: Any, v: Any, scale: float, out: Any, bm: int, bn: int) -> Launch:
    heads, length, depth = q.shape
    args = (q, k, v, out, length, scale, bm, bn, depth)
    return Launch((blocks(length, bm), heads), triton_kernels.attention, args)
