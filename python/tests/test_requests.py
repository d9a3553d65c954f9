"""What a kernel asks for is what it gets, or else an error: nothing is replaced in silence."""

import collections
import mmap

import ml_dtypes
import numpy as np
import pytest

import tilec as ct

LEAST, MOST = -(2**31), 2**31 - 1


def run(kernel, *args, dtype=np.float64, size=1):
    out = np.zeros(size, dtype)
    ct.launch(None, (1,), kernel, (out, *args))
    return out.tolist() if size > 1 else out.item()


@ct.kernel
def list_range(out, start, stop, step):
    count = 0
    for i in range(start, stop, step):
        ct.store(out, count, i)
        count = count + 1


@ct.kernel
def list_wide_range(out, start: ct.int64, stop: ct.int64, step: ct.int64):
    count = 0
    for i in range(start, stop, step):
        if count == 12:
            break
        ct.store(out, count, i)
        count = count + 1


@ct.kernel
def list_constant_range(out, start: ct.Constant, stop: ct.Constant, step: ct.Constant):
    count = 0
    for i in range(start, stop, step):
        ct.store(out, count, i)
        count = count + 1


RANGES = [(9, -1, -1), (9, 0, -4), (0, 9, -1), (3, 3, -2), (1, 9, 3), (9, 1, 3)]
RANGES += [(MOST, LEAST, LEAST), (LEAST, MOST, MOST), (LEAST + 5, LEAST, -2)]
WIDE_RANGES = [(0, 2**63 - 1, 2**62), (2**63 - 1, -(2**63), -1), (0, -(2**63), -(2**63))]


@pytest.mark.parametrize("kernel", [list_range, list_wide_range, list_constant_range])
def test_a_range_counts_as_pythons(device, kernel):
    for bounds in RANGES + WIDE_RANGES * (kernel is list_wide_range):
        out = np.full(12, 77, np.int64)
        device.launch((1,), kernel, (out, *bounds))
        assert out.tolist() == [*range(*bounds)[:12], *[77] * 12][:12], bounds


def test_a_zero_step_fails_the_launch():
    with pytest.raises(ct.TileDeviceError, match="the step of a range is zero"):
        run(list_range, 0, 5, 0)


def test_a_loop_over_the_grid_needs_no_check():
    @ct.kernel
    def kernel(out):
        for i in range(ct.bid(0), out.shape[0], ct.num_blocks(0)):
            ct.store(out, i, i)

    assert "tile.fail" not in ct.compile(kernel, "int32[::1]").tile_ir
    assert "printf" not in ct.compile(list_range, "int32[::1], int32, int32, int32", "sm_90").asm


@pytest.mark.parametrize("n", [0, 3])
@pytest.mark.parametrize("scale", [0.5, 0.0, None])
def test_and_and_or_give_an_operand(n, scale):
    @ct.kernel
    def kernel(out, n, scale: ct.Constant):
        ct.store(out, 0, scale or 4.0)
        ct.store(out, 1, n or 0.25)
        ct.store(out, 2, n and 7)
        ct.store(out, 3, (n > 1 and n + 2) or 9)
        ct.store(out, 4, 1 if n and (1, 2) else 2)

    expected = [scale or 4.0, n or 0.25, n and 7, (n > 1 and n + 2) or 9, 1 if n else 2]
    assert run(kernel, n, scale, size=5) == expected


def test_objects_are_equal_as_in_python():
    shape = collections.namedtuple("Shape", "m n")
    a, b, c, first, second = shape(1, 2), shape(1, 2), shape(2, 1), [1], [1]

    @ct.kernel
    def tuples(out):
        ct.store(out, 0, (a == b) + 2 * (a != c) + 4 * (a == (1, 2)) + 8 * (b in (c, a)))

    @ct.kernel
    def lists(out):
        ct.store(out, 0, first == second)

    assert run(tuples) == 15
    with pytest.raises(ct.TileUnsupportedFeatureError, match=r"only in ct\.static_eval"):
        run(lists)


def test_equal_numbers_are_one_key():
    @ct.kernel
    def kernel(out):
        table = ct.static_eval({1: 5, (2, 3): 6})
        ct.store(out, 0, table.get(True, 0) + table.get(1.0, 0) + table.get((ct.int8(2), 3), 0))

    assert run(kernel) == 16


