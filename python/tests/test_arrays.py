"""Each way in which an array reaches a kernel."""

import array
import ctypes
import sys

import ml_dtypes
import numpy as np
import pytest

import processes
import tilec as ct
from tilec import _interop


@ct.kernel
def copy(x, out):
    ct.store(out, (0, 0), ct.load(x, (0, 0), (4, 8)))


def run(x, out):
    ct.launch(None, (1,), copy, (x, out))


def numbers(dtype=np.float32, shape=(4, 8)):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


class DLPackOnly:
    def __init__(self, source):
        self.__dlpack__ = source.__dlpack__
        self.__dlpack_device__ = source.__dlpack_device__


class OldDLPackOnly(DLPackOnly):
    def __init__(self, source):
        super().__init__(source)
        self.__dlpack__ = lambda stream=None: source.__dlpack__()


VIEWS = {
    "contiguous": lambda: numbers(),
    "transposed": lambda: numbers(shape=(8, 4)).T,
    "sliced": lambda: numbers(shape=(9, 20))[1::2, 3:11],
    "reversed": lambda: numbers()[::-1, ::-1],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("wrap", [np.asarray, memoryview, DLPackOnly, OldDLPackOnly])
def test_views_are_read_and_written_in_place(wrap, view):
    x, out = VIEWS[view](), VIEWS[view]()
    out[...] = -1
    references = sys.getrefcount(x)
    run(wrap(x), wrap(out))
    np.testing.assert_array_equal(out, x)
    assert sys.getrefcount(x) == references


@pytest.mark.parametrize("wrap", [np.asarray, memoryview, DLPackOnly])
@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint8", "int16", "uint32", "int64", "uint64", "float16", "float64"]
)
def test_each_dtype_is_recognised(wrap, dtype):
    x = numbers(dtype)
    assert ct.compile(copy, (wrap(x), x.copy())).signature.startswith(dtype)


def test_bfloat16_comes_from_ml_dtypes():
    x, out = numbers(ml_dtypes.bfloat16), np.zeros((4, 8), np.float32)
    run(x, out)
    np.testing.assert_array_equal(out, numbers())


@pytest.mark.parametrize("wrap", [memoryview, DLPackOnly])
def test_read_only_survives_the_exchange(wrap):
    out = numbers()
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        run(numbers(), wrap(out))


def test_buffers_need_no_numpy():
    x = memoryview(array.array("f", range(32))).cast("B").cast("f", (4, 8))
    out = (ctypes.c_float * 8 * 4)()
    run(x, out)
    assert [list(row) for row in out] == x.tolist()


class TestTorch:
    @pytest.fixture
    def torch(self):
        return pytest.importorskip("torch")

    @pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "int64", "bool"])
    def test_views_are_read_and_written_in_place(self, torch, dtype):
        x = torch.arange(200).reshape(10, 20).to(getattr(torch, dtype))[1:9, 3:11:2].T
        out = torch.zeros_like(x, memory_format=torch.contiguous_format)
        run(x, out)
        assert torch.equal(out, x)

    def test_tensors_may_require_grad(self, torch):
        weight, out = torch.nn.Parameter(torch.randn(4, 8)), numbers()
        run(weight * 2, out)
        np.testing.assert_array_equal(out, 2 * weight.detach().numpy())
        run(numbers(), weight)
        np.testing.assert_array_equal(weight.detach().numpy(), numbers())

    def test_a_broadcast_tensor_overlaps_itself(self, torch):
        x, out = torch.arange(8.0).expand(4, 8), torch.zeros(4, 8)
        assert "overlap" in ct.compile(copy, (x, out)).signature
        run(x, out)
        assert torch.equal(out, x)

    def test_empty_tensors_have_no_address(self, torch):
        out = torch.ones(4, 8)
        run(out, torch.empty(0, 8))
        assert (out == 1).all()

    def test_complex_tensors_are_refused(self, torch):
        with pytest.raises(TypeError, match="dtype is not supported"):
            run(torch.zeros(4, 8, dtype=torch.complex64), numbers())


# The simulator stands in for libcuda.so.1, so this takes the way that a real GPU's arrays take.
ON_CUDA = """
    import ctypes, json, types
    import numpy as np
    import tilec as ct

    @ct.kernel
    def double(x, out):
        ct.store(out, (0,), ct.load(x, (0,), (8,)) * 2)

    memory = np.arange(32, dtype=np.float32)
    shape, strides = ctypes.c_int64(32), ctypes.c_int64(4)
    words = [memory.ctypes.data, 4, 1 + (1 << 32), *map(ctypes.addressof, (shape, strides))]
    ctypes.CDLL("libcuda.so.1").tilecSimSetArrays((ctypes.c_uint64 * 5)(*words), ctypes.c_size_t(1))

    def on_cuda(view):
        return types.SimpleNamespace(__cuda_array_interface__=view.__array_interface__)

    def attempt(stream, x=on_cuda(memory[:16:2])):
        memory[16:24] = 0
        try:
            ct.launch(stream, (1,), double, (x, on_cuda(memory[16:24])))
        except (TypeError, ValueError) as error:
            return str(error)
        return memory[16:24].tolist()

    streams = [0, types.SimpleNamespace(cuda_stream=0), types.SimpleNamespace(ptr=0),
               types.SimpleNamespace(__cuda_stream__=lambda: (0, 0))]
    print(json.dumps([[attempt(s) for s in streams], attempt(None), attempt(0, memory[:8])]))
"""


@pytest.mark.parametrize(
    ("package", "stream"), [("cupy", -1), ("jaxlib", None), ("tensorflow", None)]
)
def test_only_a_library_that_understands_it_is_asked_for_no_ordering(package, stream):
    class OnCUDA:
        __module__ = package

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, stream, max_version):
            return stream

    assert _interop.export_dlpack(OnCUDA()) == stream


def test_cuda_arrays_go_through_the_driver_with_any_kind_of_stream(tmp_path):
    with ct.simulate("sm_80"), open("/proc/self/maps") as maps:
        line = next(line for line in maps if "libtilec_simulator" in line)
    (tmp_path / "libcuda.so.1").symlink_to(line[line.index("/") :].rstrip("\n"))
    script = processes.write(tmp_path / "main.py", ON_CUDA)
    (results, no_stream, mixed), _ = processes.run(script, LD_LIBRARY_PATH=tmp_path)
    assert results == [list(range(0, 32, 4))] * 4
    assert "need a stream" in no_stream
    assert "on CUDA device 0, but the arrays before it are on the host" in mixed
