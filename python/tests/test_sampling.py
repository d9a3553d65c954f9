"""examples/sampling.py, against PyTorch."""

import numpy as np
import pytest
import torch

import tilec as ct
from sampling import top_k, top_p

TOP_K = "float32[:,::1]@16, float32[:,::1]@16, int32[:,::1]@16, 131072, 64"
TOP_P = "bfloat16[:,::1]@16, float32[:,::1]@16, int32[:,::1]@16, int32[::1], float, float, int64"


def make_logits(rows, vocabulary):
    return 3 * np.random.default_rng(0).standard_normal((rows, vocabulary), np.float32)


@pytest.mark.parametrize("vocabulary", [131072, 128256])
def test_top_k(device, vocabulary):
    logits = make_logits(2, vocabulary)
    values, tokens = np.empty((2, 64), np.float32), np.empty((2, 64), np.int32)
    device.launch((2,), top_k, (logits, values, tokens, 131072, 64))
    expected = torch.from_numpy(logits).topk(64)
    np.testing.assert_array_equal(values, expected.values)
    np.testing.assert_array_equal(tokens, expected.indices)


@ct.kernel
def draw(out, seed: ct.ScalarInt64):
    ct.store(out, ct.bid(0), ct.random_uniform(seed, ct.bid(0)))


@pytest.mark.parametrize("p", [0, 0.9, 1])
def test_top_p(device, p):
    rows, vocabulary = (1, 5000) if device.simulated else (8, 131072)
    logits, tokens = make_logits(rows, vocabulary), np.empty(rows, np.int32)
    scratch = np.empty_like(logits), np.empty(logits.shape, np.int32)
    device.launch((rows,), top_p, (logits, *scratch, tokens, float(p), 0.75, 7))

    uniform = np.empty(rows, np.float32)
    ct.launch(None, (rows,), draw, (uniform, 7))
    ordered, order = (torch.from_numpy(logits) / 0.75).sort(descending=True, stable=True)
    weights = ordered.double().softmax(1)
    weights[:, 1:] *= weights.cumsum(1)[:, :-1] < p
    sums = weights.cumsum(1)
    places = torch.searchsorted(sums, torch.from_numpy(uniform)[:, None] * sums[:, -1:])
    np.testing.assert_array_equal(scratch[1], order)
    np.testing.assert_array_equal(tokens, order.gather(1, places)[:, 0])


def test_the_sanitizer_has_no_complaint():
    logits, tokens = make_logits(2, 8200), np.empty((2, 8), np.int32)
    scratch = np.empty_like(logits), np.empty(logits.shape, np.int32)
    with ct.simulate("cpu", sanitize=True):
        ct.launch(None, (2,), top_k, (logits, np.empty((2, 8), np.float32), tokens, 16384, 8))
        ct.launch(None, (2,), top_p, (logits, *scratch, tokens[:, 1], 0.0, 1.0, 7))
    assert tokens[:, 0].tolist() == tokens[:, 1].tolist() == logits.argmax(1).tolist()


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
@pytest.mark.parametrize(("kernel", "signature"), [(top_k, TOP_K), (top_p, TOP_P)], ids=["k", "p"])
def test_nothing_spills(kernel, signature, target):
    compiled = ct.compile(kernel, signature, target)
    if compiled.spill_bytes is None:
        pytest.skip("there is no ptxas")
    assert compiled.spill_bytes == 0
