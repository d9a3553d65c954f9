"""What the five kernels compute, in NumPy and float64."""

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.generic]
Result = npt.NDArray[np.float64]


def wide(x: Array) -> Result:
    return x.astype(np.float64)


def add(x: Array, y: Array) -> Result:
    return wide(x) + wide(y)


def softmax(x: Array) -> Result:
    e = np.exp(wide(x) - wide(x).max(axis=-1, keepdims=True))
    return np.asarray(e / e.sum(axis=-1, keepdims=True))


def rms_norm(x: Array, weight: Array, eps: float) -> Result:
    mean_square = np.mean(wide(x) ** 2, axis=-1, keepdims=True)
    return np.asarray(wide(x) / np.sqrt(mean_square + eps) * wide(weight))


def matmul(a: Array, b: Array) -> Result:
    return wide(a) @ wide(b)


def attention(q: Array, k: Array, v: Array, scale: float) -> Result:
    return softmax(scale * (wide(q) @ wide(k).swapaxes(-1, -2))) @ wide(v)
