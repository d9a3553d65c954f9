"""Triton's loops, branches, helpers, printing and assertions."""

import numpy as np
import pytest

import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl


@pytest.mark.parametrize(
    "bounds", [(2, 11, 3), (15, -16, -2), (5, 5, 2), (2**35, 2**35 + 20, 3), (1, 4, 1)]
)
def test_ranges(device, bounds):
    @triton.jit
    def kernel(out, start, stop, step):
        total = tl.zeros((), tl.int64)
        for i in tl.range(start, stop, step, num_stages=2):
            total += i
        tl.store(out, total)

    out = np.zeros(1, np.int64)
    device.launch((1,), kernel, (out, *bounds))
    assert out[0] == sum(range(*bounds))


def test_the_index_has_the_dtype_of_the_bounds():
    @triton.jit
    def kernel(out, bounds):
        i = 0.5
        for i in range(tl.load(bounds), tl.load(bounds + 1)):
            tl.static_assert(i.dtype == tl.uint32)
            tl.store(out + (i & 3), i)

    out = np.zeros(4, np.uint32)
    kernel[(1,)](out, np.array([2**31 - 2, 2**31 + 2], np.uint32))
    assert out.tolist() == [2**31, 2**31 + 1, 2**31 - 2, 2**31 - 1]


@pytest.mark.parametrize("n", [0, 1, 5])
def test_a_constant_stays_one_unless_the_loop_changes_it(n):
    """An argument of 1 is a constant too."""

    @triton.jit
    def kernel(out, n, BLOCK: tl.constexpr, DOUBLES: tl.constexpr):
        total = 0
        while n > 0:
            if DOUBLES:
                BLOCK = BLOCK * 2
            total += tl.sum(tl.arange(0, BLOCK))
            n -= 1
        tl.store(out, total)

    out = np.zeros(1, np.int32)
    kernel[(1,)](out, n, 4, False)
    assert out[0] == 6 * n


@pytest.mark.parametrize("stop", [0, 2, 9])
def test_return_from_an_unrolled_loop(device, stop):
    @triton.jit
    def kernel(out, stop):
        total = 0
        for i in tl.static_range(4):
            if i == stop:
                return
            total += i + 1
            tl.store(out + i, total)
        tl.store(out + 4, -total)

    out = np.zeros(5, np.int32)
    device.launch((1,), kernel, (out, stop))
    assert out.tolist() == [*[1, 3, 6, 10, -10][:stop], *[0] * (5 - stop)]


def test_an_unrolled_loop_cannot_break():
    @triton.jit
    def kernel(n):
        for _ in range(n):
            for _ in tl.static_range(2):
                break

    with pytest.raises(triton.CompilationError, match=r"tl\.static_range cannot have 'break'"):
        kernel[(1,)](3)


def test_logic_cuts_short_only_on_constants():
    @triton.jit
    def kernel(out, absent, flag):
        if absent is not None and tl.load(absent) > 0:
            tl.store(out, -1)
        if flag > 5 and tl.atomic_add(out + 1, 1) == 0:
            tl.store(out, -2)

    out = np.zeros(2, np.int32)
    kernel[(1,)](out, None, 2)
    assert out.tolist() == [0, 1]


def floor_half(x):
    return x // 2


def test_a_helper_runs_by_the_rules_of_its_own_language():
    @triton.jit
    def half(x):
        return x // 2

    @ct.kernel
    def tiles(out, x):
        ct.store(out, 0, half(x))
        ct.store(out, 1, x // 2)

    @triton.jit
    def pointers(out, x):
        tl.store(out, x // 2)
        tl.store(out + 1, floor_half(x))

    for kernel in (tiles, pointers):
        out = np.zeros(2, np.int32)
        ct.launch(None, (1,), kernel, (out, -7))
        assert out.tolist() == [-3, -4]


def test_lists_tuples_and_functions_as_values():
    @triton.constexpr_function
    def count_bits(n):
        return bin(n).count("1")

    @triton.jit
    def twice(function, x):
        return function(function(x))

    @triton.jit
    def kernel(out, SIZES: tl.constexpr):
        ramps = [tl.arange(0, 4) * size for size in SIZES]
        first, _ = ramps
        tl.store(out + tl.arange(0, 4), twice(tl.abs, first - ramps[-1]) + count_bits(SIZES[1]))

    out = np.zeros(4, np.int32)
    kernel[(1,)](out, (2, 7))
    assert out.tolist() == [3, 8, 13, 18]


@pytest.mark.parametrize("is_statement", [False, True])
def test_assertions_are_checked_only_when_debugging(is_statement):
    @triton.jit
    def kernel(x, IS_STATEMENT: tl.constexpr):
        values = tl.load(x + tl.arange(0, 4))
        if IS_STATEMENT:
            assert values < 3, "too large"
        else:
            tl.device_assert(values < 2, "too large", mask=values != 2)

    x = np.arange(4, dtype=np.int32)
    kernel[(1,)](x, is_statement)
    kernel[(1,)](x % 3, is_statement, debug=True)
    with pytest.raises(ct.TileError, match="too large"):
        kernel[(1,)](x, is_statement, debug=True)


def test_a_static_assertion_shows_its_message():
    @triton.jit
    def kernel(N: tl.constexpr):
        tl.static_assert(N > 0, not_evaluated)  # noqa: F821
        tl.static_assert(N % 2 == 0, f"{N} is odd")

    kernel[(1,)](2)
    with pytest.raises(triton.CompilationError, match="3 is odd"):
        kernel[(1,)](3)


def test_printing(printed):
    @triton.jit
    def kernel(N: tl.constexpr):
        tl.static_print("compiled for", N, (1, 2))
        print("ramp", tl.arange(0, N), N)
        tl.device_print("bits", 255, hex=True)

    kernel[(1,)](2)
    assert printed().splitlines() == [
        "compiled for 2 (1, 2)",
        "pid (0, 0, 0) ramp [0, 1] 2",
        "pid (0, 0, 0) bits 0xff",
    ]


def test_a_kernel_can_ask_for_its_target(device):
    @triton.jit
    def kernel(out):
        tl.store(out, tl.target_info.is_hip() + 2 * tl.target_info.cuda_capability_geq(9))

    out = np.zeros(1, np.int32)
    device.launch((1,), kernel, (out,))
    assert out[0] == {"cpu": 0, "sm_80": 0, "gfx942": 1}.get(device.name, out[0] & 2 or 2)


def test_a_constant_has_a_type_of_its_own():
    @triton.jit
    def kernel(out, strides):
        tl.store(out, isinstance(strides[0].type, tl.constexpr_type))
        tl.store(out + 1, isinstance(strides[1].type, tl.constexpr_type))

    out = np.zeros(2, np.int32)
    kernel[(1,)](out, (4, 1))
    assert out.tolist() == [0, 1]
