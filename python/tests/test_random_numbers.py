"""Philox and the numbers drawn from it."""

import hashlib
import math

import numpy as np
import pytest

import tilec as ct

pytestmark = pytest.mark.portable

TILE = 256

# The counter, the key and the result, from the known answers that come with Random123.
KNOWN_ANSWERS = """
    00000000 00000000 00000000 00000000  00000000 00000000  6627e8d5 e169c58d bc57ac4c 9b00dbd8
    ffffffff ffffffff ffffffff ffffffff  ffffffff ffffffff  408f276d 41c83b0e a20bc7c6 6d5451fd
    243f6a88 85a308d3 13198a2e 03707344  a4093822 299f31d0  d16cfe09 94fdcceb 5001e420 24126ea1
"""


@ct.kernel
def encrypt(inputs, out):
    i = ct.bid(0)
    words = tuple(ct.load(inputs, (row, i), (1, TILE)) for row in range(6))
    results = ct.philox(words[:4], words[4:])
    for row in ct.static_iter(range(4)):
        ct.store(out, (row, i), results[row])


@ct.kernel
def sample(seed: ct.ScalarInt64, offsets, bits, uniform, normal):
    i = ct.bid(0)
    offset = ct.load(offsets, i, TILE)
    ct.store(bits, i, ct.random_bits(seed, offset))
    ct.store(uniform, i, ct.random_uniform(seed, offset))
    ct.store(normal, i, ct.random_normal(seed, offset))


def philox(device, inputs):
    out = np.empty((4, inputs.shape[1]), np.uint32)
    device.launch((ct.cdiv(out.shape[1], TILE),), encrypt, (np.ascontiguousarray(inputs), out))
    return out


def draw(device, seed, offsets):
    outputs = [np.empty(offsets.shape, dtype) for dtype in (np.uint32, np.float32, np.float32)]
    device.launch((ct.cdiv(offsets.size, TILE),), sample, (seed, offsets, *outputs))
    return outputs


def test_philox_gives_the_published_answers(device):
    table = np.array([int(word, 16) for word in KNOWN_ANSWERS.split()], np.uint32).reshape(3, 10).T
    np.testing.assert_array_equal(philox(device, table[:6]), table[6:])


def test_constants_and_scalars_give_what_tiles_do(device):
    @ct.kernel
    def scalars(out):
        ct.store(out, 0, ct.philox((0, 0, 0, 0), (0, 0))[3])
        ct.store(out, 1, ct.random_bits(ct.bid(0), 0))

    out = np.empty(2, np.uint32)
    device.launch((1,), scalars, (out,))
    assert out.tolist() == [0x9B00DBD8, 0x6627E8D5]


@pytest.mark.parametrize("dtype", [np.int32, np.uint64])
def test_numbers_follow_their_documented_formulas(device, dtype):
    seed = -0x0123456789ABCDEF
    offsets = np.frombuffer(np.random.default_rng(0).bytes(4096), dtype)
    inputs = np.zeros((6, offsets.size), np.uint32)
    inputs[:2] = offsets.astype(np.uint64).view(np.uint32).reshape(-1, 2).T
    inputs[4:] = np.array([seed]).view(np.uint32)[:, None]
    first, second, _, _ = philox(device, inputs)

    bits, uniform, normal = draw(device, seed, offsets)
    np.testing.assert_array_equal(bits, first)
    np.testing.assert_array_equal(uniform, (first >> 8) / 2**24)
    radius = np.sqrt(-2 * np.log((first | 1) / 2**32))
    np.testing.assert_allclose(normal, radius * np.cos((second >> 8) / 2**24 * math.tau), atol=1e-5)


def test_every_target_and_every_release_draws_the_same_bits(device):
    outputs = draw(device, 2024, np.arange(1 << 14, dtype=np.int32))
    digest = hashlib.sha256(b"".join(out.tobytes() for out in outputs))
    assert digest.hexdigest()[:16] == "b61b59ab495f71d5"


@pytest.mark.large
def test_numbers_have_their_distributions(device):
    count = 1 << 18
    _, uniform, normal = draw(device, 1, np.arange(count, dtype=np.int32))
    assert uniform.min() >= 0 and uniform.max() < 1
    quantiles = np.vectorize(math.erfc)(-normal / math.sqrt(2)) / 2
    for values in (uniform, quantiles):
        # Kolmogorov's test, at one chance in a thousand.
        assert np.abs(np.sort(values) - np.arange(count) / count).max() < 1.95 / math.sqrt(count)
