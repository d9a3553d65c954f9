"""tilec.jax, on the CPU and on a real GPU."""

import dataclasses
import os
from functools import partial
from typing import Annotated

import numpy as np
import pytest

import processes
import tilec as ct

# Otherwise each of pytest's workers would take most of the GPU's memory.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
jax = pytest.importorskip("jax")
jnp = jax.numpy

from tilec.jax import InputOutput, OutputPlaceholder, cutile_call  # noqa: E402

pytestmark = pytest.mark.large

OFFSET = 0


@ct.kernel
def scale(x, out, factor):
    i = ct.bid(0)
    ct.store(out, (i,), (ct.load(x, (i,), (16,)) * factor + OFFSET).astype(out.dtype))


@ct.kernel
def accumulate(total, a, b):
    ct.store(total, (0,), ct.load(total, (0,), (64,)) + ct.load(a, (0,), (64,)))
    ct.store(total, (0,), ct.load(total, (0,), (64,)) + ct.load(b, (0,), (64,)))


def like(x):
    return OutputPlaceholder(x.shape, x.dtype)


def scaled(x, factor=3):
    return cutile_call((ct.cdiv(x.size, 16),), scale, (x, like(x), factor))


@pytest.fixture(autouse=True)
def on_device(device):
    if device.name == "gpu" and jax.default_backend() != "gpu":
        pytest.skip("JAX has no CUDA plugin here")
    with jax.default_device(jax.devices(device.name)[0]):
        yield


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "int8"])
def test_a_kernel_runs_in_and_out_of_jit(dtype):
    x = jnp.arange(40).astype(dtype)
    assert scaled(x).dtype == dtype
    np.testing.assert_array_equal(scaled(x), x * 3)
    np.testing.assert_array_equal(
        jax.jit(lambda x: scaled(scaled(x - 20, 2) + 1, -1))(x), 39 - 2 * x
    )


def test_matrices_are_row_major_whatever_made_them():
    from kernels import matmul

    @jax.jit
    def product(a, b):
        out = OutputPlaceholder((128, 192), a.dtype)
        return cutile_call((2, 3), matmul, (a.T, b, out, 64, 64, 32)).T

    a, b = (np.random.default_rng(0).integers(-2, 3, (96, n)).astype("float16") for n in (128, 192))
    np.testing.assert_array_equal(product(a, b), b.T @ a)


def test_an_update_leaves_its_input_as_it_was():
    def update(total, a, b):
        return cutile_call((1,), accumulate, (InputOutput(total), a, b))

    x = jnp.arange(50.0)
    for function in (update, jax.jit(update), lambda *_: jax.jit(lambda y: update(y, y, y))(x)):
        np.testing.assert_array_equal(function(x, x, x), 3 * np.arange(50))
        np.testing.assert_array_equal(x, np.arange(50))
    temporary = jax.jit(lambda y: update(*[y + 1] * 3))
    np.testing.assert_array_equal(temporary(x), 3 * (x + 1))


@dataclasses.dataclass(frozen=True)
class Pair:
    array: object
    number: object


@ct.kernel
def mixed(
    low: ct.IndexedWithInt64,
    parts: tuple[object, ct.ScalarInt64],
    DTYPE,
    pair,
    x: Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(0,))],
    flag,
):
    t = ct.load(x, (0,), x.shape).astype(DTYPE)
    ct.store(low, (0,), t + (parts[1] >> 40).astype(DTYPE) + ct.load(parts[0], (), ()))
    ct.store(pair.array, (0,), ct.where(flag, t * pair.number, 0.0))


def test_arguments_of_every_kind_and_results_in_order():
    @jax.jit
    def call(x, traced):
        args = (like(x), (traced, 5 << 40), ct.float32, Pair(like(x), 0.5), x, True)
        return cutile_call((1,), mixed, args)

    x = jnp.arange(8.0)
    results = call(x, 100.0)
    assert type(results) is tuple
    np.testing.assert_array_equal(results, [x + 105, x / 2])


def test_nothing_is_reused_for_another_scalar_grid_or_global(monkeypatch):
    x = jnp.ones(32)
    assert [float(1 / scaled(x, zero)[0]) for zero in (2.0, 4.0)] == [0.5, 0.25]
    for blocks in (1, 2):
        out = cutile_call((blocks,), scale, (x, InputOutput(x), 2))
        assert out.sum() == 32 + 16 * blocks
    traced = jax.jit(scaled).trace(x)
    assert scaled(x)[0] == 3
    monkeypatch.setitem(globals(), "OFFSET", 10)
    assert scaled(x)[0] == 13
    assert traced.lower().compile()(x)[0] == 3


