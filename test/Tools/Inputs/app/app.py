import tilec as ct
from activation import activate


@ct.kernel
def blend(x, y, out, weight: float, BLOCK: ct.Constant[int]):
    ct.store(out, 0, activate(weight * ct.load(x, 0, BLOCK) + ct.load(y, 0, BLOCK)))
