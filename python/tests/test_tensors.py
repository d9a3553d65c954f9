"""Which of a framework's arrays a launch refuses, and what the framework learns of its writes."""

import numpy as np
import pytest
import torch
from torch.autograd import forward_ad

import tilec as ct
import tilec.torch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


@ct.kernel
def double(x, out):
    ct.store(out, 0, ct.load(x, 0, 4) * 2)


def run(x, out):
    ct.launch(None, (1,), double, (x, out))


class Wrapper(torch.Tensor):
    """Made as DTensor and the results of asynchronous collectives are."""

    @staticmethod
    def __new__(cls, offset):
        return torch.Tensor._make_wrapper_subclass(cls, (4,), (1,), offset)

    @classmethod
    def __torch_dispatch__(cls, *args, **kwargs):
        raise NotImplementedError


class Subclass(torch.Tensor):
    @classmethod
    def __torch_function__(cls, *args, **kwargs):
        return super().__torch_function__(*args, **kwargs)


def shrunk(size, cls=torch.Tensor):
    view = torch.ones(8)[4:].as_subclass(cls)
    view.untyped_storage().resize_(size)
    return view


def fake():
    with torch._subclasses.FakeTensorMode():
        return torch.ones(8)[4:]


REFUSED = {
    "freed": (lambda: shrunk(0), "no memory: its storage has been freed"),
    "freed subclass": (lambda: shrunk(0, Subclass), "no memory"),
    "shrunk": (lambda: shrunk(28), "has 28 bytes, but it spans 32"),
    "fake": (fake, "no memory: its class is FakeTensor"),
    "wrapper": (lambda: Wrapper(0), "no memory: its class is Wrapper"),
    "slice of a wrapper": (lambda: Wrapper(4), "no memory: its class is Wrapper"),
    "zeros": (lambda: torch._efficientzerotensor(8)[4:], "no memory"),
    "meta": (lambda: torch.ones(8, device="meta")[4:], "meta device"),
    "sparse": (lambda: torch.ones(4).to_sparse(), "sparse_coo"),
    "compressed": (lambda: torch.ones(2, 2).to_sparse_csr(), "sparse_csr"),
    "nested": (lambda: torch.nested.nested_tensor([torch.ones(2)]), "nested"),
    "quantized": (lambda: torch.quantize_per_tensor(torch.ones(4), 1, 0, torch.qint8), "quantized"),
    "negated": (lambda: torch.ones(4, dtype=torch.cfloat).conj().imag, "resolve_neg"),
    "uninitialized": (torch.nn.UninitializedParameter, "uninitialized"),
    "masked": (lambda: torch.masked.masked_tensor(torch.ones(4), torch.ones(4) > 0), "masked"),
    "masked by NumPy": (lambda: np.ma.masked_less(np.ones(4, np.float32), 0), "masked"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_an_array_whose_memory_is_not_its_values_is_refused_by_name(kind):
    make, reason = REFUSED[kind]
    for x in (make(), [make()]):
        with pytest.raises(ValueError, match=f"argument 'x' of kernel 'double': .*{reason}"):
            run(x, torch.zeros(4))


@pytest.mark.parametrize("transform", [torch.vmap, torch.func.grad, torch.func.functionalize])
def test_the_tensors_of_a_transform_are_refused_by_name(transform):
    with pytest.raises(ValueError, match=r"argument 'x' .* transform of torch\.func"):
        transform(lambda x: run(x.flatten()[4:], torch.zeros(4)))(torch.ones(2, 8))


@pytest.mark.parametrize("cls", [torch.Tensor, Subclass])
@pytest.mark.parametrize("way", ["plain", "compiled", "tuned", "searched", "simulated"])
def test_autograd_sees_a_write_and_not_a_read(cls, way):
    x, out = (torch.ones(4).as_subclass(cls) for _ in range(2))
    w = torch.ones(4, requires_grad=True)
    of_read, of_written = (w * x).sum(), (w * out).sum()
    args = (x, out[:])
    if way == "searched":
        ct.tune.exhaustive_search([cls], None, lambda _: (1,), double, lambda _: args, quiet=True)
    elif way == "simulated":
        with ct.simulate("sm_80"):
            run(*args)
    else:
        kernels = {"compiled": ct.compile(double, args), "tuned": ct.autotune([{}])(double)}
        ct.launch(None, (1,), kernels.get(way, double), args)
    of_read.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        of_written.backward()


def test_only_the_written_tensors_of_any_structure_get_a_new_version():
    @ct.kernel
    def copy(N: ct.Constant[int], factor, sources, pair, targets):
        tile = ct.load(sources[0], 0, N) * ct.load(pair[0], 0, N) * factor * pair[1]
        ct.store(pair[2], 0, tile)
        ct.store(targets[1], 0, tile)

    a, b, c, d, e, f = tensors = [torch.ones(4) for _ in range(6)]
    ct.launch(None, (1,), copy, (4, 2.0, [a, b], (c, 3.0, d), [e, f]))
    assert [t._version for t in tensors] == [0, 0, 0, 1, 1, 1]
    with pytest.raises(ValueError, match="blocks on axis 0"):
        ct.launch(None, (-1,), double, (a, b))
    assert b._version == 0


def test_tensors_of_inference_mode_have_no_version_to_change():
    with torch.inference_mode():
        x, out = torch.ones(4), torch.zeros(4)
        run(x, out)
    run(out, x)
    assert x.tolist() == [4] * 4


@pytest.mark.parametrize("part", [slice(None), slice(4)])
def test_no_gradient_flows_through_what_a_kernel_has_overwritten(part):
    y = torch.ones(8, requires_grad=True) + 1
    run(y[part], y[part])
    assert y[0] == 4
    with pytest.raises(RuntimeError, match="a kernel has overwritten"):
        y.sum().backward()


class Double(torch.autograd.Function):
    @staticmethod
    def forward(x, launch):
        launch((1,), double, (x, out := torch.empty_like(x)))
        return out

    @staticmethod
    def setup_context(ctx, inputs, output):
        pass

    @staticmethod
    def backward(ctx, gradient):
        return 2 * gradient, None

    @staticmethod
    def jvp(ctx, tangent, _):
        return 2 * tangent


@pytest.mark.parametrize("launch", [tilec.torch.launch, lambda *args: ct.launch(None, *args)])
def test_a_tangent_is_refused_but_in_a_function_that_has_a_rule(launch):
    with forward_ad.dual_level():
        x = forward_ad.make_dual(torch.ones(4), torch.ones(4))
        with pytest.raises(ValueError, match="forward-mode tangent"):
            launch((1,), double, (x, torch.zeros(4)))
        assert forward_ad.unpack_dual(Double.apply(x, launch)).tangent.tolist() == [2] * 4
        launch((1,), double, (x.detach(), torch.zeros(4)))
    _, tangent = torch.func.jvp(lambda x: Double.apply(x, launch), (x,), (torch.ones(4),))
    assert tangent.tolist() == [2] * 4


def doubled(x: torch.Tensor) -> torch.Tensor:
    tilec.torch.launch((1,), double, (x, out := torch.empty_like(x)))
    return out


@pytest.mark.parametrize("function", [doubled, tilec.torch.custom_op("tests::doubled")(doubled)])
def test_forward_mode_never_gives_a_zero_tangent(function):
    with pytest.raises(ValueError, match="forward-mode"):
        torch.func.jvp(function, (torch.ones(4),), (torch.ones(4),))
    with pytest.raises(ValueError, match="forward-mode"), forward_ad.dual_level():
        function(forward_ad.make_dual(torch.ones(4), torch.ones(4)))


def test_the_derivative_of_an_outer_transform_is_refused_too():
    def inner(x):
        return torch.func.grad(lambda z: (doubled(x + 1) * z).sum())(torch.ones(4)).sum()

    with pytest.raises(ValueError, match="forward-mode"):
        torch.func.jvp(inner, (torch.ones(4),), (torch.ones(4),))
    with pytest.raises(RuntimeError, match="requires grad"):
        torch.func.grad(inner)(torch.ones(4))


def test_an_array_of_jax_is_only_read():
    jax = pytest.importorskip("jax")
    x, out = jax.device_put(np.ones(4, np.float32), jax.devices("cpu")[0]), np.zeros(4, np.float32)
    run(x, out)
    with pytest.raises(ValueError, match="read-only"):
        run(out, x)
    assert (x.tolist(), out.tolist()) == ([1] * 4, [2] * 4)
    x.delete()
    with pytest.raises(ValueError, match=r"argument 'x' .*deleted"):
        run(x, out)


@pytest.mark.parametrize("blocks", [1, 1000])
def test_a_thread_that_flushes_subnormals_changes_no_result(blocks):
    @ct.kernel
    def halve(x):
        ct.store(x, ct.bid(0), ct.load(x, ct.bid(0), 64) * 0.5)

    x = np.full(64 * blocks, 2.0**-126, np.float32)
    torch.set_flush_denormal(True)
    try:
        ct.launch(None, (blocks,), halve, (x,))
        assert torch.tensor(2.0**-126) * 0.5 == 0
    finally:
        torch.set_flush_denormal(False)
    assert set(x.tolist()) == {2.0**-127}
