"""The Python that runs while a kernel compiles."""

import dataclasses
import math

import numpy as np
import pytest

import tilec as ct

TABLE = {"low": 3, "high": 40}


@dataclasses.dataclass(frozen=True)
class Pair:
    first: object
    second: object


def run(kernel, *args):
    out = np.zeros(4, np.int64)
    ct.launch(None, (1,), kernel, (out, *args))
    return out.tolist()


def test_any_python_sees_the_kernels_constants_and_globals():
    offset = 100

    @ct.kernel
    def kernel(out, N: ct.Constant):
        shape = (N, 2)
        ct.store(out, 0, ct.static_eval(math.comb(N, 2) + offset))
        ct.store(out, 1, ct.static_eval(sum([TABLE[key] * N for key in sorted(TABLE)])))
        ct.store(out, 2, ct.static_eval(int("".join(map(str, shape)))))
        ct.store(out, 3, ct.static_eval(out.dtype is ct.int64 and out.ndim))

    assert run(kernel, 5) == [110, 215, 52, 1]
    offset = 200
    assert run(kernel, 5)[0] == 210


def test_run_time_values_pass_through_python_and_take_arithmetic():
    @ct.kernel
    def kernel(out, n):
        pair = Pair(n, out)
        swapped, table = ct.static_eval((Pair(pair.second, 1 - n * 2), {"size": out.shape[0]}))
        ct.store(swapped.first, 0, swapped.second)
        ct.store(out, 1, table["size"])
        for i, value in ct.static_iter({2: ct.maximum(n, 9), 3: -n}.items()):
            ct.store(out, i, value)

    assert run(kernel, 7) == [-13, 4, 9, -7]


def test_a_failed_assertion_has_its_place_and_message():
    @ct.kernel
    def kernel(out, N: ct.Constant):
        t = ct.load(out, 0, N)
        ct.static_assert(N > 2, f"{t} of {out} is short by {1 // (4 - N) + 1}")

    run(kernel, 4)
    with pytest.raises(ct.TileStaticAssertionError) as caught:
        run(kernel, 2)
    assert caught.value.message.endswith(
        "<tile[int64, (2,)]> of <array[int64, (?,)]> is short by 1"
    )
    assert caught.value.loc.line == kernel._pyfunc.__code__.co_firstlineno + 3


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda n: 1 // 0, ct.TileStaticEvalError, "ZeroDivisionError"),
        (lambda n: 1 if n else 2, ct.TileStaticEvalError, "exists only at run time"),
        (lambda n: range(n), ct.TileStaticEvalError, "exists only at run time"),
        (lambda n: ct.bid(0), ct.TileStaticEvalError, "ct.bid cannot be called"),
        (lambda n: n + "text", ct.TileTypeError, "cannot take"),
        (lambda n: (1, [n]), ct.TileTypeError, "cannot hold a list"),
        (lambda n: 2**70, ct.TileValueError, "64 bits"),
    ],
)
def test_a_mistake_in_python_is_an_error_in_the_kernel(function, error, message):
    @ct.kernel
    def kernel(out, n):
        ct.static_eval(function(n))

    with pytest.raises(error, match=message) as caught:
        run(kernel, 1)
    assert caught.value.loc.filename == __file__


def test_a_stand_in_does_not_outlive_its_expression():
    kept = []

    @ct.kernel
    def kernel(out, n):
        ct.static_eval(kept.extend((n, lambda: out)))
        ct.static_eval(kept[0])

    with pytest.raises(ct.TileStaticEvalError, match="has ended"):
        run(kernel, 1)
    for use in (lambda: kept[0] + 1, lambda: kept[0].shape, kept[1]):
        with pytest.raises(ct.TileStaticEvalError, match="has ended"):
            use()


def test_an_interrupt_passes_through_the_compiler():
    def interrupt():
        raise KeyboardInterrupt

    @ct.kernel
    def kernel(out):
        ct.static_eval(interrupt())

    with pytest.raises(KeyboardInterrupt):
        run(kernel)


def test_a_static_exception_stops_the_compile_if_it_is_reached():
    class Odd(Exception):
        pass

    @ct.kernel
    def kernel(out, N: ct.Constant):
        if N % 2:
            raise ct.static_exception(Odd(f"{N} of {out.dtype}"))
        ct.store(out, 0, N)

    assert run(kernel, 2)[0] == 2
    with pytest.raises(ct.StaticException, match=r"compile time \(Odd: 3 of int64\)"):
        run(kernel, 3)
