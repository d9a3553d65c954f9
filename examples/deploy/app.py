"""The kernel that the C and Rust programs of this folder launch."""

import tilec as ct
from activation import leak


@ct.kernel
def blend(x, y, out, weight: float, BLOCK: ct.Constant[int]):
    """out = leak(weight * x + y), over vectors."""
    i = ct.bid(0)
    total = weight * ct.load(x, (i,), (BLOCK,)) + ct.load(y, (i,), (BLOCK,))
    ct.store(out, (i,), leak(total))
