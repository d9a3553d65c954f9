"""tilec.torch, on the CPU and on a real GPU. long_frameworks.py runs these under Inductor too."""

import contextlib
import dataclasses
import enum
import gc
from typing import Annotated

import numpy as np
import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.fx.experimental.proxy_tensor import make_fx
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import tilec as ct
from swiglu import swiglu, swiglu_backward
from tilec.torch import _operator, custom_op, launch

pytestmark = pytest.mark.large

WRITES_BOTH = False


@ct.kernel
def scale(x, out, factor, BLOCK: ct.Constant[int], IN_PLACE: ct.Constant[bool]):
    tile = ct.load(x, (ct.bid(0),), (BLOCK,)) * factor
    if IN_PLACE or WRITES_BOTH:
        ct.store(x, (ct.bid(0),), tile)
    if not IN_PLACE:
        ct.store(out, (ct.bid(0),), tile)


def scaled(x, factor=3, kernel=scale):
    out = torch.empty_like(x)
    launch((ct.cdiv(x.shape[0], 16),), kernel, (x, out, factor, 16, False))
    return out


@pytest.fixture
def backend():
    return "aot_eager"


@pytest.fixture
def compiler(backend):
    """`torch.compile` with no graph break allowed. It counts its graphs."""
    torch.compiler.reset()

    def compile(function, **options):
        return torch.compile(function, backend=compile.counter, fullgraph=True, **options)

    compile.counter = CompileCounterWithBackend(backend)
    return compile


@pytest.fixture(autouse=True)
def place(device):
    return "cuda" if device.name == "gpu" else "cpu"


def assert_equal(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def make_inputs(place, dtype=torch.float64, shape=(3, 5)):
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=dtype, device=place, requires_grad=True) for _ in range(2)]


def test_the_fused_operator_passes_opcheck_and_gradcheck(place):
    gate, up = make_inputs(place)
    torch.testing.assert_close(swiglu(gate, up), torch.nn.functional.silu(gate) * up)
    assert torch.autograd.gradcheck(swiglu, (gate, up))
    results = torch.library.opcheck(swiglu, (gate, up.T.contiguous().T.detach()))
    assert set(results.values()) == {"SUCCESS"}
    torch.library.opcheck(swiglu_backward, [up.detach()] * 3, test_utils="test_faketensor")


def test_the_fused_operator_trains_in_one_graph(place, compiler):
    def loss(activation, gate, up):
        return activation(gate.sin(), up).square().sum()

    inputs = make_inputs(place, torch.float32, (33, 70))
    found = compiler(loss)(swiglu, *inputs)
    expected = loss(lambda gate, up: torch.nn.functional.silu(gate) * up, *inputs)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y, inputs) for y in (found, expected)))
    assert compiler.counter.frame_count == 1


def test_the_launch_operator_passes_opcheck(place):
    x = torch.arange(40.0, device=place)
    graph = make_fx(lambda x, out: launch((3,), scale, (x, out, 2, 16, False)))(x, x + 1).graph
    (call,) = graph.find_nodes(op="call_function", target=torch.ops.tilec.launch.default)
    args = [*call.args[:4], [x + 1], [x], call.args[6]]
    assert set(torch.library.opcheck(call.target, tuple(args)).values()) == {"SUCCESS"}


@pytest.mark.parametrize("in_place", [False, True])
def test_only_what_the_kernel_writes_counts_as_changed(place, compiler, in_place):
    def function(x, out):
        launch((1,), scale, (x[8:], out, 2, 16, in_place))
        return x + out[0]

    for run in (function, compiler(function)):
        x, out = torch.ones(24, device=place), torch.zeros(16, device=place)
        result = run(x, out)
        assert (x._version > 0, out._version > 0) == (in_place, not in_place)
        assert x.tolist() == [1] * 8 + [2 if in_place else 1] * 16
        assert_equal(result, x + (0 if in_place else 2))


def test_one_graph_serves_every_size_and_scalar(place, compiler):
    function = compiler(lambda x, n: scaled(x + 1, n * x.shape[0]), dynamic=True)
    for size in (32, 33, 100):
        x = torch.arange(float(size), device=place)
        assert_equal(function(x, size - 30), (x + 1) * (size - 30) * size)
    assert compiler.counter.frame_count == 1


