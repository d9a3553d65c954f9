"""Times one side's disk hits in this process, and prints JSON. benchmarks/run.py drives it.

cache.py fill tilec|triton  compiles the five, and reports the files and bytes that each adds
cache.py hit tilec|triton   in a later process, times the first look-up of each
"""

import json
import os
import sys
import time
from pathlib import Path

from compile_time import COMPILERS, KERNELS

TARGET = "sm_80"


def measure_disk(side: str) -> tuple[int, int]:
    root = Path(os.environ[f"{side.upper()}_CACHE_DIR"])
    sizes = [path.stat().st_size for path in root.rglob("*") if path.is_file()]
    return len(sizes), sum(sizes)


def main() -> None:
    mode, side = sys.argv[1:]
    compiler = COMPILERS[side]
    # What a process or a root needs only once is no kernel's cost.
    compiler("matmul", "warm-up", TARGET)
    results = {}
    for kernel in KERNELS:
        files_before, bytes_before = measure_disk(side)
        start = time.perf_counter()
        compiler(kernel, kernel, TARGET)
        seconds = time.perf_counter() - start
        files, size = measure_disk(side)
        if (files > files_before) != (mode == "fill"):
            sys.exit(f"{side}'s {kernel} was not a {'miss' if mode == 'fill' else 'hit'}")
        results[kernel] = {
            "seconds": seconds,
            "files": files - files_before,
            "bytes": size - bytes_before,
        }
    print(json.dumps(results))


if __name__ == "__main__":
    main()
