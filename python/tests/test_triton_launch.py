"""`kernel[grid](...)`: binding, specialisation, options and errors."""

import collections
import copy
import enum
import pickle

import numpy as np
import pytest
import torch

import processes
import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl
from tilec.triton.compiler.errors import CompileTimeAssertionFailure
from tilec.triton.tools.tensor_descriptor import TensorDescriptor


@triton.jit
def scale(x, out, n, factor=2.0, BLOCK: tl.constexpr = 16):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, mask=i < n) * factor, mask=i < n)


@triton.jit
def takes(a):
    pass


@triton.jit
def takes_constant(a: tl.constexpr):
    pass


def signature(kernel, *args, **kwargs):
    return kernel[(1,)](*args, **kwargs).code.signature


def ramp(n=40):
    return torch.arange(n, dtype=torch.float32)


def test_runs_everywhere(device):
    x, out = np.arange(40, dtype=np.float32), np.zeros(40, np.float32)
    device.launch((3,), scale, (x, out, 37, 3.0, 16))
    np.testing.assert_array_equal(out, np.where(x < 37, 3 * x, 0))


def test_keywords_defaults_and_a_grid_of_the_arguments():
    x, out, seen = ramp(), torch.zeros(40), []

    def grid(named):
        seen.append(named)
        return [triton.cdiv(named["n"], named["BLOCK"])]

    scale[grid](x, n=40, BLOCK=8, out=out, num_warps=2, num_stages=5)
    assert torch.equal(out, 2 * x)
    assert seen == [{"x": x, "out": out, "n": 40, "factor": 2.0, "BLOCK": 8}]


@pytest.mark.parametrize(
    ("args", "kwargs", "error", "words"),
    [
        ((), {}, TypeError, "is missing the argument 'a'"),
        ((1, 2), {}, TypeError, "takes 1 positional arguments, not 2"),
        ((1,), {"a": 2}, TypeError, "got two values for 'a'"),
        ((1,), {"num_wraps": 2}, KeyError, "no parameter 'num_wraps'"),
        ((1,), {"num_warps": 3}, ValueError, "num_warps must be a power of 2"),
        ((1,), {"num_warps": "4"}, TypeError, "needs an int or a bool for 'num_warps'"),
        ((2**64,), {}, OverflowError, "argument 'a' of kernel 'takes'"),
        (({},), {}, TypeError, "expected a tensor or a number, not 'dict'"),
        ((torch.zeros(1, dtype=torch.complex64),), {}, TypeError, "not supported"),
    ],
)
def test_bad_launches_are_explained(args, kwargs, error, words):
    with pytest.raises(error, match=words):
        takes[(1,)](*args, **kwargs)


class Color(enum.Enum):
    RED = 1


