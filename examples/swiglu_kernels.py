"""The kernels of swiglu.py. They compute in float32, or in float64 for arrays of that."""

import tilec as ct


def load(x, BLOCK):
    tile = ct.load(x, (ct.bid(0),), (BLOCK,), padding_mode=ct.PaddingMode.ZERO)
    return tile if x.dtype == ct.float64 else tile.astype(ct.float32)


def store(x, tile):
    ct.store(x, (ct.bid(0),), tile.astype(x.dtype))


@ct.kernel
def swiglu_kernel(gate, up, out, BLOCK: ct.Constant[int]):
    g = load(gate, BLOCK)
    store(out, g * ct.sigmoid(g) * load(up, BLOCK))


@ct.kernel
def swiglu_backward_kernel(grad, gate, up, d_gate, d_up, BLOCK: ct.Constant[int]):
    dy, g = load(grad, BLOCK), load(gate, BLOCK)
    s = ct.sigmoid(g)
    store(d_gate, dy * load(up, BLOCK) * s * (1 + g * (1 - s)))
    store(d_up, dy * g * s)
