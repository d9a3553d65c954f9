"""Triton's promotion, division and constants, which differ from cuTile's."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2

import devices
import tilec.triton as triton
import tilec.triton.language as tl
from triton_sources import evaluate

CPU = devices.Device("cpu")
f16, f32, f64 = np.float16, np.float32, np.float64
i8, i16, i32, i64, u8, u32 = np.int8, np.int16, np.int32, np.int64, np.uint8, np.uint32


@pytest.mark.parametrize(
    "expression, left, right, dtype, expected",
    [
        ("x + y", i8, u8, u8, 9),
        ("x + y", i16, u8, i16, 9),
        ("x * y", i32, u32, u32, 14),
        ("x + y", f16, bfloat16, f16, 9),
        ("x + y", bfloat16, i32, f32, 9),
        ("x + y", f16, i64, f16, 9),
        ("x + y", bool, bool, bool, False),
        ("x + y", float8_e4m3fn, float8_e5m2, f16, 9),
        ("x / y", f16, f16, f32, 3.5),
        ("x % y", bfloat16, bfloat16, f32, 1),
        ("x / y", i64, i64, f32, 3.5),
        ("x * 2.0", bfloat16, i8, bfloat16, 14),
        ("x * 2.5", i8, i8, f32, 17.5),
        ("x + 100", i8, i8, i8, 107),
        ("x * 0 + 0.1 > 0.1", f16, i8, bool, False),
        ("x < 300", i8, i8, bool, True),
        ("tl.maximum(x, y)", bfloat16, bfloat16, f32, 7),
        ("tl.minimum(x, 1.5)", f16, i8, f32, 1.5),
        ("max(x, y, 8)", i8, i8, i32, 8),
        ("tl.where(x > y, x, 0)", f16, f16, f16, 7),
        ("tl.where(x > y, 1, 2.5)", i8, i8, f32, 1),
        ("tl.cdiv(x, y)", u8, u8, u8, 4),
        ("x > 1 and y > 5", i8, i8, bool, False),
        ("not x < y or y > 5", i8, i8, bool, True),
    ],
)
def test_promotion(expression, left, right, dtype, expected):
    x, y = np.full(4, 7).astype(left), np.full(4, 2).astype(right)
    assert (evaluate(CPU, expression, dtype, x=x, y=y) == expected).all()


def test_integers_divide_towards_zero(device):
    x, y = np.array([7, -7, 7, -7], i32), np.array([2, 2, -2, -2], i32)
    assert evaluate(device, "x // y", i32, x=x, y=y).tolist() == [3, -3, -3, 3]
    assert evaluate(device, "x % y", i32, x=x, y=y).tolist() == [1, -1, 1, -1]
    assert evaluate(device, "x % 4 + x // 4 * 10", i32, x=x).tolist() == [13, -13, 13, -13]
    assert evaluate(device, "x % y", f32, x=x.astype(f32), y=y).tolist() == [1, -1, 1, -1]


def test_the_left_operand_picks_the_shift():
    x, y = np.array([-8, 8], i8), np.array([1, 1], u8)
    assert evaluate(CPU, "x >> y", u8, x=x, y=y).tolist() == [252, 4]
    assert evaluate(CPU, "x >> y", i16, x=x.view(u8), y=y.astype(i16)).tolist() == [124, 4]


def test_negation_gives_no_negative_zero():
    assert not np.signbit(evaluate(CPU, "-x", f32, x=np.zeros(2, f32))).any()


@pytest.mark.parametrize(
    "expression, left, right, message",
    [
        ("x // y", i32, u32, "different signedness"),
        ("x // y", f32, f32, "takes integers"),
        ("x & y", f16, i16, "takes integers"),
        ("x + 300", i8, i8, "300 is out of range for int8"),
        ("x + -1", u8, u8, "-1 is out of range for uint8"),
        ("x ** y", f32, f32, "libdevice.pow"),
        ("x.to(tl.int16, bitcast=True)", f32, f32, "one width"),
        ("x.to(tl.float8e4b15)", f32, f32, "not supported"),
        ("x[1:]", f32, f32, "can be indexed only"),
        ("tl.arange(0, 3)", f32, f32, "not a power of two"),
        ("tl.arange(0, tl.sum(x))", i32, i32, "tl.constexpr"),
        ("tl.lode(x)", f32, f32, "no attribute 'lode'"),
    ],
)
def test_refusals(expression, left, right, message):
    with pytest.raises(triton.CompilationError, match=message):
        evaluate(CPU, expression, left, x=np.ones(2, left), y=np.ones(2, right))


def test_a_plain_variable_is_a_tensor_and_a_constexpr_is_pythons():
    @triton.jit
    def seven():
        return -7

    @triton.jit
    def kernel(out, x):
        constant: tl.constexpr = -7
        variable, two, large = constant, 2.0, 2**31
        tl.store(out, constant // 2)
        tl.store(out + 1, variable // 2)
        tl.store(out + 2, seven() // 2)
        tl.static_assert((tl.load(x) * 2.0).dtype == tl.bfloat16)
        tl.static_assert((tl.load(x) * two).dtype == tl.float32)
        tl.static_assert(large.dtype == tl.uint32 and tl.to_tensor(1e50).dtype == tl.float64)

    out = np.zeros(3, i32)
    kernel[(1,)](out, np.zeros(1, bfloat16))
    assert out.tolist() == [-4, -3, -3]


def test_what_a_dtype_tells():
    @triton.jit
    def kernel(out):
        half: tl.constexpr = out.dtype.element_ty
        tl.static_assert(half.is_fp16() and half.is_floating() and not half.is_int())
        tl.static_assert(out.dtype.is_ptr() and out.dtype == tl.pointer_type(tl.float16))
        tl.static_assert(isinstance(out, tl.tensor) and not hasattr(half, "element_ty"))
        block: tl.constexpr = (out + tl.arange(0, 4)).type
        tl.static_assert(block.is_block() and block.shape == [4] and block.scalar == out.dtype)
        bits: tl.constexpr = tl.core.get_int_dtype(half.primitive_bitwidth, signed=True)
        tl.store(out, half.fp_mantissa_width + bits.get_int_min_value() // 1024)

    out = np.zeros(1, f16)
    kernel[(1,)](out)
    assert out[0] == 10 - 32


@pytest.mark.parametrize("dtype", [f16, bfloat16, float8_e4m3fn, float8_e5m2])
def test_narrowing_towards_zero(dtype):
    x = np.random.default_rng(0).standard_normal(256).astype(f32) * 20
    cast = "x.to(out.dtype.element_ty, fp_downcast_rounding='rtz')"
    narrow = evaluate(CPU, cast, dtype, x=x)
    further = (narrow.view(f"u{narrow.itemsize}") + 1).view(dtype).astype(f32)
    assert (abs(narrow.astype(f32)) <= abs(x)).all() and (abs(further) > abs(x)).all()


@pytest.mark.parametrize("dtype", [u32, np.uint64])
def test_the_high_word_of_a_product(device, dtype):
    x, y = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (2, 64), dtype)
    expected = [a * b >> 8 * x.itemsize for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    assert evaluate(device, "tl.umulhi(x, y)", dtype, x=x, y=y).tolist() == expected


@pytest.mark.parametrize(
    "name, reference",
    [
        *(
            (name, getattr(np, name))
            for name in ["exp", "exp2", "log", "log2", "sin", "cos", "sqrt", "floor"]
        ),
        ("rsqrt", lambda x: x**-0.5),
        ("sigmoid", lambda x: 1 / (1 + np.exp(-x))),
    ],
)
def test_functions(device, name, reference):
    x = np.linspace(0.1, 9, 64, dtype=f32)
    got = evaluate(device, f"tl.{name}(x)", f32, x=x)
    np.testing.assert_allclose(got, reference(x.astype(f64)), rtol=2e-6)


@pytest.mark.parametrize(
    "text, reference",
    [
        ("tanh.approx.f32 $0, $1;", lambda x, y: np.tanh(x)),
        ("ex2.approx.ftz.f32 $0, $2;", lambda x, y: 2**y),
        ("{ mul.rn.f32 $0, $1, $2; }", lambda x, y: x * y),
        ("rcp.approx.ftz.f32 $0,$1;", lambda x, y: 1 / x),
        ("fma.rn.f32 $0, $1, $1, $2;", lambda x, y: x * x + y),
        ("cvt.rni.f32.f32 $0, $1;", lambda x, y: np.rint(x)),
    ],
)
def test_one_instruction_of_ptx_runs_everywhere(device, text, reference):
    x, y = np.random.default_rng(0).uniform(0.5, 4, (2, 128)).astype(f32)
    call = f"tl.inline_asm_elementwise({text!r}, '=r,r,r', [x, y], tl.float32, True, 1)"
    np.testing.assert_allclose(evaluate(device, call, f32, x=x, y=y), reference(x, y), rtol=1e-3)


def test_other_ptx_runs_only_on_nvidia(device):
    text = "and.b32 $0, $1, 0x1f1f1f1f; shl.b32 $0, $0, 3;"
    call = f"tl.inline_asm_elementwise({text!r}, '=r,r', [x], tl.uint8, True, 4)"
    x = np.arange(512).astype(u8)
    if device.name in ("cpu", "gfx942"):
        with pytest.raises(triton.CompilationError, match="cannot run this PTX"):
            evaluate(device, call, u8, x=x)
    else:
        np.testing.assert_array_equal(evaluate(device, call, u8, x=x), x << 3)
