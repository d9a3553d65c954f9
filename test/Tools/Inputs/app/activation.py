from slopes import SLOPE


def activate(t):
    return SLOPE * t
