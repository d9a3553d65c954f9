"""Philox4x32 and Philox4x64, of Salmon, Moraes, Dror and Shaw (SC 2011), and numbers drawn from it.

Programs depend on every bit of these results, so none may ever change.
"""

import math

import tilec as ct

Words = tuple[ct.Tile, ...]

ROUNDS = 10
# For words of 32 bits, and of 64.
MULTIPLIERS = (0xD2511F53, 0xCD9E8D57), (0xD2E7470EE14C6C93, 0xCA5A826395121157)
KEY_STEPS = (0x9E3779B9, 0xBB67AE85), (0x9E3779B97F4A7C15, 0xBB67AE8584CAA73B)


def split(x: ct.Tile) -> Words:
    """The low and the high word of an integer."""
    wide = x.astype(ct.uint64)
    return wide.astype(ct.uint32), (wide >> 32).astype(ct.uint32)


def multiply(x: ct.Tile, y: ct.Tile) -> Words:
    """The low and the high word of the product of two unsigned words."""
    if x.dtype == ct.uint32:
        return split(x.astype(ct.uint64) * y.astype(ct.uint64))
    x0, x1, y0, y1 = x & 0xFFFFFFFF, x >> 32, y & 0xFFFFFFFF, y >> 32
    first = x1 * y0 + (x0 * y0 >> 32)
    second = x0 * y1 + (first & 0xFFFFFFFF)
    return x * y, x1 * y1 + (first >> 32) + (second >> 32)


def philox(counter: Words, key: Words, rounds: int = ROUNDS) -> Words:
    word = counter[0].dtype
    factors, steps = MULTIPLIERS[word.bitwidth // 64], KEY_STEPS[word.bitwidth // 64]
    for _ in ct.static_iter(range(rounds)):
        low0, high0 = multiply(counter[0], ct.full((), factors[0], word))
        low1, high1 = multiply(counter[2], ct.full((), factors[1], word))
        counter = high1 ^ (counter[1] ^ key[0]), low1, high0 ^ (counter[3] ^ key[1]), low0
        key = key[0] + steps[0], key[1] + steps[1]
    return counter


def draw(seed: ct.Tile, offset: ct.Tile) -> Words:
    zero = ct.zeros((), ct.uint32)
    return philox((*split(offset), zero, zero), split(seed))


def to_fraction(word: ct.Tile) -> ct.Tile:
    return (word >> 8).astype(ct.int32).astype(ct.float32) * 2.0**-24


def random_bits(seed: ct.Tile, offset: ct.Tile) -> ct.Tile:
    return draw(seed, offset)[0]


def random_uniform(seed: ct.Tile, offset: ct.Tile) -> ct.Tile:
    return to_fraction(random_bits(seed, offset))


def random_normal(seed: ct.Tile, offset: ct.Tile) -> ct.Tile:
    """Box and Muller's transform.

    Every target rounds it alike: it has no sum that could be fused with a product, and none of
    its functions uses a GPU's approximations.
    """
    words = draw(seed, offset)
    positive = (words[0] | 1).astype(ct.float32) * 2.0**-32
    return ct.sqrt(ct.log(positive) * -2) * ct.cos(to_fraction(words[1]) * math.tau)


# Triton's functions, each under its own name after `tl_`.


def tl_umulhi(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    word = ct.uint64 if x.dtype.bitwidth == 64 else ct.uint32
    return multiply(x.astype(word), y.astype(word))[1].astype(x.dtype)


def tl_philox_impl(
    c0: ct.Tile, c1: ct.Tile, c2: ct.Tile, c3: ct.Tile, k0: ct.Tile, k1: ct.Tile, rounds: int
) -> Words:
    word = ct.uint64 if c0.dtype.bitwidth == 64 else ct.uint32
    counter = tuple(each.astype(word) for each in (c0, c1, c2, c3))
    return philox(counter, (k0.astype(word), k1.astype(word)), rounds)


def tl_philox(
    seed: ct.Tile, c0: ct.Tile, c1: ct.Tile, c2: ct.Tile, c3: ct.Tile, rounds: int
) -> Words:
    key = (seed, ct.zeros((), ct.uint64)) if c0.dtype.bitwidth == 64 else split(seed)
    return tl_philox_impl(c0, c1, c2, c3, key[0], key[1], rounds)


def tl_randint4x(seed: ct.Tile, offset: ct.Tile, rounds: int) -> Words:
    """A negative offset of 32 bits has a high word of zero."""
    zero = ct.zeros(offset.shape, ct.uint32)
    low, high = split(offset)
    return tl_philox(seed, low, high if offset.dtype.bitwidth == 64 else zero, zero, zero, rounds)


def tl_randint(seed: ct.Tile, offset: ct.Tile, rounds: int) -> ct.Tile:
    return tl_randint4x(seed, offset, rounds)[0]


def tl_uint_to_uniform_float(word: ct.Tile) -> ct.Tile:
    """The factors are just short of powers of two, so that no result is 1."""
    is_wide = word.dtype.bitwidth == 64
    signed = word.astype(ct.int64 if is_wide else ct.int32)
    size = ct.where(signed < 0, ~signed, signed).astype(ct.float32)
    return size * (2.0**-63 - 2.0**-86 if is_wide else 2.0**-31 - 2.0**-55)


def tl_rand4x(seed: ct.Tile, offset: ct.Tile, rounds: int) -> Words:
    return tuple(tl_uint_to_uniform_float(word) for word in tl_randint4x(seed, offset, rounds))


def tl_rand(seed: ct.Tile, offset: ct.Tile, rounds: int) -> ct.Tile:
    return tl_uint_to_uniform_float(tl_randint(seed, offset, rounds))


def tl_pair_uniform_to_normal(first: ct.Tile, second: ct.Tile) -> Words:
    radius, angle = ct.sqrt(ct.log(ct.maximum(first, 1e-7)) * -2), second * math.tau
    return radius * ct.cos(angle), radius * ct.sin(angle)


def tl_randn4x(seed: ct.Tile, offset: ct.Tile, rounds: int) -> Words:
    a, b, c, d = tl_rand4x(seed, offset, rounds)
    return tl_pair_uniform_to_normal(a, b) + tl_pair_uniform_to_normal(c, d)


def tl_randn(seed: ct.Tile, offset: ct.Tile, rounds: int) -> ct.Tile:
    a, b, _, _ = tl_rand4x(seed, offset, rounds)
    return tl_pair_uniform_to_normal(a, b)[0]
