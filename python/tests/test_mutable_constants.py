"""A launch runs what the source now means, whatever has changed behind a static expression."""

import collections
import dataclasses
import enum
import math
import os
import types

import numpy as np
import pytest

import tilec as ct
from tilec import _static_log

FACTOR = 2


def run(kernel, *args):
    out = np.zeros(1)
    ct.launch(None, (1,), kernel, (out, *args))
    return out.item()


def count_frontend_runs():
    stats = ct.cache.stats()
    return stats["compiles"] + stats["hits"]


class State:
    def __init__(self):
        self.table = {"inner": {"scale": 2}}
        self.items = [2]
        self.array = np.full(1, 2.0)
        self.space = types.SimpleNamespace(scale=2)

    def change(self):
        self.table["inner"]["scale"] = self.array[0] = self.space.scale = 5
        self.items.append(3)


def make_kernels(state):
    table, items, array, space = state.table, state.items, state.array, state.space

    def scale():
        return table["inner"]["scale"]

    def item(out):
        ct.store(out, 0, ct.static_eval(table["inner"]["scale"]))

    def whole_dict(out):
        ct.store(out, 0, ct.static_eval(table)["inner"]["scale"])

    def element(out):
        ct.store(out, 0, ct.static_eval(array[0]))

    def attribute(out):
        ct.store(out, 0, ct.static_eval(space.scale))

    def through_a_variable(out):
        own = space
        ct.store(out, 0, ct.static_eval(own.scale))

    def function(out):
        ct.store(out, 0, ct.static_eval(scale()))

    def operand(out):
        one = ct.ones((1,), ct.float64)
        ct.store(out, 0, ct.static_eval(one * space.scale))

    def iterated(out):
        total = 0
        for n in ct.static_iter(items):
            total += n
        ct.store(out, 0, total)

    def subscript(out):
        ct.store(out, 0, table["inner"]["scale"])

    def values(out):
        ct.store(out, 0, sum(table["inner"].values()))

    return [f for f in locals().values() if isinstance(f, types.FunctionType) and f is not scale]


@pytest.mark.parametrize("name", [f.__name__ for f in make_kernels(State())])
def test_a_launch_sees_a_change_and_a_bundle_keeps_what_was_launched(name, tmp_path):
    state = State()
    kernel = ct.kernel(next(f for f in make_kernels(state) if f.__name__ == name))
    with ct.bundle.record() as recording:
        assert run(kernel) == 2
    before = count_frontend_runs()
    assert (run(kernel), count_frontend_runs()) == (2, before)

    state.change()
    assert run(kernel) == 5
    recording.write(tmp_path / "b.tilepack", targets=["cpu", "sm_80"])
    assert run(ct.bundle.load(tmp_path / "b.tilepack")[name]) == 2


def test_what_a_called_function_reads_is_seen(monkeypatch):
    def double(n):
        return FACTOR * n

    @ct.kernel
    def kernel(out):
        ct.store(out, 0, ct.static_eval(double(3)) + ct.static_eval(int(os.getenv("OFFSET", "0"))))

    monkeypatch.delenv("OFFSET", raising=False)
    assert run(kernel) == 6
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert run(kernel) == 9
    monkeypatch.setenv("OFFSET", "100")
    assert run(kernel) == 109


def test_numpy_is_not_trusted_with_a_file(tmp_path):
    path = str(tmp_path / "scale.npy")

    @ct.kernel
    def kernel(out):
        ct.store(out, 0, ct.static_eval(np.load(path).item()))

    for scale in (2, 5):
        np.save(path, scale)
        assert run(kernel) == scale


def test_an_assertion_that_no_longer_holds_fails():
    limits = {"most": 8}

    @ct.kernel
    def kernel(out, N: ct.Constant):
        ct.static_assert(limits["most"] >= N)

    run(kernel, 4)
    limits["most"] = 2
    with pytest.raises(ct.TileStaticAssertionError):
        run(kernel, 4)


@dataclasses.dataclass(frozen=True)
class Sizes:
    block: int = 8


class Mode(enum.Enum):
    FAST = 1


def test_an_expression_that_reads_nothing_mutable_does_not_run_again(monkeypatch):
    point = collections.namedtuple("Point", "x y")(1, 2)

    def pairs(n):
        return math.comb(n, FACTOR)

    @ct.kernel
    def kernel(out, N: ct.Constant, sizes: ct.Constant, mode):
        ct.static_assert(sizes.block % 4 == 0 and mode is Mode.FAST and out.dtype == ct.float64)
        for i in ct.static_iter(range(N)):
            ct.store(out, 0, ct.static_eval(pairs(i) + point.y + np.log2(1)))

    monkeypatch.setattr(_static_log.Log, "is_current", lambda self: pytest.fail("it ran"))
    assert [run(kernel, 5, Sizes(), Mode.FAST) for _ in range(2)] == [8, 8]


def test_a_kernel_depends_only_on_the_items_that_it_reads():
    config = collections.OrderedDict(scale=2, step=0)

    def helper(scale, **rest):
        return scale + len(rest)

    @ct.kernel
    def some(out):
        ct.store(out, 0, config["scale"] + config.get("bias", 0) + 10 * ("bias" in config))

    @ct.kernel
    def every(out):
        ct.store(out, 0, helper(**config))

    assert (run(some), run(every)) == (2, 3)
    before, config["step"] = count_frontend_runs(), 1
    assert (run(some), count_frontend_runs()) == (2, before)
    config["bias"] = 0.5
    assert (run(some), run(every)) == (12.5, 4)
    del config["scale"]
    with pytest.raises(ct.TileTypeError, match="'scale' is not a key"):
        run(some)
