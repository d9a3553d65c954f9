"""What ct.launch accepts, and what it refuses before anything runs."""

import sys

import numpy as np
import pytest

import tilec as ct


@ct.kernel
def fill(out, value, N: ct.Constant[int]):
    ct.store(out, (ct.bid(0),), ct.full((N,), value, out.dtype))


@ct.kernel
def copy(x, out):
    i = ct.bid(0)
    ct.store(out, (i,), ct.load(x, (i,), (8,)))


@ct.kernel
def number_blocks(out):
    x, y, z = ct.bid(0), ct.bid(1), ct.bid(2)
    ct.store(out, (x, y, z), ct.full((1, 1, 1), 100 * x + 10 * y + z, ct.int32))


def floats(count=8):
    return np.zeros(count, np.float32)


def lookups():
    stats = ct.cache.stats()
    return stats["compiles"] + stats["hits"]


def test_every_block_of_the_grid_runs(device):
    out = np.zeros((3, 2, 4), np.int32)
    device.launch(out.shape, number_blocks, (out,))
    x, y, z = np.indices(out.shape)
    np.testing.assert_array_equal(out, 100 * x + 10 * y + z)


def test_a_grid_without_blocks_does_nothing(device):
    out = floats()
    device.launch((1, 0), fill, (out, 1.0, 8))
    assert not out.any()


def test_empty_arrays_are_never_touched(device):
    whole = floats()
    device.launch((1,), fill, (whole[4:4], 1.0, 8))
    assert not whole.any()


def test_one_array_may_be_passed_twice(device):
    @ct.kernel
    def store_then_load(a, b, out):
        ct.store(a, (0,), ct.load(b, (0,), (8,)) + 1)
        ct.store(out, (0,), ct.load(b, (0,), (8,)))

    a, b, out = floats(), floats(), floats()
    device.launch((1,), store_then_load, (a, b, out))
    assert (out == 0).all()
    device.launch((1,), store_then_load, (b, b, out))
    assert (out == 1).all()


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (-(2**31), np.int32),
        (2**31 - 1, np.int32),
        (np.int64(-7), np.int32),
        (0.1, np.float32),
        (np.float64(0.1), np.float32),
        (np.float16(1.5), np.float32),
        (True, np.bool_),
    ],
)
def test_scalars_arrive_whole(device, value, dtype):
    out = np.zeros(8, dtype)
    device.launch((1,), fill, (out, value, 8))
    np.testing.assert_array_equal(out, np.full(8, value, dtype))


def test_annotations_ask_for_64_bits(device):
    @ct.kernel
    def wide(out: ct.IndexedWithInt64, value: ct.ScalarInt64):
        ct.store(out, (0,), ct.full((2,), value + out.shape[0], ct.int64))

    out = np.zeros(2, np.int64)
    device.launch((1,), wide, (out, 2**40))
    assert out.tolist() == [2**40 + 2] * 2


def test_constants_are_told_apart_by_their_bits():
    @ct.kernel
    def constant(out, value: ct.Constant):
        ct.store(out, (0,), ct.full((8,), value, ct.float32))

    out = floats()
    for value in (0.0, -0.0, 0.0):
        ct.launch(None, (1,), constant, (out, value))
        assert np.signbit(out[0]) == np.signbit(value)


@pytest.mark.parametrize("dtype", [ct.int8, np.int8, np.dtype("int8")])
def test_a_dtype_is_an_argument(dtype):
    @ct.kernel
    def wrap(out, dtype: ct.Constant):
        ct.store(out, (0,), ct.full((8,), 257, ct.int32).astype(dtype).astype(ct.float32))

    out = floats()
    ct.launch(None, (1,), wrap, (out, dtype))
    assert (out == 1).all()


def test_only_a_new_class_of_arguments_reaches_the_compiler():
    kernel = fill.replace_hints()
    ct.launch(None, (1,), kernel, (floats(8), 1.0, 8))
    before = lookups()
    ct.launch(None, [2], kernel, [floats(16), 2.0, 8])
    assert lookups() == before
    for args in [(floats(7), 1.0, 8), (floats(16)[::2], 1.0, 8), (floats(8), 1.0, 4)]:
        ct.launch(None, (1,), kernel, args)
        before += 1
        assert lookups() == before


def unaligned():
    return np.zeros(33, np.uint8)[1:].view(np.float32)


def huge():
    return np.broadcast_to(np.float32(0), (2**31,))


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: "text", TypeError, "expected an array or a number, not 'str'"),
        (lambda: [1.0], TypeError, "a list holds only arrays, not 'float'"),
        (list, TypeError, "an empty list"),
        (lambda: [floats(), np.zeros(8)], TypeError, "one dtype and rank"),
        (lambda: sys.version_info, TypeError, "to a plain tuple"),
        (lambda: 1j, TypeError, "not 'complex'"),
        (lambda: 2**31, OverflowError, "2147483648 does not fit int32"),
        (lambda: 2**64, OverflowError, "does not fit 64 bits"),
        (lambda: np.zeros(8, np.complex64), TypeError, "complex64"),
        (lambda: np.zeros(8, ">f4"), TypeError, ">f4"),
        (lambda: np.zeros(8, object), TypeError, "object"),
        (lambda: np.zeros(8, "f4,u1")["f0"], ValueError, "stride of 5 bytes"),
        (lambda: np.zeros((1,) * 17), ValueError, "rank is 17"),
        (unaligned, ValueError, "not a multiple of 4 bytes"),
        (huge, OverflowError, "IndexedWithInt64"),
    ],
)
def test_a_wrong_argument_is_named(make, error, message):
    out = floats()
    with pytest.raises(error, match=f"argument 'x' of kernel 'copy': .*{message}"):
        ct.launch(None, (1,), copy, (make(), out))


