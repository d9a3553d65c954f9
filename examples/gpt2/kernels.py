"""GPT-2's arithmetic, in float32. Each matrix has a row for a token."""

import math

import tilec as ct

Int = ct.Constant[int]
Bool = ct.Constant[bool]
Seed = ct.ScalarInt64[int]
ZERO = ct.PaddingMode.ZERO
GROUP = 32


def load_weights(matrix, index, shape):
    """A tile in float32. A matrix of bytes comes with a scale for each GROUP of them."""
    values, scales = matrix
    tile = ct.load(values, index, shape, padding_mode=ZERO).astype(ct.float32)
    if scales is not None:
        rows, groups = shape[0], shape[1] // GROUP
        steps = ct.load(scales, index, (rows, groups), padding_mode=ZERO).astype(ct.float32)
        tile = (tile.reshape((rows, groups, GROUP)) * steps[:, :, None]).reshape(shape)
    return tile


@ct.kernel
def embed(tokens, meanings, places, out, start: int, WIDTH: Int):
    """The sum of a token's embedding and its position's, for the tokens from `start` on."""
    row = ct.bid(0)
    meaning = load_weights(meanings, (ct.load(tokens, start + row, ()), 0), (1, WIDTH))
    ct.store(out, (row, 0), meaning + ct.load(places, (start + row, 0), (1, WIDTH)))


@ct.kernel
def layer_norm(x, weight, bias, out, eps: float, WIDTH: Int):
    row, count = ct.bid(0), x.shape[1]
    t = ct.load(x, (row, 0), (1, WIDTH), padding_mode=ZERO)
    centred = ct.where(ct.arange(WIDTH, dtype=ct.int32) < count, t - ct.sum(t) / count, 0)
    normal = centred * ct.rsqrt(ct.sum(centred * centred) / count + eps)
    ct.store(out, (row, 0), normal * ct.load(weight, 0, WIDTH) + ct.load(bias, 0, WIDTH))


def gelu(x):
    """The approximation that GPT-2 was trained with, since (1 + tanh(y)) / 2 is sigmoid(2 y)."""
    return x * ct.sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x * x * x))


@ct.kernel
def linear(x, weight, bias, out, GELU: Bool, ADD: Bool, BM: Int, BN: Int, BK: Int):
    """x @ weight.T, plus `bias` unless it is None. It replaces `out`, or with ADD is added."""
    j, i = ct.bid(0), ct.bid(1)
    acc = ct.zeros((BM, BN), ct.float32)
    for k in range(ct.cdiv(x.shape[1], BK)):
        left = ct.load(x, (i, k), (BM, BK), padding_mode=ZERO)
        right = load_weights(weight, (j, k), (BN, BK))
        acc = ct.mma(left, ct.transpose(right), acc)
    if bias is not None:
        acc += ct.load(bias, j, BN)
    if GELU:
        acc = gelu(acc)
    if ADD:
        acc += ct.load(out, (i, j), (BM, BN))
    ct.store(out, (i, j), acc)


@ct.kernel
def attend(queries, keys, values, out, start: int, HEAD: Int, BN: Int):
    """One head of one query, at position `start + row`, over the keys up to its own."""
    head, row = ct.bid(0), ct.bid(1)
    query = ct.load(queries, (row, head), (1, HEAD)) * HEAD**-0.5
    peak, mass = ct.float32(-math.inf), ct.float32(0)
    acc = ct.zeros((1, HEAD), ct.float32)
    for j in range(ct.cdiv(start + row + 1, BN)):
        scores = ct.sum(query * ct.load(keys, (j, head), (BN, HEAD)), axis=1)
        is_past = j * BN + ct.arange(BN, dtype=ct.int32) <= start + row
        scores = ct.where(is_past, scores, -math.inf)
        new_peak = ct.maximum(peak, ct.max(scores))
        weights, decay = ct.exp(scores - new_peak), ct.exp(peak - new_peak)
        weighted = weights[:, None] * ct.load(values, (j, head), (BN, HEAD), padding_mode=ZERO)
        acc = acc * decay + ct.sum(weighted, axis=0)
        peak, mass = new_peak, mass * decay + ct.sum(weights)
    ct.store(out, (row, head), acc / mass)


@ct.kernel
def choose(logits, tokens, position: int, temperature: float, seed: Seed, BLOCK: Int):
    """Draws the token at `position` from softmax(logits / temperature), in one pass.

    That is the token whose logit is greatest once Gumbel noise has been added.
    """
    best, token = ct.float32(-math.inf), ct.int32(0)
    for j in range(ct.cdiv(logits.shape[1], BLOCK)):
        scores = ct.load(logits, (0, j), (1, BLOCK), padding_mode=ct.PaddingMode.NEG_INF)
        if temperature > 0:
            offsets = position * logits.shape[1] + j * BLOCK + ct.arange(BLOCK, dtype=ct.int32)
            scores -= temperature * ct.log(-ct.log(ct.random_uniform(seed, offsets)))
        if ct.max(scores) > best:
            best, token = ct.max(scores), j * BLOCK + ct.argmax(scores)
    ct.store(tokens, position, token)
