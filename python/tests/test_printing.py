"""Printing from kernels, and assertions."""

import dataclasses

import numpy as np
import pytest

import tilec as ct


def test_printf_formats_as_c_does(device, printed):
    @ct.kernel
    def show(x, n):
        half, wide = ct.load(x, 0, 2), ct.int64(n) << 40
        ct.printf("%+.2f|%-4d|%#x|%lld|%u|%d|100%%\n", half, n, n, wide, ct.uint64(wide), n < 0)
        ct.printf("plain\n")

    device.launch((1,), show, (np.array([0.5, -3], np.float16), -3))
    expected = f"[+0.50, -3.00]|-3  |0xfffffffd|{-3 << 40}|{2**64 - (3 << 40)}|1|100%\nplain\n"
    assert printed() == expected


@pytest.mark.parametrize("shape", [(2, 1, 4), (64,), (4, 256), (32, 2)], ids=str)
def test_a_tile_is_printed_in_nested_brackets(device, printed, shape):
    @ct.kernel
    def show(x):
        ct.printf("%d\n", ct.load(x, (0,) * len(shape), shape))

    x = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    device.launch((1,), show, (x,))
    assert printed() == f"{x.tolist()}\n"


def test_each_block_prints_once(device, printed):
    @ct.kernel
    def show():
        ct.printf("%d\n", ct.bid(0) + ct.zeros(4, ct.int32))

    device.launch((50,), show, ())
    assert sorted(printed().splitlines()) == sorted(str([i] * 4) for i in range(50))


def test_a_format_may_have_more_arguments_than_one_call_takes(device, printed):
    text, numbers = "%d " * 40, tuple(range(40))

    @ct.kernel
    def show():
        ct.printf(text, *numbers)

    device.launch((1,), show, ())
    assert printed() == text % numbers


@ct.kernel
def invert(x):
    tile = ct.load(x, ct.bid(0), 256)
    ct.assert_(tile != 0, "0% is no divisor")
    ct.store(x, ct.bid(0), 1 / tile)


def test_an_assertion_that_holds_is_silent(device, printed):
    x = np.full(512, 4, np.float32)
    device.launch((2,), invert, (x,))
    assert (set(x), printed()) == ({0.25}, "")


def test_an_assertion_that_fails_stops_the_block(device, printed):
    if device.name == "gpu":
        pytest.skip("a trap ends the process's use of the GPU")
    x = np.full(512, 4, np.float32)
    x[300] = 0
    message = "invert, block (1, 0, 0): assertion failed: 0% is no divisor"
    error = ct.TileSimulationError if device.simulated else ct.TileDeviceError
    with pytest.raises(error, match="trapped" if device.simulated else "no divisor$"):
        device.launch((2,), invert, (x,))
    assert set(x[256:]) == {0, 4}
    assert printed() == message + "\n"


def test_an_assertion_does_not_make_hip_wait_for_each_launch():
    """HIP does that for a kernel whose metadata lists a format of printf."""
    assert b"printf" not in ct.compile(invert, "float32[::1]", "gfx942").binary


def test_print_shows_values_as_python_does(device, printed):
    @dataclasses.dataclass(frozen=True)
    class Row:
        values: ct.Tile
        label: str

    @ct.kernel
    def show(x, n):
        t = ct.load(x, 0, 2)
        print(f"{t:+.1f}|{n:<4}|{n:04x}|{n:.1f}|{t:.3}|100%", (n, "a'b", x.dtype), None, sep=";")
        ct.print(Row(t.astype(ct.int8), f"n={n}"), t, ct.uint64(-n), end="!\n")

    device.launch((1,), show, (np.array([0.5, -3], np.float32), 26))
    assert printed().splitlines() == [
        """[+0.5, -3.0]|26  |001a|26.0|[0.5, -3]|100%;(26, "a'b", float32);None""",
        f"Row(values=[0, -3], label='n=26') [0.500000, -3.000000] {2**64 - 26}!",
    ]


def test_strings_are_joined(printed):
    @ct.kernel
    def show(n):
        print(", ".join(("a", f"{n}", "c")), f"<{n}>".join(("", "")), str.join("-", ()))
        print("+".join(f"{n * i}" for i in (1, 2)))

    ct.launch(None, (1,), show, (3,))
    assert printed() == "a, 3, c <3> \n3+6\n"
