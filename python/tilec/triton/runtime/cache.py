"""What others put in the keys of their own caches. tilec's is `tilec.cache`."""

from ... import _native


def triton_key() -> str:
    return f"tilec {_native.build}"
