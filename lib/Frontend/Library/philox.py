"""Philox4x32-10, of Salmon, Moraes, Dror and Shaw (SC 2011), and numbers drawn from it.

Programs depend on every bit of these results, so none may ever change.
"""

import math

import tilec as ct

Words = tuple[ct.Tile, ...]

ROUNDS = 10
MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
KEY_STEPS = 0x9E3779B9, 0xBB67AE85


def split(x: ct.Tile) -> Words:
    """The low and the high word of an integer."""
    wide = x.astype(ct.uint64)
    return wide.astype(ct.uint32), (wide >> 32).astype(ct.uint32)


def philox(counter: Words, key: Words) -> Words:
    for _ in ct.static_iter(range(ROUNDS)):
        low0, high0 = split(counter[0].astype(ct.uint64) * MULTIPLIERS[0])
        low1, high1 = split(counter[2].astype(ct.uint64) * MULTIPLIERS[1])
        counter = high1 ^ (counter[1] ^ key[0]), low1, high0 ^ (counter[3] ^ key[1]), low0
        key = key[0] + KEY_STEPS[0], key[1] + KEY_STEPS[1]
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
