"""Exact inputs for products, and ways to see by what means a launch moved its tiles.

Inputs are small integers, so every result is exact in any order of summation.
"""

import numpy as np

import devices
import tilec as ct

Int = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO


def integers(*shape, seed=0, dtype=np.float16):
    return np.random.default_rng([seed, *shape]).integers(-2, 3, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float32) @ b.astype(np.float32)


def nans(*shape):
    return np.full(shape, np.nan, np.float32)


def window(array, origin, shape, padding=0):
    """The box of `array` that starts at `origin`, which may be anywhere."""
    box = np.full(shape, padding, array.dtype)
    source, target = [], []
    for first, size, extent in zip(origin, shape, array.shape, strict=True):
        start, stop = (min(max(at, 0), extent) for at in (first, first + size))
        source.append(slice(start, stop))
        target.append(slice(start - first, stop - first))
    box[tuple(target)] = array[tuple(source)]
    return box


def launch(device, kernel, *args, grid=(1,)):
    """Returns the simulator's counters, if it ran the kernel."""
    if not device.simulated:
        return device.launch(grid, kernel, args)
    with ct.simulate(device.name, sanitize=devices.SANITIZES) as counters:
        ct.launch(None, grid, kernel, args)
    return counters


def assert_copied(device, counters, tma=True):
    """On NVIDIA's chips, no thread loaded an operand into its registers."""
    if not device.name.startswith("sm_") or devices.SANITIZES:
        return
    if device.name != "sm_80" and tma:
        assert counters.tensor_copies > 0 and counters.async_copies == 0
    else:
        assert counters.async_copies > 0


def remarks(kernel, args, target):
    return "\n".join(ct.compile(kernel, args, target).remarks)