def test_an_autograd_function_compiles(place, compiler):
    class Triple(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return scaled(x)

        @staticmethod
        def backward(ctx, grad):
            return scaled(grad.contiguous())

    x = torch.arange(20.0, device=place, requires_grad=True)
    compiler(lambda x: Triple.apply(x).square().sum())(x).backward()
    assert_equal(x.grad, 18 * x.detach())


class Sign(enum.Enum):
    PLUS = enum.auto()
    MINUS = enum.auto()


@dataclasses.dataclass(frozen=True)
class Output:
    array: object
    shift: object


@ct.kernel
def mixed(
    arrays,
    x: Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(0,))],
    numbers: tuple[ct.ScalarInt64, bool, ct.Constant[str]],
    output,
    SIGN,
    DTYPES,
    NOTHING,
):
    t = ct.load(x, (0,), x.shape).astype(DTYPES[0]).astype(DTYPES[1])
    ct.static_assert(NOTHING is None and numbers[2] == '"]\n')
    ct.store(arrays[1], (0,), ct.where(numbers[1], t + (numbers[0] >> 40).astype(t.dtype), 0.0))
    ct.store(output.array, (0,), (t if SIGN == Sign.PLUS else -t) + output.shift)


def test_arguments_of_every_kind(place, compiler):
    def function(x, sign, shift):
        first, second, out = torch.zeros_like(x), torch.zeros_like(x), torch.empty_like(x)
        numbers, dtypes = (5 << 40, True, '"]\n'), (torch.int32, ct.float32)
        launch([1], mixed, [[first, second], x, numbers, Output(out, shift), sign, dtypes, None])
        return first, second, out

    for run in (function, compiler(function)):
        for size, sign, shift in ((8, Sign.PLUS, 0.5), (16, Sign.MINUS, 0.25)):
            t = torch.arange(float(size), device=place)
            expected = 0 * t, t + 5, (t if sign == Sign.PLUS else -t) + shift
            assert_equal(run(t + 0.5, sign, shift), expected)


def test_a_tuned_kernel_gets_the_grid_of_its_winner(place, compiler):
    blocks = (1000, 16, 64)
    tuned = ct.autotune([{"BLOCK": n, "IN_PLACE": True} for n in blocks], quiet=True)(scale)

    def function(x):
        y = x + 1
        launch(lambda config: (ct.cdiv(y.shape[0], config["BLOCK"]),), tuned, (y, x, 2))
        return y

    x = torch.arange(200.0, device=place)
    assert_equal(compiler(function)(x), 2 * x + 2)
    assert_equal(function(x), 2 * x + 2)


def make_kernel(shift):
    @ct.kernel
    def shifted(x, out, factor, BLOCK: ct.Constant[int], unused):
        ct.store(out, (0,), ct.load(x, (0,), (BLOCK,)) * factor + shift)

    return shifted


def test_kernels_of_one_name_stay_apart_and_outlive_their_owners(place, compiler):
    x = torch.ones(16, device=place)
    function = compiler(scaled)
    assert [function(x, 3, make_kernel(n))[0].item() for n in (1, 2)] == [4, 5]

    def trace(n):
        return make_fx(lambda x: scaled(x, 3, make_kernel(n)), tracing_mode="fake")(x)

    graphs = [trace(1), trace(2)]
    gc.collect()
    assert [graph(x)[0].item() for graph in graphs] == [4, 5]


def test_a_graph_refuses_a_kernel_that_has_come_to_write_more(place, compiler, monkeypatch):
    x = torch.ones(16, device=place)
    function = compiler(scaled)
    assert function(x)[0] == 3
    monkeypatch.setitem(globals(), "WRITES_BOTH", True)
    with pytest.raises(ct.TileArgumentError, match="only read when this graph was traced"):
        function(x)
    assert (x[0], x._version) == (1, 0)
    assert (scaled(x)[0], x[0], x._version > 0) == (3, 3, True)


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_names_the_kernels_global(place, strict, tmp_path):
    class Model(torch.nn.Module):
        def forward(self, x):
            return scaled(x) + 1

    x = torch.arange(20.0, device=place)
    torch.export.save(torch.export.export(Model(), (x,), strict=strict), tmp_path / "model.pt2")
    program = torch.export.load(tmp_path / "model.pt2")
    assert f"'{__name__}.scale'" in program.graph_module.code
    assert_equal(program.module()(x), 3 * x + 1)


