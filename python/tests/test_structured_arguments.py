"""Tuples, lists, dataclasses, enumerations and static axes as a kernel's arguments."""

import dataclasses
import enum
from typing import Annotated

import numpy as np
import pytest

import tilec as ct


@dataclasses.dataclass(frozen=True)
class Scaled:
    array: object
    scale: float


class Sign(enum.Enum):
    PLUS = 1
    MINUS = -1


@ct.kernel
def combine(terms, sign, out: tuple[ct.Array, tuple[ct.Constant[int], ct.ScalarInt64]]):
    array, (size, offset) = out
    total = ct.full(size, offset % 10, ct.float32)
    for term in ct.static_iter(terms):
        total += sign.value * term.scale * ct.load(term.array, 0, size)
    ct.store(array, 0, total)


@ct.kernel
def add_each(sources, targets):
    source, target = sources[ct.bid(0)], targets[-1 - ct.bid(0)]
    for row in range(source.shape[0]):
        ct.store(target, (row, 0), ct.load(source, (row, 0), (1, 64)) + len(sources))


def matrices(*shapes):
    return [np.arange(m * n, dtype=np.float32).reshape(m, n) for m, n in shapes]


def test_nested_arguments_reach_their_places(device):
    x, out = np.arange(8, dtype=np.float32), np.zeros(8, np.float32)
    terms = (Scaled(x, 2.0), Scaled(x[::-1].copy(), 0.5))
    device.launch((1,), combine, (terms, Sign.MINUS, (out, (8, 10**12 + 3))))
    np.testing.assert_array_equal(out, 3 - 2 * x - x[::-1] / 2)


def test_the_arrays_of_a_list_have_their_own_bounds_and_strides(device):
    sources = [*matrices((0, 4), (2, 64), (3, 5)), matrices((7, 4))[0].T]
    targets = [np.zeros(source.shape, np.float32) for source in reversed(sources)]
    device.launch((4,), add_each, (sources, targets))
    for source, target in zip(sources, reversed(targets), strict=True):
        np.testing.assert_array_equal(target, source + 4)


def test_accesses_through_a_list_keep_their_order(device):
    @ct.kernel
    def rotate(arrays, other):
        backwards = 511 - ct.arange(512, dtype=ct.int32)
        ct.store(arrays[0], 0, ct.load(arrays[1], 0, 512) + 1)
        ct.store(other, 0, ct.gather(arrays[1], backwards) * 2)
        ct.store(arrays[2], 0, ct.gather(arrays[0], backwards))

    x, out = np.arange(512, dtype=np.int32), np.zeros(512, np.int32)
    device.launch((1,), rotate, ([x, x, out], x))
    np.testing.assert_array_equal(out, (np.arange(512) + 1) * 2)


def test_a_printed_signature_compiles_to_the_launchs_code():
    x, out = np.ones(8, np.float32), np.zeros(8, np.float32)
    for kernel, args in [
        (combine, ((Scaled(x, 2.0),), Sign.PLUS, (out, (8, 1)))),
        (add_each, (matrices((2, 4), (1, 3)), matrices((1, 3), (2, 4)))),
    ]:
        first = ct.compile(kernel, args)
        again = ct.compile(kernel, first.signature)
        assert again.key == first.key
        ct.launch(None, (1,), again, args)
    assert out.tolist() == [3] * 8


def test_a_compiled_kernel_checks_each_item():
    compiled = ct.compile(add_each, "list[float32[:,::1]], list[float32[:,::1]]")
    a, b, c = matrices((4, 4), (4, 4), (4, 4))
    for args, message in [
        (([a, b.T], [c]), "for item 1 its stride on axis 1 is 4"),
        (([a, a], [c]), "its items overlap"),
        (([a, b], [c, b]), "arguments 1 and 2 overlap"),
        (([a], (c,)), "argument 2, but it is a tuple of 1"),
    ]:
        with pytest.raises(ct.TileArgumentError, match=message):
            ct.launch(None, (1,), compiled, args)


def test_a_read_only_array_in_a_list_can_only_be_read():
    a, b, c = matrices((1, 4), (1, 4), (1, 4))
    b.flags.writeable = False
    ct.launch(None, (1,), add_each, ([b], [a]))
    with pytest.raises(ct.TileArgumentError, match="argument 2 is read-only"):
        ct.launch(None, (1,), add_each, ([a], [c, b]))


def test_classes_of_one_name_are_told_apart():
    @ct.kernel
    def read(member, out):
        ct.store(out, 0, member.value)

    out = np.zeros(1, np.int32)
    for value in (1, 2):
        ct.launch(None, (1,), read, (enum.Enum("Level", {"TOP": value}).TOP, out))
        assert out[0] == value


def test_static_axes_are_constants_and_each_value_compiles(device):
    marks = ct.ArrayAnnotation(static_shape_dims=(-1,), static_stride_dims=(0,))

    @ct.kernel
    def sum_row(x: Annotated[ct.Array, marks], out):
        row = ct.load(x, (1, 0), (1, x.shape[1]))
        ct.store(out, 0, ct.sum(row) + ct.ensure_constant(x.strides[0]))

    (whole,), out = matrices((2, 16)), np.zeros(1, np.float32)
    for x in (whole, whole[:, :4], whole[:, :4].copy()):
        device.launch((1,), sum_row, (x, out))
        assert out[0] == x[1].sum() + x.strides[0] // 4


@ct.kernel
def product_of_pair(unused, pair, out):
    a, b = pair
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(a.shape[1] // 64):
        acc = ct.mma(ct.load(a, (0, k), (64, 64)), ct.load(b, (k, 0), (64, 64)), acc)
    ct.store(out, (0, 0), acc)


@pytest.mark.parametrize("unused", [0, [np.zeros(1)]], ids=["scalar", "list"])
def test_tensor_maps_find_their_arrays_past_tuples_and_lists(device, unused):
    pair = np.ones((64, 128), np.float16), np.full((128, 64), 2, np.float16)
    args = (unused, pair, np.zeros((64, 64), np.float32))
    assert "cp.async.bulk" in ct.compile(product_of_pair, args, "sm_90").asm
    device.launch((1,), product_of_pair, args)
    assert (args[-1] == 256).all()


def test_a_tuple_must_have_its_annotated_length():
    with pytest.raises(TypeError, match=r"argument 'out' .* a tuple of 2, not of 3"):
        ct.compile(combine, ((), Sign.PLUS, (1, 2, 3)))


def test_a_negated_view_is_refused():
    torch = pytest.importorskip("torch")
    negated = torch.ones(2, 2, dtype=torch.complex64).conj().imag
    with pytest.raises(ValueError, match=r"argument 'sources' .* resolve_neg"):
        ct.launch(None, (1,), add_each, ([negated], [torch.zeros(2, 2)]))


@pytest.mark.hardware
def test_a_list_cannot_be_captured_in_a_graph(device):
    import torch

    args = [torch.ones(2, 2, device="cuda")], [torch.ones(2, 2, device="cuda")]
    ct.launch(torch.cuda.current_stream(), (1,), add_each, args)
    with (
        torch.cuda.graph(torch.cuda.CUDAGraph()),
        pytest.raises(ct.TileUnsupportedFeatureError, match="captured"),
    ):
        ct.launch(torch.cuda.current_stream(), (1,), add_each, args)
