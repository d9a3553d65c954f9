"""A small kernel whose code differs for each value of its constant, to fill bundles with."""

import tilec as ct


@ct.kernel
def step(x, y, out, STEP: ct.Constant[int]):
    i = ct.bid(0)
    ct.store(out, (i,), ct.load(x, (i,), (16,)) + STEP * ct.load(y, (i,), (16,)))
