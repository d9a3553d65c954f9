"""Chooses the next token of a language model, with a block for each row of logits."""

import tilec as ct

Int = ct.Constant[int]
NEG_INF = ct.PaddingMode.NEG_INF
PART = 2048


@ct.kernel
def top_k(logits: ct.Array, values: ct.Array, tokens: ct.Array, VOCABULARY: Int, K: Int) -> None:
    """The `K` greatest logits and their tokens. `VOCABULARY` is rounded up to a power of two."""
    row = ct.bid(0)
    best, positions = ct.topk(ct.load(logits, (row, 0), (1, VOCABULARY), padding_mode=NEG_INF), K)
    ct.store(values, (row, 0), best)
    ct.store(tokens, (row, 0), positions)


def load_weights(ordered: ct.Array, part: int) -> ct.Tile:
    """In proportion to the probabilities of one part of a sorted row, and zero past its end."""
    peak = ct.load(ordered, (0, 0), ())
    return ct.exp(ct.load(ordered, (0, part), (1, PART), padding_mode=NEG_INF) - peak)


def find_prefix(ordered: ct.Array, limit: ct.Tile) -> tuple[ct.Tile, ct.Tile]:
    """The last place with less than `limit` of the weight before it, and the weight up to there."""
    place, reached, before = ct.int32(0), ct.float32(0), ct.float32(0)
    for part in range(ct.cdiv(ordered.shape[1], PART)):
        weights = load_weights(ordered, part)
        sums = before + ct.cumsum(weights, 1)
        places = part * PART + ct.arange(PART, dtype=ct.int32)[None, :]
        is_kept = (places == 0) | (weights > 0) & (sums - weights < limit)
        place = ct.maximum(place, ct.max(ct.where(is_kept, places, 0)))
        reached = ct.maximum(reached, ct.max(ct.where(is_kept, sums, 0)))
        before = ct.max(sums)
        if before >= limit:
            break
    return place, reached


@ct.kernel
def top_p(
    logits: ct.Array,
    ordered: ct.Array,
    order: ct.Array,
    tokens: ct.Array,
    p: float,
    temperature: float,
    seed: ct.ScalarInt64[int],
) -> None:
    """Draws from the likeliest tokens whose probabilities add up to `p`.

    `ordered` (float32) and `order` (int32) have the shape of `logits`, and are scratch.
    """
    row = ct.bid(0)
    ordered, order = ordered.slice(0, row, row + 1), order.slice(0, row, row + 1)
    parts = ct.cdiv(logits.shape[1], PART)
    for part in range(parts):
        scaled = ct.load(logits, (row, part), (1, PART)).astype(ct.float32) / temperature
        ct.store(ordered, (0, part), scaled)
    ct.sort_array(ordered, order, descending=True)

    weights = ct.zeros((1, PART), ct.float32)
    for part in range(parts):
        weights += load_weights(ordered, part)
    _, nucleus = find_prefix(ordered, p * ct.sum(weights))
    place, _ = find_prefix(ordered, nucleus * ct.random_uniform(seed, row))
    ct.store(tokens, row, ct.load(order, (0, place), ()))
