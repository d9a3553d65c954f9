"""An error for a habit from NumPy, PyTorch or Triton says what to write."""

import re

import numpy as np
import pytest

import tilec as ct


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x, t: t.sum(), "ct.sum(t, ...)"),
        (lambda x, t: t.log(), "ct.log(t)"),
        (lambda x, t: t.clamp(0, 1), "ct.clip(t, ...)"),
        (lambda x, t: t.T, "ct.transpose(t)"),
        (lambda x, t: t.to(ct.float16), "t.astype(dtype)"),
        (lambda x, t: t.half(), "t.astype(ct.float16)"),
        (lambda x, t: t.bfloat16(), "t.astype(ct.bfloat16)"),
        (lambda x, t: x.stride(0), "x.strides"),
        (lambda x, t: t.astype(ct.fp16), "ct.float16"),
        (lambda x, t: ct.float8e4b8, "ct.float8_e4m3fnuz"),
        (lambda x, t: ct.program_id(0), "ct.bid"),
        (lambda x, t: ct.rint(t), "ct.round"),
        (lambda x, t: ct.arrange(4), "ct.arange"),
        (lambda x, t: t.nonsense, None),
    ],
)
def test_an_attribute_in_a_kernel(function, advice):
    @ct.kernel
    def use(x):
        function(x, ct.load(x, (0, 0), (4, 4)))

    with pytest.raises(ct.TileTypeError, match="has no attribute") as caught:
        ct.launch(None, (1,), use, (np.zeros((4, 4), np.float32),))
    assert re.findall("note: write (.*)", str(caught.value)) == [advice] * bool(advice)


def test_a_dtype_on_the_host_and_in_a_signature():
    @ct.kernel
    def nothing(x):
        pass

    with pytest.raises(AttributeError, match=r"no attribute 'bf16'; write ct\.bfloat16$"):
        _ = ct.bf16
    with pytest.raises(AttributeError, match=r"no attribute 'nonsense'$"):
        _ = ct.nonsense
    with pytest.raises(ct.TileError, match="unknown dtype 'fp16'; write float16"):
        ct.compile(nothing, "fp16[::1]")
