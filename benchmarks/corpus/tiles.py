"""Helpers that the kernels share."""

import math

import tilec as ct

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
LOG2_E = math.log2(math.e)
# Finite, so that a row whose first keys are all masked makes no NaN.
MASKED = -1e30


def tile(array, index, shape):
    return ct.load(array, index, shape, padding_mode=ZERO)


def scalar(array, *index):
    return ct.load(array, index, ())


def span(start, length):
    return start + ct.arange(length, dtype=ct.int32)


def product(x, y):
    return ct.mma(x, y, ct.zeros((x.shape[0], y.shape[1]), ct.float32))


def grouped_order(number, rows, columns):
    """A tile's row and column, going down eight rows at a time so that neighbours share the L2."""
    top, place = number // (8 * columns) * 8, number % (8 * columns)
    height = min(rows - top, 8)
    return top + place % height, place // height


def start_softmax(rows, depth):
    """Each row's running maximum, its sum of weights, and its weighted sum of values."""
    peak = ct.full((rows, 1), MASKED, ct.float32)
    return peak, ct.zeros((rows, 1), ct.float32), ct.zeros((rows, depth), ct.float32)


def step_softmax(scores, values, peak, mass, acc):
    """Takes in one tile of scores, which are logarithms to base 2."""
    top = ct.maximum(peak, ct.max(scores, 1, keepdims=True))
    weights = ct.exp2(scores - top, flush_to_zero=True)
    fade = ct.exp2(peak - top, flush_to_zero=True)
    mass = mass * fade + ct.sum(weights, 1, keepdims=True)
    return top, mass, ct.mma(weights.astype(values.dtype), values, acc * fade)
