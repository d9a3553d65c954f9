"""Kernels of the kinds that training libraries write in Triton, in their style.

A block takes a row, whose number it widens to 64 bits before it moves its pointers there.
"""

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def find_row(stride):
    return tl.program_id(0).to(tl.int64) * stride


@triton.jit
def swiglu(gate, up, out, cols, COLS: tl.constexpr):
    row, col = find_row(cols), tl.arange(0, COLS)
    g = tl.load(gate + row + col, col < cols, 0.0).to(tl.float32)
    u = tl.load(up + row + col, col < cols, 0.0).to(tl.float32)
    tl.store(out + row + col, g * tl.sigmoid(g) * u, col < cols)


@triton.jit
def swiglu_backward(dy, gate, up, dup, dgate, cols, COLS: tl.constexpr):
    at, inside = find_row(cols) + tl.arange(0, COLS), tl.arange(0, COLS) < cols
    d = tl.load(dy + at, inside, 0.0).to(tl.float32)
    g = tl.load(gate + at, inside, 0.0).to(tl.float32)
    u = tl.load(up + at, inside, 0.0).to(tl.float32)
    opening = tl.sigmoid(g)
    tl.store(dup + at, d * g * opening, inside)
    tl.store(dgate + at, d * u * opening * (1 + g * (1 - opening)), inside)


@triton.jit
def geglu(gate, up, out, cols, COLS: tl.constexpr):
    row, col = find_row(cols), tl.arange(0, COLS)
    g = tl.load(gate + row + col, col < cols, 0.0).to(tl.float32)
    u = tl.load(up + row + col, col < cols, 0.0).to(tl.float32)
    bend = libdevice.tanh(0.7978845608028654 * (g + 0.044715 * g * g * g))
    tl.store(out + row + col, 0.5 * g * (1 + bend) * u, col < cols)


@triton.jit
def add_rms_norm(x, residual, weight, sums, out, cols, eps, COLS: tl.constexpr):
    row, col = find_row(cols), tl.arange(0, COLS)
    inside = col < cols
    total = tl.load(x + row + col, inside, 0.0) + tl.load(residual + row + col, inside, 0.0)
    tl.store(sums + row + col, total, inside)
    wide = total.to(tl.float32)
    scale = tl.rsqrt(tl.sum(wide * wide, 0) / cols + eps)
    tl.store(out + row + col, wide * scale * tl.load(weight + col, inside, 0.0), inside)


@triton.jit
def rms_norm_backward(
    dy, x, weight, scales, dweight, dx, rows, cols, ROWS: tl.constexpr, COLS: tl.constexpr
):
    """Each block leaves its own part of the weight's gradient."""
    col, first = tl.arange(0, COLS), tl.program_id(0).to(tl.int64) * ROWS
    inside = col < cols
    w = tl.load(weight + col, inside, 0.0).to(tl.float32)
    dy += first * cols
    x += first * cols
    dx += first * cols
    weight_sum = tl.zeros((COLS,), tl.float32)
    for row in range(first, min(first + ROWS, rows)):
        d, scale = tl.load(dy + col, inside, 0.0).to(tl.float32), tl.load(scales + row)
        normal = tl.load(x + col, inside, 0.0).to(tl.float32) * scale
        along = tl.sum(d * w * normal, 0) / cols
        tl.store(dx + col, (d * w - normal * along) * scale, inside)
        weight_sum += d * normal
        dy += cols
        x += cols
        dx += cols
    tl.store(dweight + find_row(cols) + col, weight_sum, inside)


@triton.jit
def softmax_backward(dy, y, dx, cols, COLS: tl.constexpr):
    row, col = find_row(cols), tl.arange(0, COLS)
    d = tl.load(dy + row + col, col < cols, 0.0).to(tl.float32)
    p = tl.load(y + row + col, col < cols, 0.0).to(tl.float32)
    tl.store(dx + row + col, p * (d - tl.sum(d * p, 0)), col < cols)


