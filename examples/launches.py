"""The grid and arguments of each example kernel, for NumPy arrays or PyTorch tensors.

Each function returns what follows the stream in a launch:

    ct.launch(stream, *launches.matmul(a, b, out, 64, 64, 32))
"""

from typing import Any, NamedTuple

import kernels
import model_kernels


class Launch(NamedTuple):
    grid: tuple[int, ...]
    kernel: Any
    args: tuple[Any, ...]


def blocks(length: int, tile: int) -> int:
    return -(-length // tile)


def covering_tile(length: int) -> int:
    """The least power of two that is not under `length`."""
    return 1 << (length - 1).bit_length()


def add(x: Any, y: Any, out: Any, block: int) -> Launch:
    return Launch((blocks(x.shape[0], block),), kernels.add, (x, y, out, block))


def softmax(x: Any, out: Any) -> Launch:
    rows, cols = x.shape
    return Launch((rows,), kernels.softmax, (x, out, covering_tile(cols)))


def rms_norm(x: Any, weight: Any, eps: float, out: Any) -> Launch:
    rows, cols = x.shape
    return Launch((rows,), kernels.rms_norm, (x, weight, out, eps, covering_tile(cols)))


def matmul(a: Any, b: Any, out: Any, bm: int, bn: int, bk: int) -> Launch:
    grid = (blocks(out.shape[0], bm), blocks(out.shape[1], bn))
    return Launch(grid, kernels.matmul, (a, b, out, bm, bn, bk))


def attention(q: Any, k: Any, v: Any, scale: float, out: Any, bm: int, bn: int) -> Launch:
    heads, length, depth = q.shape
    args = (q, k, v, out, scale, bm, bn, depth)
    return Launch((blocks(length, bm), heads), kernels.attention, args)


def causal_attention(q: Any, k: Any, v: Any, scale: float, out: Any, bm: int, bn: int) -> Launch:
    return attention(q, k, v, scale, out, bm, bn)._replace(kernel=model_kernels.causal_attention)


def persistent_matmul(a: Any, b: Any, out: Any, bm: int, bn: int, bk: int, workers: int) -> Launch:
    return Launch((workers,), model_kernels.persistent_matmul, (a, b, out, bm, bn, bk, 8))


def layer_norm(
    x: Any, weight: Any, bias: Any, means: Any, scales: Any, eps: float, out: Any
) -> Launch:
    rows, cols = x.shape
    args = (x, weight, bias, means, scales, out, eps, covering_tile(cols))
    return Launch((rows,), model_kernels.layer_norm, args)


def layer_norm_backward(
    dy: Any, x: Any, weight: Any, means: Any, scales: Any, dw: Any, db: Any, dx: Any, rows: int
) -> Launch:
    args = (dy, x, weight, means, scales, dw, db, dx, rows, covering_tile(x.shape[1]))
    return Launch((blocks(x.shape[0], rows),), model_kernels.layer_norm_backward, args)


def rotary(x: Any, cos: Any, sin: Any, out: Any) -> Launch:
    tokens, heads, depth = x.shape
    args = (x, cos, sin, out, covering_tile(heads), depth // 2)
    return Launch((tokens,), model_kernels.rotary, args)


def cross_entropy(logits: Any, labels: Any, losses: Any, block: int) -> Launch:
    return Launch((logits.shape[0],), model_kernels.cross_entropy, (logits, labels, losses, block))
