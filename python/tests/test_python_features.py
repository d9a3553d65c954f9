"""Closures, comprehensions, dataclasses, enumerations and context managers, against Python."""

import contextlib
import dataclasses
import enum
import functools
import operator

import numpy as np
import pytest

import tilec as ct


@dataclasses.dataclass(frozen=True)
class Span:
    start: int
    length: int = 4
    step: int = dataclasses.field(default=1, kw_only=True)

    SCALE = 10

    @property
    def stop(self):
        return self.start + self.length * self.step

    @classmethod
    def unit(cls, start):
        return cls(start, 1)

    def moved(self, by):
        return dataclasses.replace(self, start=self.start + by)

    def __getitem__(self, index):
        return self.start + index * self.step

    def __call__(self, x):
        return x * self.SCALE + self.length


class Mode(enum.Enum):
    ADD = "add"
    SUBTRACT = "subtract"


Level = enum.IntEnum("Level", ["LOW", "HIGH"])
WHOLE = Span(2, step=3)


def late_binding(n):
    k = 1
    add = lambda x: x + k  # noqa: E731
    first = add(n)
    k = n * 10
    return first, add(n)


def escaping_closure(n):
    def make(k):
        def factorial(i):
            return k if i == 0 else i * factorial(i - 1)

        return factorial

    chosen = make(n) if n > 2 else make(-n)
    for i in range(n):
        chosen = make(chosen(0) + i)
    return chosen(3), make(2)(4)


def decorated(n):
    def twice(function):
        return lambda *args, **kwargs: function(function(*args, **kwargs), **kwargs)

    @twice
    def scale(x, *, by=n):
        return x * by

    return scale(3), scale(n, **{"by": 2})  # noqa: PIE804


def comprehensions(n):
    pairs = tuple((i, j * n) for i in range(3) for j in range(i) if i + j != 2)
    return (*tuple(a + b for a, b in pairs), len(pairs), sum(tuple(b for _, b in pairs)))


def instances(n):
    span = Span(n, step=2)
    for i in range(n):
        span = span.moved(i) if i % 2 else span
    return span.stop, span[3], span(n), WHOLE.stop, Span.unit(n).stop


def enumerations(n):
    mode = Mode("subtract")
    combine = operator.add if mode == Mode.ADD else operator.sub
    return combine(n, 7), mode is Mode.SUBTRACT, mode.name == "SUBTRACT", n * Level.HIGH


@pytest.mark.parametrize(
    "function", [late_binding, escaping_closure, decorated, comprehensions, instances, enumerations]
)
def test_a_kernel_computes_what_python_does(device, function):
    @ct.kernel
    def run(out):
        results = function(ct.bid(0))
        for i, value in ct.static_iter(enumerate(results)):
            ct.scatter(out, (ct.bid(0), i), value)

    expected = [function(n) for n in range(6)]
    out = np.zeros_like(expected, np.int32)
    device.launch((6,), run, (out,))
    np.testing.assert_array_equal(out, expected)


def test_a_context_manager_ends_on_every_way_out(device):
    def log(out, value):
        ct.scatter(out, ct.atomic_add(out, 0, 1) + 1, value)

    @contextlib.contextmanager
    def traced(out, tag):
        log(out, tag)
        yield tag * 10
        log(out, -tag)

    @ct.kernel
    def run(out):
        for i in range(1, 9):
            with traced(out, i) as value:
                if i == 1:
                    continue
                if i == 3:
                    break
                log(out, value)

    out = np.zeros(9, np.int32)
    device.launch((1,), run, (out,))
    assert out.tolist() == [7, 1, -1, 2, 20, -2, 3, -3, 0]


def test_control_flow_chooses_between_arrays(device):
    @ct.kernel
    def ping_pong(x, y, steps):
        for _ in range(steps):
            ct.store(y, 0, ct.gather(x, 255 - ct.arange(256, dtype=ct.int32)) + 1)
            x, y = y, x
        ct.store(x if steps % 2 else y, 0, -1)

    x, y = np.arange(256, dtype=np.int32), np.zeros(256, np.int32)
    device.launch((1,), ping_pong, (x, y, 3))
    assert x.tolist() == list(range(2, 258))
    assert y.tolist() == [-1, *range(257, 2, -1)]


def test_a_wrapped_helper_runs_its_wrapper():
    def negated(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return -function(*args, **kwargs)

        return wrapper

    @negated
    def double(x):
        return 2 * x

    @ct.kernel
    def run(out):
        ct.store(out, 0, double(x=21))

    out = np.zeros(1, np.int32)
    ct.launch(None, (1,), run, (out,))
    assert out[0] == -42


def test_a_launch_notices_a_replaced_method_and_no_other(monkeypatch):
    @ct.kernel
    def run(out):
        ct.store(out, 0, WHOLE.moved(1).start + Span.unit(0).length)

    out = np.zeros(1, np.int32)
    ct.launch(None, (1,), run, (out,))
    before = ct.cache.stats()
    ct.launch(None, (1,), run, (out,))
    assert (out[0], ct.cache.stats()) == (4, before)
    monkeypatch.setattr(Span, "moved", lambda self, by: self)
    ct.launch(None, (1,), run, (out,))
    assert out[0] == 3


@pytest.mark.parametrize(
    ("fields", "options", "reason"),
    [
        (["a"], {}, "it is not frozen"),
        (["a"], {"frozen": True, "init": False}, "not the generated one"),
        ([("a", dataclasses.InitVar)], {"frozen": True}, "exactly its fields"),
        ([("a", int, dataclasses.field(default_factory=int))], {"frozen": True}, "default_factory"),
    ],
)
def test_a_dataclass_that_is_more_than_its_fields_is_refused(fields, options, reason):
    cls = dataclasses.make_dataclass("Odd", fields, **options)

    @ct.kernel
    def run():
        cls(1)

    with pytest.raises(ct.TileTypeError, match=f"cannot make a Odd, since .*{reason}"):
        ct.compile(run, "")