@triton.jit
def cross_entropy_gradient(logits, labels, out, classes, BLOCK: tl.constexpr):
    logits += find_row(classes)
    out += find_row(classes)
    label = tl.load(labels + tl.program_id(0))
    peak, mass = -float("inf"), 0.0
    for start in range(0, classes, BLOCK):
        j = start + tl.arange(0, BLOCK)
        t = tl.load(logits + j, j < classes, -float("inf")).to(tl.float32)
        new_peak = tl.maximum(peak, tl.max(t, 0))
        mass = mass * tl.exp(peak - new_peak) + tl.sum(tl.exp(t - new_peak), 0)
        peak = new_peak
    for start in range(0, classes, BLOCK):
        j = start + tl.arange(0, BLOCK)
        share = tl.exp(tl.load(logits + j, j < classes, 0.0).to(tl.float32) - peak) / mass
        tl.store(out + j, tl.where(j == label, share - 1, share), j < classes)


@triton.jit
def kl_divergence(guess, target, losses, classes, BLOCK: tl.constexpr):
    """Both hold logarithms."""
    row, total = find_row(classes), 0.0
    for start in range(0, classes, BLOCK):
        j = start + tl.arange(0, BLOCK)
        q = tl.load(guess + row + j, j < classes, 0.0).to(tl.float32)
        p = tl.load(target + row + j, j < classes, 0.0).to(tl.float32)
        total += tl.sum(tl.exp(p) * (p - q), 0)
    tl.store(losses + tl.program_id(0), total)


@triton.jit
def embedding(table, tokens, out, count, cols, ROWS: tl.constexpr, COLS: tl.constexpr):
    i = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    j = tl.program_id(1) * COLS + tl.arange(0, COLS)
    chosen = tl.load(tokens + i, i < count, 0)
    inside = (i < count)[:, None] & (j < cols)[None, :]
    rows = tl.load(table + (chosen[:, None] * cols + j[None, :]), inside, 0.0)
    tl.store(out + (i[:, None] * cols + j[None, :]), rows, inside)


@triton.jit
def group_norm(x, weight, bias, out, groups, channels, length, eps, BLOCK: tl.constexpr):
    """A block takes the `channels` of one group, each of `length` elements."""
    size = channels * length
    x += find_row(size)
    out += find_row(size)
    total, squares = 0.0, 0.0
    for start in range(0, size, BLOCK):
        j = start + tl.arange(0, BLOCK)
        t = tl.load(x + j, j < size, 0.0).to(tl.float32)
        total += tl.sum(t, 0)
        squares += tl.sum(t * t, 0)
    mean = total / size
    scale = tl.rsqrt(squares / size - mean * mean + eps)
    for channel in range(channels):
        number = tl.program_id(0) % groups * channels + channel
        w, b = tl.load(weight + number).to(tl.float32), tl.load(bias + number).to(tl.float32)
        for start in range(0, length, BLOCK):
            j = start + tl.arange(0, BLOCK)
            t = tl.load(x + channel * length + j, j < length, 0.0).to(tl.float32)
            tl.store(out + channel * length + j, (t - mean) * scale * w + b, j < length)


@triton.jit
def advancing_matmul(a, b, out, m, n, depth, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    """The loop moves tiles of pointers, and rows and columns past the end start again at 0."""
    i = tl.program_id(0) * BM + tl.arange(0, BM)
    j = tl.program_id(1) * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    left = a + ((i % m)[:, None] * depth + k[None, :])
    right = b + (k[:, None] * n + (j % n)[None, :])
    acc = tl.zeros((BM, BN), tl.float32)
    for step in range(tl.cdiv(depth, BK)):
        remaining = depth - step * BK
        acc += tl.dot(
            tl.load(left, k[None, :] < remaining, 0.0), tl.load(right, k[:, None] < remaining, 0.0)
        )
        left += BK
        right += BK * n
    tl.store(out + i[:, None] * n + j[None, :], acc, (i[:, None] < m) & (j[None, :] < n))
