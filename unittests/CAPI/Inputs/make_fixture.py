"""Usage: make_fixture.py NAME.tilepack NAME.inc

Writes a bundle that uses every part of the format and of the kernels' interface. Each version of
the format has one such pair of files here, which is never written again.
"""

import sys

import numpy as np

import tilec as ct


@ct.autotune([{"BLOCK": 16}, {"BLOCK": 128, "occupancy": 2}], quiet=True)
@ct.kernel
def mark(out: ct.IndexedWithInt64, BLOCK: ct.Constant[int]):
    ct.store(out, (ct.bid(0),), ct.full((BLOCK,), BLOCK, ct.int32))


@ct.kernel
def mix(pair, items, absent, SCALE: ct.Constant, NAME: ct.Constant, TYPE, FLAG: ct.Constant):
    out, offset = pair
    total = ct.full((8,), offset, TYPE)
    for i in range(len(items)):
        total += ct.load(items[i], (0,), (8,))
    if FLAG and NAME == "it's":
        ct.store(out, (0,), total * SCALE)


@ct.kernel
def product(a, b, out):
    total = ct.zeros((64, 64), ct.float32)
    for k in range(a.shape[1] // 32):
        total = ct.mma(ct.load(a, (0, k), (64, 32)), ct.load(b, (k, 0), (32, 64)), total)
    ct.store(out, (0, 0), total)


@ct.kernel
def complain(number):
    ct.printf("got %d\n", number)
    ct.assert_(number < 10, "too large")


with ct.bundle.record() as recording:
    for length, block in (32, 16), (1024, 128):
        # A grid of -1 blocks is refused, so each length has its own winner.
        def grid(config, length=length, block=block):
            return (length // block if config["BLOCK"] == block else -1,)

        ct.launch(None, grid, mark, (np.zeros(length, np.int32),))
recording.add(
    mix, "(float32[:], float32), list[float32[:]], None, 0.5, 'it\\'s', dtype(float32), True"
)
recording.add(product, "float16[:,::1]@16, float16[:,::1]@16, float32[:,::1]@16")
recording.add(complain, "int32")
targets = ["x86-64-v3", "aarch64", "sm_80", "sm_90", "gfx942"]
recording.write(sys.argv[1], targets=targets, header=sys.argv[2])
