"""Each scalar operation of LLVM IR gives NumPy's result, bit for bit.

One text runs as it is on the AMD half, and on the NVIDIA half as the PTX that llc makes of it. So
the PTX instructions are checked against what LLVM means by them.
"""

import re
import shutil
import subprocess

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

import tilec as ct

LLC = shutil.which("llc-22") or shutil.which("llc", path="/usr/lib/llvm-22/bin")
THREADS = 256
COUNT = 4 * THREADS

INTEGERS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
FLOATS = {"half": np.float16, "bfloat": bfloat16, "float": np.float32, "double": np.float64}
DTYPES = INTEGERS | FLOATS

pytestmark = [
    # Each later GPU has more instructions for pairs: bf16x2, then f32x2.
    pytest.mark.parametrize(
        ("target", "width"),
        [("sm_80", 1), ("sm_80", 2), ("sm_90", 2), ("sm_100", 4), ("gfx942", 1), ("gfx942", 4)],
    ),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]


def kernel_text(target, width, source, operations):
    """In an operation, T is the type of %a, %b and %c, and [x] a vector of x like them."""
    is_amd = target.startswith("gfx")
    thread = "amdgcn.workitem.id.x" if is_amd else "nvvm.read.ptx.sreg.tid.x"
    block = "amdgcn.workgroup.id.x" if is_amd else "nvvm.read.ptx.sreg.ctaid.x"
    lines = [
        f"%thread = call i32 @llvm.{thread}()",
        f"%block = call i32 @llvm.{block}()",
        f"%first = mul i32 %block, {THREADS}",
        "%i = add i32 %first, %thread",
    ]
    for name in "abc":
        lines.append(f"%at.{name} = getelementptr T, ptr addrspace(1) %in.{name}, i32 %i")
        lines.append(f"%{name} = load T, ptr addrspace(1) %at.{name}")
    for n, (text, result, _) in enumerate(operations):
        *steps, last = text.replace("%t", f"%t{n}.").split(";")
        lines += [*steps, f"%r{n} = {last}"]
        lines.append(f"%at{n} = getelementptr [{result}], ptr addrspace(1) %out{n}, i32 %i")
        lines.append(f"store [{result}] %r{n}, ptr addrspace(1) %at{n}")

    body = "\n".join(lines).replace("T", f"[{source}]")
    body = re.sub(r"\[(\w+)]", r"\1" if width == 1 else rf"<{width} x \1>", body)
    names = ["in.a", "in.b", "in.c", *(f"out{n}" for n in range(len(operations)))]
    parameters = ", ".join(f"ptr addrspace(1) %{name}" for name in names)
    convention = "amdgpu_kernel" if is_amd else "ptx_kernel"
    return f"define {convention} void @k({parameters}) {{\n{body}\nret void\n}}\n"