@pytest.mark.parametrize(
    ("annotation", "dtype", "values"),
    [
        (ct.float64, np.float64, [0.1, 1e300, 3]),
        (np.float64, np.float64, [np.float64(0.1)]),
        (ct.float16, np.float16, [0.1, -0.0, 0, 2049, 2051, 3e-8, 6.1e-5, 65519.0, -np.inf]),
        (ct.bfloat16, ml_dtypes.bfloat16, [0.1, 257, 259, 1e-40, 3e38]),
        (ct.int64, np.int64, [2**40]),
        (ct.uint8, np.uint8, [255]),
    ],
)
def test_a_scalar_has_the_dtype_of_its_annotation(device, annotation, dtype, values):
    @ct.kernel
    def kernel(out, value: annotation):
        ct.static_assert(value.dtype == out.dtype)
        ct.store(out, 0, value)

    for value in values:
        out = np.ones(1, dtype)
        device.launch((1,), kernel, (out, value))
        assert out.tobytes() == np.array(value).astype(dtype).tobytes(), value


def test_what_an_annotation_cannot_hold_is_refused():
    @ct.kernel
    def kernel(out, n: ct.uint8, x: ct.float64):
        ct.store(out, 0, x)

    with pytest.raises(OverflowError, match=r"'n'.*256 does not fit uint8"):
        run(kernel, 256, 0.0)
    with pytest.raises(TypeError, match=r"'n'.*cannot be passed as uint8"):
        run(kernel, 0.5, 0.0)
    with pytest.raises(ct.TileArgumentError, match="'x' is annotated with float64"):
        ct.compile(kernel, "float64[:], uint8, float32")


@ct.kernel
def scale_both(wide, narrow, s, pair):
    one = ct.load(narrow, 0, 1).astype(ct.float64)
    ct.store(wide, 0, one * s)
    ct.store(wide, 1, one * -((1 - s) / narrow.shape[0] + abs(pair[0])))
    ct.store(wide, 2, ct.full((1,), ct.sqrt(s), ct.float64))
    ct.store(wide, 3, one * ct.float32(s))
    ct.store(narrow, 0, ct.ones((1,), ct.float32) * s * pair[1])


def test_a_float_argument_keeps_its_bits_beside_float64(device):
    for s in (0.1, 0.1 + 2**-40):
        wide, narrow = np.zeros(4), np.ones(3, np.float32)
        device.launch((1,), scale_both, (wide, narrow, s, (-1e300, 2.0)))
        assert wide.tolist() == [s, -((1 - s) / 3 + 1e300), np.sqrt(s), np.float32(s)]
        assert narrow[0] == np.float32(s) * 2


@pytest.mark.parametrize("n", [0, 1, 2])
def test_a_choice_between_floats_keeps_their_bits(n):
    def choose(s, n):
        if n > 0:
            s = s / 3 if n > 1 else 0.7
        if n == 1:
            return s * 3, 0.4, s
        return s, 0.1 if n else 0.2, (s - s) or 0.3

    @ct.kernel
    def kernel(out, s, n):
        for i in ct.static_iter(range(3)):
            ct.store(out, i, choose(s, n)[i])
        ct.store(out, 3, ct.where(n > 0, s, 0.9))

    assert run(kernel, 0.1, n, size=4) == [*choose(0.1, n), 0.1 if n else 0.9]


def test_a_float_is_passed_in_64_bits_only_if_they_are_needed(tmp_path):
    args = np.zeros(4), np.ones(3, np.float32), 0.1, (0.2, 2.0)
    compiled = ct.compile(scale_both, args)
    assert compiled.signature.endswith(", float, (float, float32)")
    with ct.bundle.record() as recording:
        ct.launch(None, (1,), scale_both, args)
    recording.write(tmp_path / "b.tilepack")
    for kernel in (compiled, ct.bundle.load(tmp_path / "b.tilepack")["scale_both"]):
        args[1].fill(1)
        ct.launch(None, (1,), kernel, (*args[:2], 0.3, args[3]))
        assert args[0][0] == 0.3


@ct.kernel
def read_row(out, x, row):
    ct.store(out, 0, x.get_raw_memory().load_offset(row * x.strides[0]))
    ct.store(out, 1, x.shape[0] * x.shape[1])


