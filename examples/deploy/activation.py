"""A helper. The build learns from the depfile that the bundle depends on this file."""

import tilec as ct
from slopes import NEGATIVE_SLOPE


def leak(t):
    return ct.where(t < 0, NEGATIVE_SLOPE * t, t)
