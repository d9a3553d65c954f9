"""ct.compile, hints and the errors of a kernel."""

import copy
import pickle

import numpy as np
import pytest

import tilec as ct

MATRIX = "float16[:,::1]@16"


def make_kernel(step, **hints):
    """Each `step` makes code that no other test has compiled."""

    @ct.kernel(**hints)
    def shift(x, out, scale, N: ct.Constant[int]):
        """Its docstring."""
        ct.store(out, (0, 0), (ct.load(x, (0, 0), (N, N)) * scale + step).astype(out.dtype))

    return shift


def matrices(shape=(8, 8)):
    return np.ones(shape, np.float16), np.zeros(shape, np.float16)


def compiles():
    return ct.cache.stats()["compiles"]


def test_compiling_the_shorthand_makes_a_launch_a_hit():
    kernel = make_kernel(101)
    compiled = ct.compile(kernel, f"{MATRIX}, {MATRIX}, float32, 8")
    assert (compiled.cache, compiled.target) == ("miss", "cpu")
    before = compiles()
    x, out = matrices((5, 8))
    ct.launch(None, (1,), kernel, (x, out, 2.0, 8))
    assert (out == 103).all()
    assert compiles() == before


def test_the_signature_of_any_launch_compiles_to_the_same_key():
    kernel = make_kernel(102)
    x, out = matrices((9, 9))
    for args in [(x, out), (x.T, out[1:, ::2]), (x, x), (np.broadcast_to(x[0], (9, 9)), out)]:
        compiled = ct.compile(kernel, (*args, 1.0, 8))
        again = ct.compile(kernel, compiled.signature)
        assert (again.key, again.cache) == (compiled.key, "memory")
        assert again.binary == compiled.binary


@pytest.mark.parametrize(
    ("target", "word"), [("cpu", "ret"), ("sm_80", ".target sm_80"), ("gfx942", "s_endpgm")]
)
def test_the_result_describes_the_code(target, word):
    compiled = ct.compile(make_kernel(103), (*matrices(), 1.0, 8), target)
    assert word in compiled.asm
    assert compiled.entry in compiled.llvm_ir
    assert "tile.kernel" in compiled.tile_ir
    assert len(bytes.fromhex(compiled.key)) == 32
    assert (compiled.threads == 1) == (target == "cpu")
    if compiled.binary != compiled.asm.encode():
        assert compiled.binary.startswith(b"\x7fELF")
        assert target == "cpu" or (compiled.registers > 0 and compiled.spill_bytes == 0)


def test_the_result_keeps_the_globals_that_it_was_compiled_with():
    value = 12345

    @ct.kernel
    def kernel(out):
        ct.store(out, (0,), ct.full((1,), value, ct.int32))

    compiled = ct.compile(kernel, "int32[:]")
    value = 0
    out = np.zeros(1, np.int32)
    ct.launch(None, (1,), compiled, (out,))
    assert out[0] == 12345
    assert "12345" in compiled.tile_ir


def test_a_compiled_kernel_refuses_arguments_that_break_its_promises():
    compiled = ct.compile(make_kernel(104), f"{MATRIX}, {MATRIX}, float64, 8")
    x, out = matrices()
    for args, reason in [
        ((x.T, out, 1.0, 8), "stride on axis 0 is 1"),
        ((out, out, 1.0, 8), "arguments 1 and 2 overlap"),
        ((x, out, 1.0, 4), "it is 4"),
    ]:
        with pytest.raises(ValueError, match=reason):
            ct.launch(None, (1,), compiled, args)
    with ct.simulate("sm_80"), pytest.raises(ValueError, match="compiled for cpu"):
        ct.launch(None, (1,), compiled, (x, out, 1.0, 8))
    assert not out.any()
    ct.launch(None, (1,), compiled, (x, out, 2, 8))
    assert (out == 106).all()


def test_the_default_target_is_where_a_launch_would_run():
    with ct.simulate("gfx942"):
        assert ct.compile(make_kernel(103), (*matrices(), 1.0, 8)).target == "gfx942"


@pytest.mark.parametrize(
    ("signature", "target", "message"),
    [
        ("float17[:]", "cpu", "float17"),
        (MATRIX, "cpu", "4"),
        (f"{MATRIX}, {MATRIX}, float32, 8", "sm_1", "sm_90"),
    ],
)
def test_a_wrong_signature_or_target_is_explained(signature, target, message):
    with pytest.raises(ct.TileError, match=message):
        ct.compile(make_kernel(105), signature, target)


def test_text_that_is_not_unicode_is_refused():
    with pytest.raises(UnicodeEncodeError):
        ct.compile(make_kernel(105), "\udc80")


def test_a_mistake_has_a_place_and_a_cause():
    @ct.kernel
    def kernel(x):
        ct.load(x, (0,), (1000,))

    with pytest.raises(ct.TileError) as caught:
        ct.compile(kernel, "float32[:]")
    error = caught.value
    assert (error.loc.filename, error.loc.line) == (
        __file__,
        kernel._pyfunc.__code__.co_firstlineno + 2,
    )
    assert "1000" in error.message
    assert str(error).startswith(f"{__file__}:{error.loc.line}:{error.loc.col + 1}: error: ")
    assert "ct.load(x, (0,), (1000,))" in str(error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_hints_are_chosen_by_target():
    def key(kernel, target):
        return ct.compile(kernel, (*matrices(), 1.0, 8), target).key

    kernel = make_kernel(106, occupancy=ct.ByTarget(sm_80=2, default=1))
    assert key(kernel, "sm_80") == key(kernel.replace_hints(occupancy=2), "sm_80")
    assert key(kernel, "sm_80") != key(kernel.replace_hints(occupancy=1), "sm_80")
    assert key(kernel, "sm_90") == key(kernel.replace_hints(occupancy=1), "sm_90")
    assert key(kernel, "sm_80") == key(kernel.replace_hints(num_ctas=None), "sm_80")


@pytest.mark.parametrize(
    ("hints", "error"),
    [
        ({"num_ctas": 3}, ValueError),
        ({"occupancy": ct.ByTarget(sm_90=0)}, ValueError),
        ({"opt_level": "3"}, ValueError),
        ({"warps": 4}, TypeError),
    ],
)
def test_a_wrong_hint_is_refused_at_once(hints, error):
    with pytest.raises(error, match=next(iter(hints))):
        ct.kernel(**hints)


def test_a_kernel_looks_like_its_function_and_takes_attributes():
    kernel = make_kernel(107)
    kernel.note = 1
    assert (kernel.__name__, kernel.__doc__, kernel.note) == ("shift", "Its docstring.", 1)
    assert copy.deepcopy(kernel) is kernel
    assert kernel.replace_hints(occupancy=2)._pyfunc is kernel._pyfunc
    with pytest.raises(TypeError, match="Python function"):
        ct.kernel(print)
