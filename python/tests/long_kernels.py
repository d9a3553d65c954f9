"""One process keeps more kernels loaded than it could with a mapping for each."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import tilec as ct

COUNT = 50_000


@ct.kernel
def fill(out, value: ct.Constant[int]):
    ct.store(out, 0, value)


def run(value):
    out = np.zeros(1, np.int32)
    ct.launch(None, (1,), fill, (out, value))
    return out.item()


def count_mappings():
    return Path("/proc/self/maps").read_bytes().count(b"\n")


def test_fifty_thousand_distinct_kernels_stay_loaded():
    before = count_mappings()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        assert list(pool.map(run, range(COUNT))) == list(range(COUNT))
    stats = ct.cache.stats()
    assert list(map(run, range(COUNT))) == list(range(COUNT))
    assert ct.cache.stats() == stats
    assert count_mappings() - before < COUNT / 5
