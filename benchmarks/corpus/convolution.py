"""Convolutions as implicit products, with the channels last."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import tilec as ct

from .cases import Array, Data, Problem, case, wide, zeros
from .tiles import Int, span, tile


def windows(x: Array, stride: int) -> Array:
    """The 3 x 3 neighbourhood of each output pixel, as (image, row, column, channel, 3, 3)."""
    padded = np.pad(wide(x), ((0, 0), (1, 1), (1, 1), (0, 0)))
    return sliding_window_view(padded, (3, 3), (1, 2))[:, ::stride, ::stride]


def locate(pixels, height, width):
    """The image, row and column of each pixel, as columns."""
    pixels = pixels[:, None]
    return pixels // (height * width), pixels // width % height, pixels % width


@ct.kernel
def convolve(x, w, bias, out, stride: int, pad: int, SIDE: Int, M: Int, N: Int, K: Int):
    """One loop over taps and channels gathers M pixels; those outside the image read as zero."""
    image, row, column = locate(span(ct.bid(0) * M, M), out.shape[1], out.shape[2])
    j, parts = ct.bid(1), ct.cdiv(x.shape[3], K)
    acc = ct.zeros((M, N), ct.float32)
    for step in range(SIDE * SIDE * parts):
        r, s, k = step // parts // SIDE, step // parts % SIDE, step % parts
        place = (image, row * stride + r - pad, column * stride + s - pad, span(k * K, K)[None, :])
        weights = tile(w, (j, r, s, k), (N, 1, 1, K)).reshape((N, K))
        acc = ct.mma(ct.gather(x, place), weights.transpose(), acc)
    result = ct.maximum(acc + tile(bias, (j,), (N,))[None, :], 0.0).astype(out.dtype)
    ct.scatter(out, (image, row, column, span(j * N, N)[None, :]), result)


@case()
def conv2d(new: Data) -> Problem:
    x, w = new.normal(2, 13, 15, 80, dtype="float16"), new.normal(96, 3, 3, 80, dtype="float16")
    bias, out = new.normal(96, dtype="float16", scale=10), zeros(2, 7, 8, 96, dtype="float16")
    sums = np.einsum("nhwcrs,orsc->nhwo", windows(x, 2), wide(w), optimize=True)
    args = (x, w, bias, out, 2, 1, 3, 128, 128, 64)
    return Problem(convolve, (1, 1), args, [(out, np.maximum(sums + bias, 0))])


@ct.kernel
def convolve_backward(x, grad, dw, pad: int, SIDE: Int, M: Int, N: Int, K: Int):
    """One tap's weight gradient, which sums over all pixels."""
    i, j, r, s = ct.bid(0), ct.bid(1), ct.bid(2) // SIDE, ct.bid(2) % SIDE
    images, height, width, _ = grad.shape
    acc = ct.zeros((M, N), ct.float32)
    for start in range(0, images * height * width, K):
        image, row, column = locate(span(start, K), height, width)
        g = ct.gather(grad, (image, row, column, span(i * M, M)[None, :]))
        seen = ct.gather(x, (image, row + r - pad, column + s - pad, span(j * N, N)[None, :]))
        acc = ct.mma(g.transpose(), seen, acc)
    ct.store(dw, (i, r, s, j), acc.reshape((M, 1, 1, N)))


@case()
def conv2d_weight_gradient(new: Data) -> Problem:
    x, grad = new.normal(2, 7, 9, 48), new.normal(2, 7, 9, 96)
    dw = zeros(96, 3, 3, 48, dtype="float32")
    expected = np.einsum("nhwcrs,nhwo->orsc", windows(x, 1), wide(grad), optimize=True)
    return Problem(convolve_backward, (1, 1, 9), (x, grad, dw, 1, 3, 128, 64, 32), [(dw, expected)])


@ct.kernel
def convolve_in_time(x, w, out, dilation: int, M: Int, N: Int, K: Int):
    """(batch, time, channel) without padding. Each tap reads a slice that starts a little later."""
    i, j, batch = ct.bid(0), ct.bid(1), ct.bid(2)
    acc = ct.zeros((M, N), ct.float32)
    for tap in range(w.shape[0]):
        shifted = x.slice(1, tap * dilation, x.shape[1])
        for k in range(ct.cdiv(x.shape[2], K)):
            rows = tile(shifted, (batch, i, k), (1, M, K)).reshape((M, K))
            acc = ct.mma(rows, tile(w, (tap, k, j), (1, K, N)).reshape((K, N)), acc)
    ct.store(out, (batch, i, j), acc.astype(out.dtype).reshape((1, M, N)))


@case()
def conv1d_dilated(new: Data) -> Problem:
    x, w, out = new.normal(1, 156, 144), new.normal(3, 144, 112), zeros(1, 150, 112)
    expected = sum(wide(x[:, 3 * tap :][:, :150]) @ wide(w[tap]) for tap in range(3))
    return Problem(convolve_in_time, (2, 1, 1), (x, w, out, 3, 128, 128, 64), [(out, expected)])
