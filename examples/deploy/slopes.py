"""A constant, two imports away from the kernel."""

NEGATIVE_SLOPE = 0.25