Pair = collections.namedtuple("Pair", "first second")
PAIR = Pair(10, 20)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (5, "int32"),
        (1, "int32(1)"),
        (32, "int32@16"),
        (-32, "int32"),
        (2**31 + 1, "int64"),
        (2**63 + 1, "uint64"),
        (np.int64(7), "int32"),
        (True, "bool_"),
        (0.5, "float32"),
        (None, "None"),
        (tl.constexpr(5), "5"),
        (tl.float16, "dtype(float16)"),
        (takes, f"object('{__name__}.takes')"),
        ((3, (None, 1.0)), "(int32, (None, float32))"),
        (Pair(3, 16), f"dataclass('{__name__}.Pair', first=int32, second=int32@16)"),
        (torch.zeros(8), "*float32@16{small}"),
        (torch.zeros(8)[1:], "*float32{small}"),
        (torch.zeros(0, dtype=torch.bool), "*bool_@16{small}"),
        (triton.reinterpret(torch.zeros(8, dtype=torch.int16), tl.uint16), "*uint16@16{small}"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_specialisation(value, expected):
    assert signature(takes, value) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (16, "16"),
        ("relu", "'relu'"),
        ([1, 2], "(1, 2)"),
        (torch.Size([3]), "(3,)"),
        (torch.bfloat16, "dtype(bfloat16)"),
        (tl.pointer_type(tl.int8), "object('triton.language.pointer_type.int8')"),
        (tl.PropagateNan.ALL, "object('triton.language.PropagateNan.ALL')"),
        (Color.RED, f"object('{__name__}.Color.RED')"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_constants(value, expected):
    assert signature(takes_constant, value) == expected


def test_a_tensor_is_no_constant():
    with pytest.raises(TypeError, match=r"a tensor cannot be a tl\.constexpr"):
        takes_constant[(1,)](torch.zeros(1))


def test_specialisation_can_be_turned_off():
    @triton.jit(do_not_specialize=["a", 1], do_not_specialize_on_alignment=["c", "d", "e"])
    def kernel(a, b, c, d, e):
        pass

    expected = "int32, int32, int32(1), int32, *float32{small}"
    assert signature(kernel, 1, 16, 1, 16, ramp()) == expected


def test_annotations_set_types():
    @triton.jit
    def kernel(
        a: tl.int64, b: "tl.float64", c: tl.pointer_type(tl.int8), d: "tl.constexpr", e: bool
    ):
        pass

    assert signature(kernel, 1, 2, 4096, 4, 1) == "int64, float64, *int8@16, 4, bool_"


@pytest.mark.parametrize("make", [torch.zeros, np.zeros])
def test_views_of_one_storage_may_alias(make):
    @triton.jit
    def write_then_read(left, right, out):
        before = tl.load(right)
        tl.store(left + 4, 7)
        tl.store(out, tl.load(right) - before)

    whole, out = make(8), make(1)
    assert "alias" in signature(write_then_read, whole[:4], whole[4:], out)
    assert out[0] == 7
    assert "alias" not in signature(write_then_read, make(8), make(8), out)


def test_an_object_with_only_an_address_is_a_pointer():
    class Buffer:
        dtype = torch.float32

        def data_ptr(self):
            return x.data_ptr()

    x, out = ramp(), torch.zeros(40)
    scale[(3,)](Buffer(), out, 40)
    assert torch.equal(out, 2 * x)


def test_autograd_is_not_told_of_a_write():
    x = ramp().requires_grad_()
    scale[(3,)](x, x, 40)
    assert x._version == 0
    assert torch.equal(x, 2 * ramp())


def test_a_function_is_an_argument():
    @triton.jit
    def apply(x, function: tl.constexpr):
        tl.store(x, function(tl.load(x)))

    def make(step):
        @triton.jit
        def add(value):
            return value + step

        return add

    x = torch.tensor([-1.0])
    for function in (tl.abs, make(tl.constexpr(10)), make(tl.constexpr(100))):
        apply[(1,)](x, function)
    assert x.item() == 111


STEP = tl.constexpr(1)
STEPS = [1, 2]
SHIFT = 0


@triton.constexpr_function
def shifted_bits(dtype):
    return dtype.primitive_bitwidth + SHIFT


@triton.jit
def read_globals(out):
    tl.store(out, STEP + STEPS[1] + shifted_bits(out.dtype.element_ty))


def test_a_launch_sees_what_has_changed(monkeypatch):
    def run():
        out = torch.zeros(1, dtype=torch.int32)
        read_globals[(1,)](out)
        return out.item()

    assert run() == 35
    monkeypatch.setitem(globals(), "STEP", tl.constexpr(11))
    assert run() == 45
    monkeypatch.setitem(globals(), "SHIFT", 100)
    assert run() == 145
    monkeypatch.setitem(globals(), "STEPS", [0, 1002])
    assert run() == 1145
    STEPS[1] = 2
    assert run() == 145


def test_a_builtin_of_python_is_given_constants_and_tensors():
    def unless_none(flag, value, _semantic=None):
        return tl.constexpr(0) if isinstance(flag, tl.constexpr) and flag.value is None else value

    unless_none.__triton_builtin__ = True

    @triton.jit
    def kernel(out, n):
        tl.store(out, unless_none(None, n) + unless_none(n, n))

    out = torch.zeros(1)
    kernel[(1,)](out, 7)
    assert out.item() == 7


def test_a_kernel_can_ask_what_it_is_compiled_for(device):
    @triton.jit
    def kernel(out):
        tl.store(out, tl.target_info.is_cuda() + 2 * tl.target_info.is_hip())

    out = np.zeros(1, np.int32)
    device.launch((1,), kernel, (out,))
    assert out[0] in {"cpu": [0], "gfx942": [2], "gpu": [1, 2]}.get(device.name, [1])


def test_source_can_be_replaced():
    @triton.jit
    def template(out):
        tl.store(out, 1 + 1)

    out = torch.zeros(1)
    template[(1,)](out)
    template._unsafe_update_src(template.src.replace("1 + 1", "6 * 7"))
    template[(1,)](out)
    assert out.item() == 42
    assert template.src.startswith("def template(out):\n    tl.store")


def test_a_subclass_and_a_hook_see_each_launch():
    seen = []

    class Logged(triton.JITFunction):
        def run(self, *args, **kwargs):
            seen.append(kwargs)
            return super().run(*args, **kwargs)

    kernel = Logged(takes.fn)
    kernel.add_pre_run_hook(lambda *args, **kwargs: seen.append((args, kwargs)))
    kernel[(2,)](5, num_warps=1)
    assert seen == [{"grid": (2,), "warmup": False, "num_warps": 1}, ((5,), {"num_warps": 1})]


def test_debug_turns_assertions_on():
    @triton.jit
    def check(n):
        tl.device_assert(n < 0, "not negative")

    check[(1,)](5)
    with pytest.raises(ct.TileError, match="not negative"):
        check[(1,)](5, debug=True)
    with triton.knobs.runtime.scope(), pytest.raises(ct.TileError, match="not negative"):
        triton.knobs.runtime.debug = True
        check[(1,)](5)
    check[(1,)](5)


def test_errors_are_tritons_and_tilecs():
    @triton.jit
    def wrong(N: tl.constexpr):
        tl.static_assert(N > 0, "too few")
        tl.arange(0, N)

    with pytest.raises(CompileTimeAssertionFailure, match="too few"):
        wrong[(1,)](0)
    with pytest.raises(triton.CompilationError) as caught:
        wrong[(1,)](3)
    assert isinstance(caught.value, ct.TileError) and isinstance(caught.value, triton.TritonError)
    assert caught.value.loc.line == wrong.starting_line_number + 3
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_too_much_shared_memory_is_out_of_resources():
    """The compiler splits any tile that is quick to compile, so the words are the allocator's."""
    words = "this needs 1048576 bytes of shared memory, and the target has 65536; use smaller tiles"
    error = triton.compiler.errors.TileUnsupportedFeatureError(words, None, "")
    assert isinstance(error, triton.OutOfResources) and isinstance(error, ct.TileError)
    assert (error.required, error.limit) == (1048576, 65536)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_warmup_compiles_what_a_launch_runs():
    x, out = ramp(), torch.zeros(40)
    compiled = scale.warmup(torch.float32, torch.float32, 40, BLOCK=64, grid=(1,))
    assert scale[(1,)](x, torch.zeros(40), 40, BLOCK=64) is compiled
    assert scale.warmup(x, out, 40, BLOCK=64, grid=(1,)) is compiled
    assert not out.any()
    compiled[(1, 1, 1)](x, x, 39, 2.0, 64)
    assert x[38:].tolist() == [76, 39]


def test_a_compiled_kernel_describes_itself():
    with ct.simulate("sm_80"):
        compiled = scale.warmup(torch.float32, torch.float32, 40, num_warps=2, grid=(1,))
    assert (compiled.metadata.num_warps, compiled.metadata.target.arch) == (2, 80)
    assert ".entry" in compiled.asm["ptx"]
    with pytest.raises(KeyError, match="tilec has no ttgir"):
        compiled.asm["ttgir"]


def test_repr_names_a_compiled_kernel():
    @triton.jit(repr=lambda source: f"{source.signature} {source.constants}")
    def kernel(x, n, one, T: tl.constexpr):
        pass

    assert kernel[(1,)](ramp(), 2**40, 1, tl.float16).name == (
        "{'x': '*fp32', 'n': 'i64', 'one': 'constexpr', 'T': 'constexpr'} "
        "{'one': 1, 'T': triton.language.float16}"
    )


def test_compile_takes_a_source_with_types():
    types = {"x": "*fp32", "out": "*fp32", "n": "i64", "factor": "fp32", "BLOCK": "constexpr"}
    aligned = {(0,): [["tt.divisibility", 16]]}
    source = triton.compiler.ASTSource(scale, types, {"BLOCK": 64}, aligned)
    compiled = triton.compile(source)
    assert compiled.code.signature == "*float32@16{small}, *float32{small}, int64, float32, 64"
    x = ramp()
    compiled[(1,)](x, x, 40, 3.0)
    assert torch.equal(x, 3 * ramp())
    target = triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
    assert "s_endpgm" in triton.compile(source, target).asm["amdgcn"]


def test_ct_compile_takes_examples_or_text():
    by_example = ct.compile(scale.replace_hints(num_warps=8), (ramp(), ramp(), 48), "sm_90")
    assert by_example.signature == "*float32@16{small}, *float32@16{small}, int32@16, float32, 16"
    assert by_example.threads == 256

    compiled, x = ct.compile(scale, "*float32, *float32, int32@20, float32, 64"), ramp()
    out = torch.zeros(40)
    ct.launch(None, (1,), compiled, (x, out, 40, 2.0, 64))
    assert torch.equal(out, 2 * x)
    with pytest.raises(ct.TileArgumentError, match="int32@20 as argument 3, but it is 39"):
        ct.launch(None, (1,), compiled, (x, out, 39, 2.0, 64))
    with pytest.raises(ct.TileArgumentError, match="arguments 1 and 2 overlap"):
        ct.launch(None, (1,), compiled, (x, x[8:], 20, 2.0, 64))


@triton.jit
def copy_block(source, target):
    target.store([0, 0], source.load([2, 0]))


def test_a_descriptor_from_the_host():
    x, out = torch.arange(24.0).reshape(3, 8), torch.zeros(4, 8)
    source = TensorDescriptor.from_tensor(x, [1, 1], padding="nan")
    source.block_shape = [2, 8]
    copy_block[(1,)](source, TensorDescriptor.from_tensor(out, [2, 8]))
    assert torch.equal(out[0], x[2]) and out[1].isnan().all() and not out[2:].any()
    with pytest.raises(ValueError, match="reach past the end of its base"):
        copy_block[(1,)](TensorDescriptor(x, [4, 8], [8, 1], [2, 8]), source)


def test_the_sanitizer_names_an_access_outside_the_storage():
    x, out = ramp(), torch.zeros(48)
    with ct.simulate("cpu"):
        scale[(3,)](x[:8], out, 40)
        with pytest.raises(ct.TileSimulationError, match=r"reaches x \+ 40, outside") as caught:
            scale[(3,)](x, out, 41)
    assert caught.value.loc.line == scale.starting_line_number + 3


@triton.jit
def follow(table, out):
    tl.store(out, tl.load(tl.load(table).to(tl.pointer_type(tl.float32)) + 3))


@pytest.mark.parametrize("sanitize", [False, True])
@pytest.mark.parametrize("target", ["sm_80", "gfx942"])
def test_a_loaded_pointer_is_bounded_by_the_process(target, sanitize):
    x, out = ramp(), torch.zeros(1)
    with ct.simulate(target, sanitize=sanitize):
        follow[(1,)](torch.tensor([x.data_ptr()]), out)
        assert out.item() == 3
        with pytest.raises(ct.TileSimulationError, match="address 0x100c"):
            follow[(1,)](torch.tensor([0x1000]), out)


def test_a_named_tuple_keeps_its_names():
    @triton.jit
    def kernel(pair):
        pointer, _ = pair
        tl.store(pointer, Pair(pair.second, second=PAIR[1]).first + PAIR.second)

    kernel[(1,)](Pair(out := torch.zeros(1), 5))
    assert out.item() == 25


def test_the_default_precision_of_a_product_is_a_knob():
    def compile_product():
        @triton.jit
        def product(x):
            at = x + tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)
            tl.store(at, tl.dot(tl.load(at), tl.load(at)))

        return ct.compile(product, "*float32", "sm_80").asm

    assert "tf32" in compile_product()
    with triton.knobs.language.scope():
        triton.knobs.language.fp32_default = "ieee"
        assert "tf32" not in compile_product()


def test_kernels_are_pickled_by_name():
    assert copy.deepcopy(scale) is pickle.loads(pickle.dumps(scale)) is scale


def test_host_values():
    assert [triton.next_power_of_2(n) for n in (0, 1, 5, 8, 2**40 + 1)] == [0, 1, 8, 8, 2**41]
    assert triton.next_power_of_2(torch.tensor(9)) == 16
    assert triton.cdiv(tl.constexpr(7), 2) == 4
    assert (10 - tl.constexpr(4)).value == 6
    assert (tl.int8.get_int_min_value(), tl.uint8.get_int_max_value()) == (-128, 255)
    assert (str(tl.bfloat16), repr(tl.bfloat16)) == ("bf16", "triton.language.bfloat16")
    with pytest.raises(ValueError, match=r"only in a function with @triton\.jit"):
        tl.load(0)
    assert not hasattr(tl, "no_such_function")


def test_the_driver_describes_where_a_launch_would_run():
    driver = triton.runtime.driver.active
    with ct.simulate("gfx942"):
        target = driver.get_current_target()
        assert (target.backend, target.arch, target.warp_size) == ("hip", "gfx942", 64)
        assert driver.get_active_torch_device().type == "cpu"
        assert driver.utils.get_device_properties(0)["multiprocessor_count"] > 0


def test_perf_report_prints_and_saves_a_table(tmp_path, capsys):
    table = triton.testing.Benchmark(["n"], [1, 20], "power", [1, 2], ["A", "B"], "", {"k": 0.5})
    report = triton.testing.perf_report(table)(lambda n, power, k: (k * n**power, 0, 0))
    report.run(print_data=True, save_path=tmp_path, save_precision=1)
    assert capsys.readouterr().out.splitlines()[-1] == "20  10.0  200.0"
    assert (tmp_path / ".csv").read_text().split() == ["n,A,B", "1,0.5,0.5", "20,10.0,200.0"]


def test_a_first_launch_imports_nothing_slow(tmp_path):
    script = processes.write(
        tmp_path / "main.py",
        """
        import sys
        before = set(sys.modules)
        import tilec.triton as triton
        import tilec.triton.language as tl

        @triton.jit
        def fill(out, N: tl.constexpr):
            tl.store(out + tl.arange(0, N), 7)

        out = bytearray(4)
        fill[(1,)](out, 4)
        slow = {"typing", "enum", "re", "inspect", "functools"} & sys.modules.keys() - before
        print(f"[{list(out)}, {len(slow)}]")
        """,
    )
    assert processes.run(script, "-S")[0] == [[7, 7, 7, 7], 0]
