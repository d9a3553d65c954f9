"""Triton asks a program for scratch memory. tilec's kernels need none."""


class NullAllocator:
    pass


def set_allocator(allocator: object) -> None:
    """Does nothing, since the allocator would never be called."""
