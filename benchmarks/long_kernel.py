"""Compiles one unrolled kernel, and prints its time and memory as JSON. run.py drives it.

long_kernel.py STEPS TARGET
"""

import json
import resource
import sys
import time

import tilec as ct
from compile_time import VECTOR, child_seconds


@ct.kernel
def chain(x, out, STEPS: ct.Constant[int]):
    t = ct.zeros((1024,), ct.float32)
    for i in ct.static_iter(range(STEPS)):
        t = ct.maximum(t * 0.5, ct.load(x, (i,), (1024,)).astype(ct.float32))
        ct.store(out, (i,), t.astype(out.dtype))


def main() -> None:
    steps, target = sys.argv[1:]
    ct.compile(chain, f"{VECTOR}, {VECTOR}, 1", target)
    children, start = child_seconds(), time.perf_counter()
    ct.compile(chain, f"{VECTOR}, {VECTOR}, {steps}", target)
    seconds = time.perf_counter() - start - (child_seconds() - children)
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"time": seconds, "memory": peak}))


if __name__ == "__main__":
    main()
