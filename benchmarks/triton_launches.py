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


def causal_attention(q: Any, k: Any, v: Any, scale: float, out: Any, bm: int, bn: int) -> Launch:
    return attention(q, k, v, scale, out, bm, bn)._replace(kernel=triton_kernels.causal_attention)


def persistent_matmul(a: Any, b: Any, out: Any, bm: int, bn: int, bk: int, workers: int) -> Launch:
    args = (a, b, out, *out.shape, a.shape[1], bm, bn, bk, 8)
    return Launch((workers,), triton_kernels.persistent_matmul, args)


def layer_norm(
    x: Any, weight: Any, bias: Any, means: Any, scales: Any, eps: float, out: Any
) -> Launch:
    rows, cols = x.shape
    args = (x, weight, bias, means, scales, out, cols, eps, covering_tile(cols))
    return Launch((rows,), triton_kernels.layer_norm, args)


def layer_norm_backward(
    dy: Any, x: Any, weight: Any, means: Any, scales: Any, dw: Any, db: Any, dx: Any, rows: int
) -> Launch:
    args = (dy, x, weight, means, scales, dw, db, dx, *x.shape, rows, covering_tile(x.shape[1]))
    return Launch((blocks(x.shape[0], rows),), triton_kernels.layer_norm_backward, args)


def rotary(x: Any, cos: Any, sin: Any, out: Any) -> Launch:
    tokens, heads, depth = x.shape
    args = (x, cos, sin, out, heads, covering_tile(heads), depth // 2)
    return Launch((tokens,), triton_kernels.rotary, args)


def cross_entropy(logits: Any, labels: Any, losses: Any, block: int) -> Launch:
    rows, classes = logits.shape
    return Launch((rows,), triton_kernels.cross_entropy, (logits, labels, losses, classes, block))
