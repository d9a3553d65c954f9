"""Under ct.simulate, a mistake in a kernel is reported at its line, and nothing else is."""

import inspect
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import kernels
import launches
import tilec as ct
from workloads import WORKLOADS, Arrays

ZERO = ct.PaddingMode.ZERO


def line_of(kernel, mark):
    lines, first = inspect.getsourcelines(kernel._pyfunc)
    return first + next(i for i, line in enumerate(lines) if mark in line)


def run(kernel, grid, *args, target="sm_80", **options):
    with ct.simulate(target, **options) as counters:
        ct.launch(None, grid, kernel, args)
    return counters


def fault(kernel, grid, *args, target="sm_80"):
    with pytest.raises(ct.TileSimulationError) as caught:
        run(kernel, grid, *args, target=target)
    error = caught.value
    assert (error.loc.filename, error.loc.line) == (__file__, line_of(kernel, "# Here"))
    assert "# Here" in str(error)
    return error


def ones(*shape):
    return np.ones(shape, np.float32)


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "gfx942"])
def test_gather_past_a_row_is_found_though_it_stays_in_the_array(target):
    @ct.kernel
    def k(x, out):
        at = (ct.bid(0), ct.arange(8, dtype=ct.int32) + ct.bid(0))
        ct.store(out, ct.bid(0), ct.gather(x, at, check_bounds=False))  # Here

    assert fault(k, (2,), ones(4, 8), ones(16), target=target).message == (
        "out-of-bounds access: this gather reaches x[1, 8], outside the shape (4, 8), "
        "in block (1, 0, 0) of k"
    )


def test_scatter_before_the_start_writes_nothing_there():
    @ct.kernel
    def k(pair):
        ct.scatter(pair[1], ct.arange(4, dtype=ct.int32) - 1, 5.0, check_bounds=False)  # Here

    memory = ones(8)
    assert "scatter reaches pair[1][-1]" in fault(k, (1,), (ones(2), memory[4:])).message
    assert_array_equal(memory, 1)


def test_views_and_lists_are_named():
    @ct.kernel
    def raw(x, n):
        x.get_raw_memory().store_offset(n, 2.0)  # Here

    @ct.kernel
    def listed(xs):
        ct.atomic_add(xs[ct.bid(0)], 3, 1.0, check_bounds=False)  # Here

    run(raw, (1,), ones(2, 3), 5)
    assert "[6] of a view of x, outside that array" in fault(raw, (1,), ones(2, 3), 6).message
    assert "[3] of a view of xs[1]" in fault(listed, (2,), [ones(4), ones(3)]).message


def through_loop(t, n):
    total = ct.zeros((8,), ct.float32)
    for i in range(n):
        if i == 1:
            total = total + t
    while n > 0:
        total, n = total * 2, n - 1
    return total


LANE = "ct.arange(8, dtype=ct.int32)"
# What is stored of a tile whose last three elements are undefined, and the first that it spoils.
USES = {
    "t + 1": 5,
    "t * 0": 5,
    "t - ct.max(t)": 0,
    "ct.cumsum(t)": 5,
    "ct.cumsum(t, reverse=True)": 0,
    "t.reshape((2, 4)).transpose().reshape((8,))": 3,
    "through_loop(t, 2)": 5,
    "through_loop(t, 1)": None,
    "(t.reshape((8, 1)) @ ct.ones((1, 1), ct.float32)).reshape((8,))": 5,
    "(t.reshape((1, 8)) @ ct.ones((8, 8), ct.float32)).reshape((8,))": 0,
    "ct.gather(x, t.astype(ct.int32))": 5,
    f"ct.gather(x, t.astype(ct.int32), mask={LANE} < 5)": None,
    f"ct.where({LANE} < 5, t, 0) - ct.sum(ct.where({LANE} < 5, t, 0))": None,
    f"((t > 0) & ({LANE} < 5)).astype(ct.float32)": None,
    f"((t > 0) | ({LANE} > 5)).astype(ct.float32)": 5,
    "ct.broadcast_to(ct.extract(t, 4, 1), (8,))": None,
    "ct.broadcast_to(ct.extract(t, 6, 1), (8,))": 0,
}


@pytest.mark.parametrize("use", USES)
def test_undefined_padding_is_followed_to_the_result(use, tmp_path):
    path = tmp_path / "padded é'\"%41.py"
    path.write_text(
        f"def k(x, out):\n    t = ct.load(x, 0, 8)\n    ct.store(out, 0, {use})\n", "utf-8"
    )
    scope = dict(globals())
    exec(compile(path.read_text("utf-8"), str(path), "exec"), scope)
    kernel, first = ct.kernel(scope["k"]), USES[use]
    run(kernel, (1,), ones(8), ones(8))
    if first is None:
        assert (str(path), 3) in run(kernel, (1,), ones(5), ones(8)).by_line()
        return
    with pytest.raises(ct.TileSimulationError) as caught:
        run(kernel, (1,), ones(5), ones(8))
    assert caught.value.message.startswith(f"undefined padding reaches out[{first}], in block (0,")
    assert caught.value.loc.line == 3
    assert f"{path}:2: note: this load reaches past the end of x" in caught.value.details


