"""The innermost loops of products fit in AVX2's 16 registers."""

import re

import pytest

import inference_kernels as kernels
import tilec as ct

LOOP = re.compile(r"^(\.LBB\w+):((?:(?!^\.LBB).)*?)^\tj\w+\t\1$", re.MULTILINE | re.DOTALL)
PRODUCT = re.compile(r"vfmadd|vpmadd")
SPILL = re.compile(r"%ymm\d+, -?\d*\(%rsp\)")
KINDS = {
    "float32": (kernels.linear, ["float32"] * 3, ""),
    "bfloat16": (kernels.linear, ["bfloat16"] * 3, ""),
    "int8": (kernels.linear, ["int8", "int8", "int32"], ""),
    "bytes": (kernels.linear_bytes, ["bfloat16", "int8", None, "bfloat16"], ""),
    "nibbles": (kernels.linear_nibbles, ["bfloat16", "uint8", "bfloat16", "bfloat16"], "128, "),
}


@pytest.mark.parametrize("rows", [1, 16, 64])
@pytest.mark.parametrize("kind", KINDS)
def test_no_vector_is_spilled(kind, rows):
    kernel, dtypes, group = KINDS[kind]
    arrays = ", ".join(f"{dtype}[:,::1]@16" if dtype else "bfloat16[::1]@16" for dtype in dtypes)
    code = ct.compile(kernel, f"{arrays}, {group}{rows}, 64, 4096", "x86-64-v3").asm
    loops = [body for _, body in LOOP.findall(code) if PRODUCT.search(body)]
    assert loops
    assert not [body for body in loops if SPILL.search(body)]
