"""Launches of the Triton kernels, as in examples/launches.py, for contiguous arrays."""

from functools import partial
from typing import Any

import training_kernels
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


def over_rows(kernel: Any, *arrays: Any) -> Launch:
    rows, cols = arrays[0].shape
    return Launch((rows,), kernel, (*arrays, cols, covering_tile(cols)))


swiglu = partial(over_rows, training_kernels.swiglu)
swiglu_backward = partial(over_rows, training_kernels.swiglu_backward)
geglu = partial(over_rows, training_kernels.geglu)
softmax_backward = partial(over_rows, training_kernels.softmax_backward)


def add_rms_norm(x: Any, residual: Any, weight: Any, sums: Any, eps: float, out: Any) -> Launch:
    rows, cols = x.shape
    args = (x, residual, weight, sums, out, cols, eps, covering_tile(cols))
    return Launch((rows,), training_kernels.add_rms_norm, args)


def rms_norm_backward(
    dy: Any, x: Any, weight: Any, scales: Any, dweight: Any, dx: Any, rows: int
) -> Launch:
    args = (dy, x, weight, scales, dweight, dx, *x.shape, rows, covering_tile(x.shape[1]))
    return Launch((blocks(x.shape[0], rows),), training_kernels.rms_norm_backward, args)


def cross_entropy_gradient(logits: Any, labels: Any, out: Any, block: int) -> Launch:
    rows, classes = logits.shape
    args = (logits, labels, out, classes, block)
    return Launch((rows,), training_kernels.cross_entropy_gradient, args)


def kl_divergence(guess: Any, target: Any, losses: Any, block: int) -> Launch:
    rows, classes = guess.shape
    return Launch((rows,), training_kernels.kl_divergence, (guess, target, losses, classes, block))


def embedding(table: Any, tokens: Any, out: Any, rows: int, cols: int) -> Launch:
    grid = blocks(out.shape[0], rows), blocks(out.shape[1], cols)
    return Launch(grid, training_kernels.embedding, (table, tokens, out, *out.shape, rows, cols))


def group_norm(
    x: Any, weight: Any, bias: Any, groups: int, eps: float, out: Any, block: int
) -> Launch:
    batch, channels, length = x.shape
    args = (x, weight, bias, out, groups, channels // groups, length, eps, block)
    return Launch((batch * groups,), training_kernels.group_norm, args)


def advancing_matmul(a: Any, b: Any, out: Any, bm: int, bn: int, bk: int) -> Launch:
    return matmul(a, b, out, bm, bn, bk)._replace(kernel=training_kernels.advancing_matmul)