def test_undefined_padding_decides_nothing():
    @ct.kernel
    def branch(x, out):
        if ct.sum(ct.load(x, 0, 8)) > 0:  # Here
            ct.store(out, 0, 1.0)

    @ct.kernel
    def scatter(x, out):
        ct.scatter(out, ct.load(x, 0, 8).astype(ct.int32), 1.0)  # Here

    assert "decides a branch" in fault(branch, (1,), ones(5), ones(8)).message
    assert "decides whether this scatter" in fault(scatter, (1,), ones(5), ones(8)).message


def test_two_blocks_store_to_one_element():
    @ct.kernel
    def k(x, out):
        i = ct.bid(1)
        ct.scatter(out, ct.arange(4, dtype=ct.int32) + 3 * i, ct.load(x, i, 4))  # Here

    assert fault(k, (1, 2), counting(8), ones(8)).message == (
        "race: this scatter writes out[3], which block (0, 0, 0) writes, in block (0, 1, 0) of k"
    )
    run(k, (1, 2), ones(8), counting(8))


def test_block_reads_what_another_writes():
    @ct.kernel
    def ahead(x):
        t = ct.load(x, ct.bid(0) + 1, 4, padding_mode=ZERO)
        ct.store(x, ct.bid(0), t)  # Here

    @ct.kernel
    def behind(x, y):
        t = ct.load(x, ct.bid(0) - 1, 4, padding_mode=ZERO)  # Here
        ct.store(y, ct.bid(0), t + 1)

    error = fault(ahead, (2,), counting(8))
    assert "writes x[4], which block (0, 0, 0) reads" in error.message
    assert f":{line_of(ahead, 'ct.load')}: note: the other block's load" in error.details
    x = counting(8)
    assert "reads x[0], which block (0, 0, 0) writes" in fault(behind, (2,), x, x).message


@ct.kernel
def locked(lock, total, ACQUIRE: ct.Constant, RELEASE: ct.Constant):
    while ct.atomic_cas(lock, 0, 0, 1, memory_order=ACQUIRE) == 1:
        pass
    t = ct.load(total, 0, 4)  # Here
    ct.store(total, 0, t + 1)
    ct.atomic_xchg(lock, 0, 0, memory_order=RELEASE)


def test_lock_orders_blocks_only_if_it_acquires_and_releases():
    order, lock, total = ct.MemoryOrder, np.zeros(1, np.int32), ones(4)
    run(locked, (3,), lock, total, order.ACQUIRE, order.RELEASE)
    assert_array_equal(total, 4)
    for orders in (order.RELAXED, order.RELEASE), (order.ACQUIRE, order.RELAXED):
        assert "race" in fault(locked, (3,), np.zeros(1, np.int32), total, *orders).message


def test_sanitizer_can_be_turned_off(monkeypatch):
    out = ones(8)
    args = (kernels.add, (1,), ones(5), ones(5), out, 8)
    with pytest.raises(ct.TileSimulationError):
        run(*args)
    run(*args, sanitize=False)
    monkeypatch.setenv("TILEC_SANITIZE", "0")
    run(*args)
    assert_array_equal(out[:5], 2)


@pytest.mark.parametrize("name", WORKLOADS)
def test_examples_raise_no_alarm_and_count_what_ships(name):
    workload = WORKLOADS[name]
    arguments = (*workload.arguments(Arrays(), *workload.small), *workload.tiles[0])
    launch = getattr(launches, workload.kernel)(*arguments)
    counters = run(launch.kernel, launch.grid, *launch.args)
    lines = counters.by_line()
    assert sum(counts["sectors"] for counts in lines.values()) == counters["sectors"]
    assert lines["", 0]["sectors"] == 0


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "gfx942"])
@pytest.mark.parametrize("name", ["softmax", "matmul", "attention"])
def test_lines_change_no_instruction(name, target, monkeypatch):
    def list_instructions(asm):
        return re.findall(r"^\s+([@a-z].*?)\s*(?://.*|; .*)?$", asm, re.MULTILINE)

    workload = WORKLOADS[name]
    arguments = (*workload.arguments(Arrays(), *workload.small), *workload.tiles[0])
    _, kernel, args = getattr(launches, name)(*arguments)
    plain = ct.compile(kernel, args, target)
    instructions = list_instructions(plain.asm)
    monkeypatch.setenv("TILEC_LINE_INFO", "1")
    lined = ct.compile(kernel, args, target)
    assert list_instructions(lined.asm) == instructions
    assert b".debug_line" in lined.binary and b".debug_line" not in plain.binary


@pytest.mark.parametrize("target", ["sm_80", "gfx942"])
def test_counters_print_by_line(target):
    x, out = (Arrays("float32").normal(2, 256) for _ in range(2))
    counters = run(kernels.softmax, (2,), x, out, 256, target=target)
    heading, *rows = str(counters).splitlines()
    load = next(row for row in rows if "ct.load" in row)
    assert load.startswith(f"kernels.py:{line_of(kernels.softmax, 'ct.load')} ")
    assert load[: heading.index("sectors") + len("sectors")].split()[-1] == "64"
    assert rows[-1].split()[:2] == ["total", f"{counters['instructions']:,}"]


def test_the_cpu_runs_its_own_code_after_the_checks():
    @ct.kernel
    def spread(x, n):
        ct.scatter(x, ct.arange(8, dtype=ct.int32) * n, 2.0, check_bounds=False)  # Here

    x = ones(8)
    assert "reaches x[8]" in fault(spread, (1,), x, 2, target="cpu").message
    assert run(spread, (1,), x, 1, target="cpu")["instructions"] == 0
    assert_array_equal(x, 2)
