"""The base of Triton's exceptions."""


class TritonError(Exception):
    pass