@pytest.mark.parametrize(
    ("grid", "args", "error", "message"),
    [
        (1, (1.0, 8), TypeError, "grid must be a tuple"),
        ((1.0,), (1.0, 8), TypeError, "must hold integers"),
        ((1, 1, 1, 1), (1.0, 8), ValueError, "at most 3"),
        ((-1,), (1.0, 8), ValueError, "-1 blocks on axis 0"),
        ((1, 2**70), (1.0, 8), ValueError, "blocks on axis 1"),
        ((1,), (1.0,), TypeError, "takes 3 arguments, not 2"),
        ((1,), (1.0, np.zeros(1)), TypeError, "an array cannot be a constant"),
        ((1,), (1.0, 7), ct.TileError, "power of two"),
    ],
)
def test_a_wrong_launch_runs_nothing(grid, args, error, message):
    out = floats()
    with pytest.raises(error, match=message):
        ct.launch(None, grid, fill, (out, *args))
    assert not out.any()


def test_only_kernels_launch_and_kernels_only_launch():
    for other in (None, fill._pyfunc):
        with pytest.raises(TypeError, match=r"@ct\.kernel"):
            ct.launch(None, (1,), other, ())
    with pytest.raises(TypeError, match="arguments must be a tuple"):
        ct.launch(None, (1,), number_blocks, floats())
    with pytest.raises(TypeError, match=r"ct\.launch"):
        fill(floats(), 1.0, 8)


def test_a_read_only_array_can_be_read_but_not_written():
    frozen, out = np.ones(8, np.float32), floats()
    frozen.flags.writeable = False
    ct.launch(None, (1,), copy, (frozen, out))
    assert (out == 1).all()
    with pytest.raises(ValueError, match="argument 2 is read-only"):
        ct.launch(None, (1,), copy, (floats(), frozen))
    assert (frozen == 1).all()


def test_an_array_that_control_flow_chooses_is_written_and_no_other():
    @ct.kernel
    def alternate(x, a, b, c, steps):
        source, target = x, a if ct.bid(0) == 0 else b
        for _ in range(steps):
            ct.store(target, 0, ct.load(source, 0, 8))
            source, target = target, c
        while steps < 0:
            source, target, steps = x, target.slice(0, 0, 8), steps + 1
        ct.store(target, 0, ct.load(source, 0, 8))

    frozen = np.broadcast_to(np.float32(1), 8)
    args = [frozen, floats(), floats(), floats()]
    ct.launch(None, (1,), alternate, (*args, 1))
    assert [array[0] for array in args] == [1, 1, 0, 1]
    for i in (1, 2, 3):
        with pytest.raises(ValueError, match=f"argument {i + 1} is read-only"):
            ct.launch(None, (1,), alternate, (*args[:i], frozen, *args[i + 1 :], 1))


def test_a_gpu_has_a_smaller_grid():
    with ct.simulate("sm_80"), pytest.raises(ValueError, match="sm_80 takes 0 to 65535"):
        ct.launch(None, (1, 65536), fill, (floats(), 1.0, 8))


def test_simulations_nest_and_count_their_own_launches():
    def launch():
        ct.launch(None, (1,), fill, (floats(), 1.0, 8))

    with ct.simulate("sm_80") as outer:
        launch()
        once = dict(outer)
        with ct.simulate("gfx942") as inner:
            launch()
        assert dict(outer) == once
        launch()
    launch()
    assert once["instructions"] > 0
    assert inner["instructions"] > 0
    assert outer.instructions == 2 * once["instructions"]


def test_an_unknown_target_cannot_be_simulated():
    with pytest.raises(ValueError, match="sm_80"):
        ct.simulate("sm_1")


def test_kernels_past_the_first_thousand_share_their_mappings():
    @ct.kernel
    def swap_in_turn(x, turn):
        while ct.atomic_add(turn, 0, 0) != ct.num_blocks(0) - 1 - ct.bid(0):
            pass
        ct.store(x, 0, ct.exp(-ct.load(x, 0, 4)))
        ct.atomic_add(turn, 0, 1)

    def load():
        x, turn = np.zeros(4, np.float32), np.zeros(1, np.int32)
        code = ct.compile(swap_in_turn, (x, turn))
        ct.launch(None, (3,), code, (x, turn))
        assert x == pytest.approx(np.exp(-np.exp(-1)))
        return code

    def count_mappings():
        with open("/proc/self/maps") as maps:
            return len(maps.readlines())

    kept = [load() for _ in range(1024)]
    before = count_mappings()
    kept += [load() for _ in range(400)][::2]
    assert count_mappings() - before < 50
