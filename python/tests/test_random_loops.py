"""The seeded kernels of random_loops.py, against the same source run on NumPy arrays.

RANDOM_LOOPS is how many run on each device, or a range of seeds such as 100:200.
"""

import copy
import os
import runpy

import numpy as np
import pytest

import numpy_tiles
import random_loops

pytestmark = pytest.mark.products

SEEDS = range(*map(int, os.environ.get("RANDOM_LOOPS", "24").split(":")))
# Rare with wgmma: a constant left operand (two), and a first product that cp.async feeds.
# With roles: scratch in two of them, when shared memory is full.
RARE = {800, 2010, 3598, 3915}


@pytest.mark.parametrize("seed", sorted({*SEEDS, *RARE}))
def test_random_loop(device, seed, tmp_path):
    source, hints, grid, args = random_loops.generate(seed)
    expected = copy.deepcopy(args)
    numpy_tiles.run(source, grid, expected)

    path = tmp_path / "loops.py"
    path.write_text(f"import tilec as ct\n{source}")
    print(f"{path}, with {hints}:\n{source}")
    kernel = runpy.run_path(path)["loops"].replace_hints(**hints)
    device.launch((grid,), kernel, args)
    for name, ours, theirs in zip(random_loops.PARAMETERS.split(", "), args, expected, strict=True):
        np.testing.assert_array_equal(np.float64(ours), np.float64(theirs), name)
