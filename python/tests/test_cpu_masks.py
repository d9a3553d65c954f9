"""Products on the CPU leave out what a mask hides, and nothing else."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tilec as ct
from processors import on_each_processor

pytestmark = on_each_processor

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
# Each takes rows, columns and a shift, as tiles or as NumPy's arrays.
MASKS = {
    "causal": lambda i, j, shift: i + shift >= j,
    "mirrored": lambda i, j, shift: i + shift < j,
    "window": lambda i, j, shift: (i + shift >= j) & (i + shift - j < 19),
    "grouped heads": lambda i, j, shift: i // 4 + shift >= j,
    "outside a band": lambda i, j, shift: (i - j > shift) | (j - i > 40),
}
TILES = [(64, 64), (32, 128), (128, 4)]


def make_kernel(mask, style):
    """Attention with no softmax, so that small integers give exact results."""

    @ct.kernel
    def mix(q, k, v, out, shift: int, M: Int, N: Int):
        queries = ct.load(q, (ct.bid(0), 0), (M, 16), padding_mode=ZERO)
        rows = (ct.bid(0) * M + ct.arange(M, dtype=ct.int32))[:, None]
        acc = ct.zeros((M, 32), ct.float32)
        for j in range(ct.cdiv(k.shape[0], N)):
            keys = ct.load(k, (j, 0), (N, 16), padding_mode=ZERO)
            scores = ct.mma(queries, keys.transpose(), ct.zeros((M, N), ct.float32))
            columns = (j * N + ct.arange(N, dtype=ct.int32))[None, :]
            if style == "kept":
                scores = ct.where(mask(rows, columns, shift), scores * 2, 0)
            elif style == "replaced":
                scores = ct.where(~mask(rows, columns, shift), 0, scores * 2)
            elif style == "multiplied":
                scores = scores * 2 * mask(rows, columns, shift).astype(ct.float32)
            elif j % 2 == 1:
                scores = ct.where(mask(rows, columns, shift), scores * 2, 0)
            values = ct.load(v, (j, 0), (N, 32), padding_mode=ZERO)
            acc = ct.mma(scores.astype(v.dtype), values, acc)
        ct.store(out, (ct.bid(0), 0), acc)

    return mix


def make_inputs(dtype=np.float32):
    random = np.random.default_rng(0)
    shapes = (139, 16), (203, 16), (203, 27)
    return [random.integers(-2, 3, shape).astype(dtype) for shape in shapes]


def check(processor, mask, style, tile, inputs):
    kernel = make_kernel(mask, style)
    q, k, v = map(np.float32, inputs)
    rows, columns = np.ogrid[: len(q), : len(k)]
    for shift in (0, 5, -70, 64, 500):
        out = np.full((len(q), v.shape[1]), 7, np.float32)
        processor.launch((ct.cdiv(len(q), tile[0]),), kernel, (*inputs, out, shift, *tile))
        with np.errstate(invalid="ignore"):
            scores, kept = q @ k.T, mask(rows, columns, shift)
            weights = scores * 2 * kept if style == "multiplied" else np.where(kept, scores * 2, 0)
            if style == "odd tiles":
                weights = np.where(columns // tile[1] % 2 == 1, weights, scores)
            assert_array_equal(out, weights @ v, f"shift {shift}")


@pytest.mark.parametrize("tile", TILES, ids=str)
@pytest.mark.parametrize("mask", MASKS)
def test_any_mask_up_to_any_edge(processor, mask, tile):
    check(processor, MASKS[mask], "kept", tile, make_inputs())


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("style", ["replaced", "multiplied", "odd tiles"])
def test_other_ways_to_mask(processor, style, dtype):
    check(processor, MASKS["window"], style, TILES[0], make_inputs(dtype))


@pytest.mark.parametrize("style", ["kept", "multiplied"])
@pytest.mark.parametrize("special", [np.inf, np.nan])
@pytest.mark.parametrize("operand", [1, 2], ids=["key", "value"])
def test_zero_times_no_number_is_none(processor, style, special, operand):
    inputs = make_inputs()
    inputs[operand][[62, -1], -1] = special
    check(processor, MASKS["causal"], style, TILES[0], inputs)
