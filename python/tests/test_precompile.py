"""`ct.precompile` on this machine. long_ray.py has the cluster."""

import numpy as np
import pytest

import tilec as ct
from tilec import _native, _sweep

VECTOR = "float32[::1]@16"


@ct.kernel
def fill(x, SIZE: ct.Constant[int], value):
    ct.store(x, ct.bid(0), ct.full(SIZE, value, x.dtype))


@pytest.fixture(autouse=True)
def empty_cache(tmp_path):
    ct.cache.configure(directory=tmp_path / "cache")
    yield
    ct.cache.configure()


def test_each_pair_is_compiled_for_each_target_in_order():
    example, targets = (np.zeros(8, np.int32), 8, 1), ["cpu", "sm_80", "gfx942"]
    pairs = [(fill, f"{VECTOR}, 16, float32"), (fill, example)]
    compiled = ct.precompile(iter(pairs), iter(targets), threads=3)
    again = [ct.compile(*pair, target) for pair in pairs for target in targets]
    assert [c.key for c in compiled] == [c.key for c in again]
    assert ({c.cache for c in compiled}, {c.cache for c in again}) == ({"miss"}, {"memory"})


def test_the_default_target_is_that_of_the_callers_launches():
    pairs = [(fill, f"{VECTOR}, 16, float32"), (fill, (np.zeros(8), 8, 1))]
    assert [c.target for c in ct.precompile(pairs)] == ["cpu", "cpu"]
    with ct.simulate("sm_90"):
        assert [c.target for c in ct.precompile(pairs)] == ["sm_90", "sm_90"]


@pytest.mark.parametrize("as_text", [False, True])
def test_a_tuned_kernel_stands_for_its_candidates(as_text):
    tuned = ct.autotune([{"SIZE": 16}, {"SIZE": 24}, {"SIZE": 32, "occupancy": 2}])(fill)
    args = (np.zeros(32, np.float32), 1.0)
    compiled = ct.precompile([(tuned, f"{VECTOR}, float32" if as_text else args)], "cpu")
    assert [c.signature for c in compiled] == [f"{VECTOR}, {n}, float32" for n in (16, 32)]
    before = ct.cache.stats()["compiles"]
    ct.launch(None, (1,), tuned, args)
    assert ct.cache.stats()["compiles"] == before
    with pytest.raises((TypeError, ValueError), match="takes 2 arguments, not 1"):
        ct.precompile([(tuned, VECTOR if as_text else args[:1])])


def test_a_failure_is_raised_and_loses_none_of_the_rest():
    with pytest.raises(ct.TileTypeError, match="24 is not a power of two"):
        ct.precompile([(fill, f"{VECTOR}, {size}, float32") for size in (24, 48, 64)], threads=1)
    assert ct.compile(fill, f"{VECTOR}, 64, float32").cache == "memory"


@pytest.mark.parametrize(
    ("pairs", "keywords", "message"),
    [
        ([fill], {}, "pairs of a kernel and a signature"),
        ([(fill._pyfunc, "")], {}, "pairs of a kernel and a signature"),
        ([], {"targets": ["cpu", "sm_12"]}, "sm_12"),
        ([], {"threads": 0}, "positive int"),
    ],
)
def test_wrong_arguments_are_refused_before_any_compile(pairs, keywords, message):
    before = ct.cache.stats()
    with pytest.raises((TypeError, ValueError), match=message):
        ct.precompile([(fill, f"{VECTOR}, 16, float32"), *pairs], **keywords)
    assert ct.cache.stats() == before


def test_ray_must_be_connected_first():
    with pytest.raises(RuntimeError, match=r"call ray\.init\(\)"), ct.use_ray():
        pass


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
def test_what_is_made_from_the_ir_alone_is_accepted_in_place_of_a_compile(target, tmp_path):
    job = _sweep.Job(fill, f"{VECTOR}, 16, float32", target)
    sent = []
    local = _native.call_with_supplier(job.compile, lambda key, ir: sent.append(ir))
    artifacts = _native.make_artifacts(sent[0], target)
    ct.cache.configure(directory=tmp_path / "another")
    supplied = _native.call_with_supplier(job.compile, lambda key, ir: artifacts[key])
    assert (supplied.cache, supplied.binary, supplied.asm) == ("remote", local.binary, local.asm)
    assert job.compile().cache == "memory"


def test_what_a_supplier_raises_ends_the_compile_and_stores_nothing():
    job = _sweep.Job(fill, f"{VECTOR}, 16, float32", "cpu")
    with pytest.raises(KeyError):
        _native.call_with_supplier(job.compile, lambda key, ir: {}[key])
    assert job.compile().cache == "miss"
