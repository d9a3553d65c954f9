"""The grid and arguments of each of the five kernels, for NumPy arrays or PyTorch tensors.

Each function returns what follows the stream in a launch:

    ct.launch(stream, *launches.matmul(a, b, out, 64, 64, 32))
"""

from typing import Any, NamedTuple

import kernels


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