def check(target, width, source, inputs, operations):
    """Each operation is its text, the type of its result, and the values expected."""
    code = kernel_text(target, width, source, operations)
    if target.startswith("sm_"):
        if LLC is None:
            pytest.skip("llc is not installed")
        command = [LLC, "-mtriple=nvptx64-nvidia-cuda", f"-mcpu={target}", "-mattr=+ptx87"]
        code = subprocess.run(
            command, input=code, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    outputs = [aligned(np.zeros(COUNT, DTYPES[result])) for _, result, _ in operations]
    arguments = [*map(aligned, inputs), *outputs]
    ct.simulator.run(code, "k", grid=COUNT // THREADS // width, block=THREADS, args=arguments)

    for (text, _, expected), out in zip(operations, outputs, strict=True):
        expected = np.asarray(expected).astype(out.dtype)
        bits = f"u{out.itemsize}"
        same = (out.view(bits) == expected.view(bits)) | ((out != out) & (expected != expected))
        at = np.argmin(same)
        assert same.all(), f"{text} of {[x[at] for x in inputs]}: {out[at]}, not {expected[at]}"


def aligned(array):
    """A copy at a multiple of 32 bytes, which four doubles need."""
    room = np.empty(array.nbytes + 32, np.uint8)
    copy = room[-room.ctypes.data % 32 :][: array.nbytes].view(array.dtype)
    copy[:] = array
    return copy


def samples(edges, others):
    """Three arrays, in which the first two hold every pair of `edges`."""
    random = np.random.default_rng(0)
    a, b, c = (random.permutation(others) for _ in range(3))
    pairs = len(edges) ** 2
    a[:pairs], b[:pairs] = np.repeat(edges, len(edges)), np.tile(edges, len(edges))
    return a, b, c


def integer_samples(dtype):
    info = np.iinfo(dtype)
    random = np.random.default_rng(1)
    others = random.integers(info.min, info.max, COUNT, dtype)
    others >>= random.integers(0, info.bits, COUNT, dtype)
    return samples(np.array([0, 1, -1, 2, 7, info.min, info.max], dtype), others)


def float_samples(dtype):
    info = finfo(dtype)
    random = np.random.default_rng(1)
    others = random.standard_normal(COUNT) * 2.0 ** random.integers(-8, 9, COUNT)
    edges = [0, -0.0, 1, -1, 0.5, 1.5, -2.5, info.max, info.smallest_subnormal, np.inf, np.nan]
    return samples(np.array(edges, np.float64).astype(dtype), others.astype(dtype))


@pytest.mark.parametrize("name", INTEGERS)
def test_integer_operations(name, width, target):
    inputs = integer_samples(INTEGERS[name])
    bits = 8 * inputs[0].itemsize
    # Python's integers cannot overflow.
    a, b, c = (x.astype(object) for x in inputs)
    ua, ub = a % 2**bits, b % 2**bits
    n = c % bits
    low, high = -(2 ** (bits - 1)), 2 ** (bits - 1) - 1

    def constant(value):
        return value if width == 1 else f"splat ({name} {value})"

    def each(function, values):
        return np.array([function(value) for value in values], object)

    amount = f"%t = and T %c, {constant(bits - 1)};"
    divisor = f"%tu = and T %b, {constant(high)}; %t = or T %tu, {constant(1)};"
    d = b & high | 1
    quotient = abs(a) // d * np.where(a < 0, -1, 1)
    table = {
        "add T %a, %b": a + b,
        "sub T %a, %b": a - b,
        f"sub T {constant(0)}, %a": -a,
        "%t = mul T %a, %b; add T %t, %c": a * b + c,
        "%t = and T %a, %b; %tu = or T %t, %c; xor T %tu, %a": (a & b | c) ^ a,
        f"xor T %a, {constant(-1)}": ~a,
        amount + "shl T %a, %t": a << n,
        amount + "lshr T %a, %t": ua >> n,
        amount + "ashr T %a, %t": a >> n,
        f"%t = lshr T %a, {constant(2)}; and T %t, {constant(15)}": ua >> 2 & 15,
        f"%t = shl T %a, {constant(3)}; ashr T %t, {constant(5)}": (
            ((a << 3) - low) % 2**bits + low >> 5
        ),
        divisor + "sdiv T %a, %t": quotient,
        divisor + "srem T %a, %t": a - quotient * d,
        divisor + "udiv T %a, %t": ua // d,
        divisor + "urem T %a, %t": ua % d,
        f"sdiv T %a, {constant(7)}": abs(a) // 7 * np.where(a < 0, -1, 1),
        f"udiv T %a, {constant(7)}": ua // 7,
        "call T @llvm.smin(T %a, T %b)": np.minimum(a, b),
        "call T @llvm.umax(T %a, T %b)": np.maximum(ua, ub),
        "call T @llvm.abs(T %a, i1 0)": abs(a),
        "call T @llvm.sadd.sat(T %a, T %b)": np.clip(a + b, low, high),
        "call T @llvm.usub.sat(T %a, T %b)": np.maximum(ua - ub, 0),
        "call T @llvm.scmp(T %a, T %b)": (a > b).astype(int) - (a < b),
        "call T @llvm.ctpop(T %a)": each(int.bit_count, ua),
        "call T @llvm.ctlz(T %a, i1 0)": bits - each(int.bit_length, ua),
        "call T @llvm.cttz(T %a, i1 0)": each(int.bit_count, (~ua & ua - 1) % 2**bits),
        "call T @llvm.bitreverse(T %a)": each(lambda x: int(f"{x:0{bits}b}"[::-1], 2), ua),
        "call T @llvm.fshl(T %a, T %b, T %c)": (ua << bits | ub) << n >> bits,
        "call T @llvm.fshr(T %a, T %b, T %c)": (ua << bits | ub) >> n,
    }
    if bits > 8 and target != "sm_100":  # There, llc crashes on a vector of these.
        table["call T @llvm.bswap(T %a)"] = inputs[0].byteswap().astype(object)
    for operation, exact in {"sadd": a + b, "ssub": a - b, "smul": a * b}.items():
        pair = "{T, [i1]}"
        text = f"%t = call {pair} @llvm.{operation}.with.overflow(T %a, T %b);"
        text += f"%tu = extractvalue {pair} %t, 1; zext [i1] %tu to T"
        table[text] = (exact < low) | (exact > high)
    predicates = {"eq": a == b, "ne": a != b}
    for sign, x, y in ("s", a, b), ("u", ua, ub):
        predicates |= {f"{sign}lt": x < y, f"{sign}le": x <= y}
        predicates |= {f"{sign}gt": x > y, f"{sign}ge": x >= y}
    for predicate, holds in predicates.items():
        table[f"%t = icmp {predicate} T %a, %b; select [i1] %t, T %c, T %b"] = np.where(holds, c, b)

    operations = [
        (text, name, (np.asarray(values, object) % 2**bits).astype(np.uint64))
        for text, values in table.items()
    ]
    check(target, width, name, inputs, operations)


@pytest.mark.parametrize("name", FLOATS)
def test_float_operations(name, width, target):
    inputs = float_samples(FLOATS[name])
    a, b, c = (x.astype(np.float64) for x in inputs)
    unordered = np.isnan(a) | np.isnan(b)
    smaller = np.where((a < b) | ((a == b) & np.signbit(a)), a, b)
    larger = np.where((a > b) | ((a == b) & np.signbit(b)), a, b)
    table = {
        "fadd T %a, %b": a + b,
        "fsub T %a, %b": a - b,
        "fmul T %a, %b": a * b,
        "fdiv T %a, %b": a / b,
        "fneg T %a": -a,
        "call T @llvm.fabs(T %a)": abs(a),
        "call T @llvm.sqrt(T %a)": np.sqrt(a),
        "call T @llvm.copysign(T %a, T %b)": np.copysign(a, b),
        "call T @llvm.minnum(T %a, T %b)": np.where(unordered, np.fmin(a, b), smaller),
        "call T @llvm.maxnum(T %a, T %b)": np.where(unordered, np.fmax(a, b), larger),
        "call T @llvm.minimum(T %a, T %b)": np.where(unordered, np.nan, smaller),
        "call T @llvm.maximum(T %a, T %b)": np.where(unordered, np.nan, larger),
        "call T @llvm.floor(T %a)": np.floor(a),
        "call T @llvm.ceil(T %a)": np.ceil(a),
        "call T @llvm.trunc(T %a)": np.trunc(a),
        "call T @llvm.roundeven(T %a)": np.rint(a),
        "call T @llvm.round(T %a)": np.trunc(a + np.copysign(0.5, a)),
        "%t = call [i1] @llvm.is.fpclass(T %a, i32 516); select [i1] %t, T %c, T %b": (
            np.where(np.isinf(a), c, b)
        ),
    }
    if name != "double":
        table["call T @llvm.fma(T %a, T %b, T %c)"] = a * b + c
    relations = {"eq": a == b, "ne": (a < b) | (a > b), "lt": a < b, "le": a <= b}
    relations |= {"gt": a > b, "ge": a >= b}
    predicates = {"ord": ~unordered, "uno": unordered}
    for relation, holds in relations.items():
        predicates |= {f"o{relation}": holds, f"u{relation}": holds | unordered}
    for predicate, holds in predicates.items():
        table[f"%t = fcmp {predicate} T %a, %b; select [i1] %t, T %c, T %b"] = np.where(holds, c, b)
    check(target, width, name, inputs, [(text, name, values) for text, values in table.items()])


@pytest.mark.parametrize("name", INTEGERS)
def test_conversions_of_integers(name, width, target):
    inputs = integer_samples(INTEGERS[name])
    signed = inputs[0]
    unsigned = signed.view(f"u{signed.itemsize}")
    operations = []
    for result, dtype in DTYPES.items():
        if result in FLOATS:
            casts = {"sitofp": signed, "uitofp": unsigned}
        elif dtype().itemsize > signed.itemsize:
            casts = {"sext": signed, "zext": unsigned}
        else:
            casts = {"trunc": signed} if result != name else {}
        operations += [(f"{cast} T %a to [{result}]", result, x) for cast, x in casts.items()]
    check(target, width, name, inputs, operations)


@pytest.mark.parametrize("name", FLOATS)
def test_conversions_of_floats(name, width, target):
    inputs = float_samples(FLOATS[name])
    a = inputs[0].astype(np.float64)
    operations = []
    for result, dtype in FLOATS.items():
        if dtype(0).itemsize != inputs[0].itemsize:
            cast = "fpext" if dtype(0).itemsize > inputs[0].itemsize else "fptrunc"
            operations.append((f"{cast} T %a to [{result}]", result, a))
    finite = [int(x) for x in np.clip(np.nan_to_num(a), -1e30, 1e30)]
    for result, dtype in INTEGERS.items():
        for sign, info in {"s": np.iinfo(dtype), "u": np.iinfo(f"u{dtype().itemsize}")}.items():
            expected = np.array([min(max(x, info.min), info.max) for x in finite], info.dtype)
            operations.append((f"call [{result}] @llvm.fpto{sign}i.sat(T %a)", result, expected))
    check(target, width, name, inputs, operations)
