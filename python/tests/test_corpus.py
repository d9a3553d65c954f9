"""The kernels of benchmarks/corpus, at their real tiles and hints, against NumPy.

Each runs on the CPU, and on one simulated target in turn, or on all if WHOLE_CORPUS is set.
"""

import os

import numpy as np
import pytest

import devices
from corpus import CASES

EVERYWHERE = "WHOLE_CORPUS" in os.environ
TARGETS = (*devices.SIMULATED, *devices.BLACKWELL)
RUNS = [
    (name, target)
    for number, name in enumerate(CASES)
    for place, target in enumerate(TARGETS)
    if EVERYWHERE or place == number % len(TARGETS)
]


def check(device, name):
    problem = CASES[name].problem()
    device.launch(problem.grid, problem.kernel, problem.args)
    for actual, expected in problem.expected:
        error = problem.tolerance * np.abs(expected).max()
        np.testing.assert_allclose(actual.astype(float), expected, 0, error, equal_nan=False)


@pytest.mark.parametrize(("name", "target"), RUNS)
def test_simulated_kernel_matches_numpy(name, target):
    check(devices.Device(target), name)


@pytest.mark.large
@pytest.mark.parametrize("name", CASES)
def test_kernel_matches_numpy(device, name):
    check(device, name)
