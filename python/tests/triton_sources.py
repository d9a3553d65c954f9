"""Triton kernels that a test writes as text."""

import importlib
import itertools
import linecache
import textwrap

import numpy as np

import tilec.triton

_numbers = itertools.count()


def define(source, triton=tilec.triton):
    """The function `kernel` of `source`, on tilec or on the real `triton`."""
    source, name = textwrap.dedent(source), f"<triton kernel {next(_numbers)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    scope = {"__name__": __name__, "triton": triton, "tl": triton.language}
    scope["libdevice"] = importlib.import_module(f"{triton.__name__}.language.extra.libdevice")
    exec(compile(source, name, "exec"), scope)
    return scope["kernel"]


def evaluate(device, expression, dtype, shape=None, **tiles):
    """The value of `expression`, whose variables are whole arrays. It must have `dtype`."""
    shape = (
        np.broadcast_shapes(*(each.shape for each in tiles.values())) if shape is None else shape
    )
    lines = [f"{name} = tl.load({name}_ + {number(each.shape)})" for name, each in tiles.items()]
    lines += [
        f"result = {expression}",
        "tl.static_assert(result.dtype == out.dtype.element_ty, f'it is {result.dtype}')",
        f"tl.static_assert(result.shape == {shape})",
        f"tl.store(out + {number(shape)}, result)",
    ]
    parameters = "".join(f", {name}_" for name in tiles)
    body = textwrap.indent("\n".join(lines), "    ")
    kernel = define(f"@triton.jit\ndef kernel(out{parameters}):\n{body}\n")
    out = np.zeros(shape, dtype)
    device.launch((1,), kernel, (out, *(np.array(each, order="C") for each in tiles.values())))
    return out


def number(shape):
    return f"tl.arange(0, {int(np.prod(shape))}).reshape({shape})"