def test_offsets_and_counts_past_2_to_the_31_do_not_wrap():
    @ct.kernel
    def count(out, x: ct.IndexedWithInt64):
        ct.store(out, 0, ct.num_tiles(x, 0, (1,)))
        ct.store(out, 1, x.tiled_view(1).num_tiles(0))

    @ct.kernel
    def load_row(out, x, row):
        ct.store(out, 0, ct.load(x, (row, 0), ()))

    # Only the pages that are touched take memory.
    flat = np.frombuffer(mmap.mmap(-1, 33000 * 65536, flags=mmap.MAP_PRIVATE), np.uint8)
    matrix = flat.reshape(33000, 65536)
    matrix[32999, 0] = 7
    assert run(read_row, matrix, 32999, size=2) == [7, flat.size]
    assert run(count, flat, size=2) == [flat.size] * 2

    signature = "float64[:], uint8[:,::1], int32"
    assert run(ct.compile(load_row, signature), matrix, 32999) == 7
    with pytest.raises(ct.TileArgumentError, match="needs index=int64"):
        run(ct.compile(read_row, signature), matrix, 32999, size=2)


def pad_load(x, out):
    ct.load(x, 0, 4, padding_mode=ct.PaddingMode.NEG_INF)


def pad_view(x, out):
    x.tiled_view(4, padding_mode=ct.PaddingMode.POS_INF).load(0)


def pad_gather(x, out):
    ct.gather(x, ct.arange(4, dtype=ct.int32), padding_value=-np.inf)


def pad_far(x, out):
    ct.gather(x, ct.arange(4, dtype=ct.int32), padding_value=-1e6)


def pad_select(x, out):
    ct.where(ct.arange(4, dtype=ct.int32) < 2, ct.load(x, 0, 4), -np.inf)


def pad_fill(x, out):
    ct.full(4, -np.inf, x.dtype)


def pad_sign(x, out):
    ct.load(x, 0, 4, padding_mode=ct.PaddingMode.NEG_ZERO)


@pytest.mark.parametrize(
    ("function", "dtype"),
    [(f, "float8_e4m3fn") for f in (pad_load, pad_view, pad_gather, pad_select, pad_fill)]
    + [(pad_load, "float8_e5m2fnuz"), (pad_sign, "float8_e4m3fnuz")]
    + [(pad_far, "float8_e5m2"), (pad_far, "float16"), (pad_sign, "float8_e8m0fnu")],
)
def test_padding_that_a_dtype_cannot_hold_is_an_error(function, dtype):
    ct.compile(ct.kernel(function), "float32[:], None")
    with pytest.raises((ct.TileTypeError, ct.TileValueError), match=dtype) as caught:
        ct.compile(ct.kernel(function), f"{dtype}[:], None")
    assert caught.value.loc.line == function.__code__.co_firstlineno + 1


@ct.kernel
def fill_slice(x, length, start: ct.int64, stop: ct.int64):
    part = x.slice(0, start, stop)
    ct.store(part, 0, ct.arange(32, dtype=ct.int32) + 1)
    ct.store(length, 0, part.shape[0])


def test_a_slice_is_clamped_as_pythons(device):
    for start, stop in [(8, 16), (14, 20), (5, 3), (-4, 30), (-30, -2), (2, 2**32 + 4), (0, 12)]:
        memory, expected = np.zeros((2, 48), np.int32)
        length = np.zeros(1, np.int32)
        device.launch((1,), fill_slice, (memory[16:28], length, start, stop))
        part = expected[16:28][start:stop]
        part[:] = np.arange(part.size) + 1
        assert (memory.tolist(), length[0]) == (expected.tolist(), part.size), (start, stop)


def test_a_slice_between_constants_has_a_constant_extent_only_if_it_must():
    @ct.kernel
    def measure(out, x):
        ct.store(out, 0, x.slice(0, 2, 10).shape[0])

    @ct.kernel
    def total(out, x):
        part = x.slice(0, 2, 10)
        ct.store(out, 0, ct.sum(ct.load(part, 0, part.shape)))

    assert run(measure, np.ones(6)) == 4
    assert run(total, np.ones(10)) == 8
    with pytest.raises(ct.TileDeviceError, match="ends at 10, past the end of its array"):
        run(total, np.ones(9))


def test_a_far_tile_of_a_view_does_not_wrap_into_the_array():
    @ct.kernel
    def kernel(out, x, index: ct.int64):
        view = x.tiled_view(2, traversal_steps=4, padding_mode=ct.PaddingMode.ZERO)
        ct.store(out, 0, view.load(index))

    assert run(kernel, np.ones(8), 2**62, size=2) == [0, 0]


def test_unneeded_float64_arithmetic_leaves_no_trace():
    @ct.kernel
    def kernel(out, s):
        ct.store(out, 0, ct.exp(s * 2 + s if s > 0 else 0.5) / out.shape[0])

    derived = ct.compile(kernel, (np.zeros(1, np.float32), 0.5))
    assert derived.signature.endswith(", float32")
    assert derived.key == ct.compile(kernel, derived.signature).key
