"""Random Triton kernels give from tilec what Triton's own PTX gives in the simulator.

RANDOM_TRITON sets the number of seeds, or a range such as 100:200.
"""

import functools
import os

import numpy as np
import pytest

import tilec as ct
from launches import Launch
from random_triton import BLOCKS, Generator
from triton_sources import define

triton = pytest.importorskip("triton")
triton_compile = pytest.importorskip("triton_compile")

SEEDS = range(*map(int, os.environ.get("RANDOM_TRITON", "12").split(":")))
# Triton 3.6 sums along the wrong lanes here, which the simulator reports as a race.
WRONG_IN_TRITON = {791}


def generate(seed):
    generator = Generator(seed)
    return generator.write(), generator.make_arguments()


@functools.lru_cache(1)
def run_in_triton(seed):
    source, args = generate(seed)
    launch = Launch((BLOCKS,), define(source, triton), args)
    compiled = triton_compile.compile_launch(launch, "sm_80")
    ct.simulator.run(
        compiled.asm["ptx"],
        "kernel",
        grid=launch.grid,
        block=32 * compiled.metadata.num_warps,
        shared_bytes=compiled.metadata.shared,
        args=(*triton_compile.passed_arguments(launch), None, None),
    )
    return args


@pytest.mark.parametrize("seed", sorted({*SEEDS} - WRONG_IN_TRITON), scope="module")
def test_agrees_with_triton(seed, device):
    source, args = generate(seed)
    device.launch((BLOCKS,), define(source), args)
    for got, expected in zip(args[4:8], run_in_triton(seed)[4:8], strict=True):
        np.testing.assert_array_equal(got, expected, err_msg=source)