def test_an_operator_must_own_up_to_what_its_kernels_write(place):
    def double(x: torch.Tensor) -> None:
        launch((1,), scale, (x[1:], x, 2, 16, True))

    x = torch.ones(8, device=place)
    with pytest.raises(ct.TileArgumentError, match="'x' of tests::wrong; add it to mutates_args"):
        custom_op("tests::wrong")(double)(x.to("meta"))
    right = custom_op("tests::right", mutates_args=["x"])(double)
    torch.library.opcheck(right, (x,), test_utils=("test_schema", "test_faketensor"))


def test_mistakes_are_raised_before_anything_runs(place):
    x, out = torch.ones(16, device=place), torch.zeros(16, device=place)
    rest = (2, 16, False)
    for error, text, *given in [
        (RuntimeError, "has no derivative", (1,), scale, (x.clone().requires_grad_(), out, *rest)),
        (TypeError, "argument 'x' of kernel 'scale'", (1,), scale, (np.ones(16), out, *rest)),
        (TypeError, "takes 5 arguments, not 2", (1,), scale, (x, out)),
        (TypeError, "must be a tuple", (1,), scale, x),
        (TypeError, "must hold integers", (1.0,), scale, (x, out, *rest)),
        (TypeError, "must be a tuple", lambda config: (1,), scale, (x, out, *rest)),
        (TypeError, "@ct.kernel", (1,), scaled, (x, out, *rest)),
        (OverflowError, "ScalarInt64", (1,), scale, (x, out, 1 << 40, 16, False)),
        (ct.TileError, "power of two", (1,), scale, (x, out, 2, 15, False)),
    ]:
        with pytest.raises(error, match=text):
            launch(*given)
    assert not out.any()


def test_a_launch_that_nothing_watches_leaves_out_the_operator(place, monkeypatch):
    monkeypatch.delattr(_operator, "call")
    x = torch.arange(8.0, device=place)
    for context in (contextlib.nullcontext(), torch.inference_mode(), torch.device(place)):
        with context:
            assert_equal(scaled(x, np.float32(2)), 2 * x)
    with torch.no_grad():
        assert_equal(scaled(torch.nn.Parameter(x)), 3 * x)
    first, second, out = torch.zeros_like(x), torch.zeros_like(x), torch.empty_like(x)
    numbers, dtypes = (0, True, '"]\n'), (torch.int32, ct.float32)
    launch([1], mixed, [[first, second], x, numbers, Output(out, 1.0), Sign.PLUS, dtypes, None])
    assert_equal(out, x + 1)
    assert [tensor._version > 0 for tensor in (x, second, out)] == [False, True, True]


def test_modes_subclasses_and_the_profiler_see_the_operator(place):
    seen = []

    def note(_, function, types, args=(), kwargs=None):
        seen.append(function)
        with torch._C.DisableTorchFunctionSubclass():
            return function(*args, **kwargs or {})

    class FunctionMode(TorchFunctionMode):
        __torch_function__ = note

    class DispatchMode(TorchDispatchMode):
        __torch_dispatch__ = note

    class Subclass(torch.Tensor):
        __torch_function__ = classmethod(note)

    x = torch.arange(8.0, device=place)
    plain = contextlib.nullcontext()
    for context, given in (
        (FunctionMode(), x),
        (DispatchMode(), x),
        (plain, x.as_subclass(Subclass)),
    ):
        seen.clear()
        with torch.device(place), context:
            out = scaled(given)
        assert seen.count(torch.ops.tilec.launch.default) == 1
        assert out.tolist() == (3 * x).tolist() and out._version > 0
    with torch.autograd.profiler.profile() as profile:
        scaled(x)
    assert "tilec::launch" in [event.name for event in profile.function_events]


def test_tensors_that_only_the_dispatcher_understands(place):
    assert scaled(torch.ones(8, device="meta")).is_meta
    assert not scaled(torch._efficientzerotensor(8, device=place)).any()
    assert scaled(torch.ones(8, device=place)._neg_view()).tolist() == [-3] * 8


def test_a_gradient_is_refused_wherever_its_tensor_is(place):
    x = torch.zeros(8, device=place)
    needy = torch.nn.Parameter(x.clone())
    for arrays, out in ([x, needy], x), ([x, x], needy):
        with pytest.raises(RuntimeError, match="has no derivative"):
            launch([1], mixed, [arrays, x, (0, True, ""), Output(out, 1.0), Sign.PLUS, (), None])