def test_an_empty_array_and_a_loop():
    assert scaled(jnp.zeros(0)).shape == (0,)
    loop = jax.jit(lambda x: jax.lax.fori_loop(0, 5, lambda _, y: scaled(y, 2), x))
    np.testing.assert_array_equal(loop(jnp.ones(20)), np.full(20, 32))


def test_denormals_are_kept_though_xla_flushes_them():
    tiny = np.full(4096, 1e-40, np.float32)
    np.testing.assert_array_equal(np.asarray(scaled(tiny, 2.0)), tiny * 2)


def test_mistakes_are_raised_while_tracing():
    x = jnp.ones(16)
    call = partial(jax.eval_shape, lambda: cutile_call(*given))
    tuned = ct.autotune([{"occupancy": 1}])(scale)
    for error, text, *given in [  # noqa: B007
        (ct.TileArgumentError, "argument 2 of 'scale' is only an input", (1,), scale, (x, x, 1)),
        (TypeError, "takes 3 arguments", (1,), scale, (x, like(x))),
        (TypeError, "use a tuple", (1,), scale, ([x], like(x), 1)),
        (TypeError, "complex64", (1,), scale, (x.astype("complex64"), like(x), 1)),
        (OverflowError, "ScalarInt64", (1,), scale, (x, like(x), 1 << 40)),
        (ValueError, "at most 3", (1, 1, 1, 1), scale, (x, like(x), 1)),
        (ct.TileTypeError, "test_jax.py", (1,), scale, (x.reshape(4, 4), like(x), 1)),
        (TypeError, "@ct.kernel alone", (1,), tuned, (x, like(x), 1)),
        (ValueError, "no output", (1,), ct.kernel(nothing), (x,)),
    ]:
        with pytest.raises(error, match=text):
            call()


def nothing(x):
    pass


def test_a_refused_launch_is_an_error_of_jax():
    x = jnp.ones(16)
    with pytest.raises(Exception, match="tilec: the grid has -1 blocks"):
        cutile_call((-1,), scale, (x, like(x), 1)).block_until_ready()


IMPORT = """
    import json, pathlib, jax, numpy as np, tilec.jax
    jax.config.update("jax_num_cpu_devices", 2)
    program = jax.export.deserialize(bytearray(pathlib.Path("program").read_bytes()))
    x = np.arange(64, dtype=np.float32)
    with jax.default_device(jax.devices(program.platforms[0])[0]):
        exported = program.call(x).tolist()
    compiles = tilec.cache.stats()

    @tilec.kernel
    def negate(x, out):
        tilec.store(out, (0,), -tilec.load(x, (0,), (32,)))

    def shard(x):
        return tilec.jax.cutile_call((1,), negate, (x, tilec.jax.OutputPlaceholder((32,), x.dtype)))

    mesh = jax.sharding.Mesh(jax.devices("cpu"), ("d",))
    split = jax.sharding.PartitionSpec("d")
    both = jax.shard_map(shard, mesh=mesh, in_specs=split, out_specs=split)
    print(json.dumps([exported, compiles, jax.jit(both)(x).tolist()]))
"""


def test_a_program_names_the_instructions_that_its_cpu_code_needs(device):
    text = jax.jit(scaled).trace(jnp.ones(64)).lower(lowering_platforms=("cpu",)).as_text()
    assert any(name in text for name in ("x86-64-v3", "x86-64-v4", "aarch64"))


def test_a_new_process_runs_an_exported_program_and_a_kernel_on_each_shard(tmp_path, device):
    checks = [jax.export.DisabledSafetyCheck.custom_call("tilec_launch")]
    platforms = ["cuda" if device.name == "gpu" else "cpu"]
    export = jax.export.export(jax.jit(scaled), platforms=platforms, disabled_checks=checks)
    (tmp_path / "program").write_bytes(export(jnp.ones(64)).serialize())
    (exported, stats, sharded), _ = processes.run(processes.write(tmp_path / "main.py", IMPORT))
    assert exported == [3 * n for n in range(64)]
    assert (stats["compiles"], stats["hits"]) == (0, 0)
    assert sharded == [-n for n in range(64)]
