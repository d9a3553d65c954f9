"""The kernels of examples/model_kernels.py against PyTorch, at sizes that no tile divides."""

import numpy as np
import pytest

import launches
from workloads import WORKLOADS, Arrays

torch = pytest.importorskip("torch")
torch_kernels = pytest.importorskip("torch_kernels")

CASES = [
    ("causal_attention", (2, 100, 32), (64, 32)),
    ("causal_attention", (1, 200, 128), (128, 64)),
    ("persistent_matmul", (616, 72, 80), (64, 32, 32, 3)),
    ("layer_norm", (3, 1000), ()),
    ("layer_norm_backward", (11, 1000), (4,)),
    ("rotary", (3, 6, 64), ()),
    ("cross_entropy", (3, 2500), (1024,)),
]
TOLERANCES = {"float16": 2e-3, "float32": 2e-5}


def widened(arg):
    if not isinstance(arg, np.ndarray):
        return arg
    return torch.from_numpy(arg.astype(np.float64 if arg.dtype.kind == "f" else arg.dtype))


def assert_close(actual, expected, dtype):
    tolerance, expected = TOLERANCES[dtype], np.asarray(expected)
    np.testing.assert_allclose(actual, expected, tolerance, tolerance * np.abs(expected).max())


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name, sizes, tiles", CASES, ids=str)
def test_kernel(device, name, sizes, tiles, dtype):
    *inputs, out = WORKLOADS[name].arguments(Arrays(dtype), *sizes)
    before = list(map(widened, inputs))
    expected = getattr(torch_kernels, name)(*before)
    device.launch(*getattr(launches, name)(*inputs, out, *tiles))
    assert_close(out, torch_kernels.first_output(expected), dtype)

    if name == "layer_norm":
        assert_close(inputs[3], before[0].mean(1), "float32")
        assert_close(inputs[4], (before[0].var(1, correction=0) + 1e-5).rsqrt(), "float32")
    if name == "layer_norm_backward":
        assert_close(inputs[5], before[5] + expected[1], "float32")
        assert_close(inputs[6], before[6] + expected[2], "float32")
