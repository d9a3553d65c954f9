"""The GPUs that people have, their names, and the assemblers that people have."""

import io
import re
import subprocess

import numpy as np
import pytest
from ml_dtypes import float8_e4m3fn

import processes
import tilec as ct

on = pytest.mark.parametrize
RADEONS = [f"gfx{n}" for n in (1101, 1102, 1103, 1150, 1151, 1152, 1153, 1200)]


@ct.kernel
def bump(x):
    ct.store(x, 0, ct.load(x, 0, 32) + 1)


@ct.kernel
def multiply(a, b, out, M: ct.Constant[int]):
    acc = ct.zeros((M, 64), out.dtype)
    for k in range(a.shape[1] // 64):
        acc = ct.mma(ct.load(a, (0, k), (M, 64)), ct.load(b, (k, 0), (64, 64)), acc)
    ct.store(out, (0, 0), acc - ct.max(acc, 1, keepdims=True))


@on("target", [*RADEONS, "sm_87", "sm_110"])
def test_a_gpu_multiplies_and_reduces(target):
    a, b = np.random.default_rng(0).integers(-3, 4, (2, 64, 192))
    args = a.astype(np.float16), b.T.astype(np.float16), np.zeros((64, 64), np.float32), 64
    with ct.simulate(target) as counters:
        ct.launch(None, (1,), multiply, args)
    np.testing.assert_array_equal(args[2], a @ b.T - (a @ b.T).max(1, keepdims=True))
    assert counters.tensor_instructions > 0
    compiled = ct.compile(multiply, args, target)
    assert target.encode() in compiled.binary
    assert not compiled.spill_bytes


@on(
    "name, target",
    [
        *((name, "sm_90") for name in ("sm_90a", "sm90", "SM_90", "compute_90a", "9.0", "9.0a")),
        ("sm_100f", "sm_100"),
        ("10.3", "sm_103"),
        ("sm_121a", "sm_121"),
        ("sm_101", "sm_110"),
        ("gfx942:sramecc+:xnack-", "gfx942"),
        ("x86_64_v3", "x86-64-v3"),
        ("arm64", "aarch64"),
    ],
)
def test_another_name_gives_the_same_code(name, target):
    compiled = ct.compile(bump, "float32[::1]", name)
    assert (compiled.target, compiled.key) == (target, ct.compile(bump, "float32[::1]", target).key)


def test_another_name_is_simulated_and_takes_its_targets_hints():
    hinted = bump.replace_hints(occupancy=ct.ByTarget(sm_90=3))
    compiled, x = ct.compile(hinted, "float32[::1]", "sm_90a"), np.zeros(32, np.float32)
    assert ".minnctapersm 3" in compiled.asm
    with ct.simulate("9.0"):
        ct.launch(None, (1,), compiled, (x,))
    assert (x == 1).all()


@on("name", ["sm_75", "sm_91", "sm_", "sm_90x", "9", "90", ".0", "gfx1030", "", "a"])
def test_an_unknown_name_gets_the_list(name):
    with pytest.raises(ct.TileError, match=f"unknown target '{re.escape(name)}'.*sm_87.*gfx1151"):
        ct.compile(bump, "float32[::1]", name)


@ct.kernel
def widen(x, out):
    ct.store(out, 0, ct.load(x, 0, 64).astype(out.dtype))


@ct.kernel
def add_to(x, out):
    ct.atomic_add(out, ct.arange(1024, dtype=ct.int32), ct.load(x, 0, 1024))


def operands(left, right, sums, rows):
    return np.zeros((64, 64), left), np.zeros((64, 64), right, "F"), np.zeros((64, 64), sums), rows


@on(
    "target, kernel, args, version",
    [
        ("sm_80", multiply, operands("f2", "f2", "f4", 64), "7.0"),
        ("sm_89", multiply, operands("f2", "f2", "f4", 64), "7.8"),
        ("sm_89", widen, "float8_e5m2[::1], float32[::1]", "8.1"),
        ("sm_89", multiply, operands(float8_e4m3fn, float8_e4m3fn, "f4", 64), "8.4"),
        ("sm_90", multiply, operands("f2", "f2", "f4", 64), "8.0"),
        ("sm_90", multiply, operands(float8_e4m3fn, float8_e4m3fn, "f4", 64), "8.0"),
        ("sm_90", multiply, operands(float8_e4m3fn, float8_e4m3fn, "f4", 16), "8.4"),
        ("sm_90", multiply, operands("u1", "i1", "i4", 64), "8.4"),
        ("sm_90", widen, "float8_e4m3fn[::1], float32[::1]", "8.0"),
        ("sm_90", add_to, "float32[::1]@16, float32[::1]@16", "8.1"),
        ("sm_90", add_to, "float16[::1]@16, float16[::1]@16", "8.1"),
    ],
)
def test_ptx_is_as_old_as_its_instructions_allow(target, kernel, args, version):
    """ptxas, where there is one, refuses a version that is too old."""
    assert f".version {version}\n" in ct.compile(kernel, args, target).asm


def test_a_cubin_of_several_kernels_has_the_version_of_the_newest():
    if ct.compile(bump, "float32[::1]", "sm_89").registers is None:
        pytest.skip("there is no ptxas")
    compilation, out = ct.compilation, np.zeros(64, np.float32)
    convention = compilation.CallingConvention.cutile_python_v1()
    signatures = [
        compilation.KernelSignature.from_kernel_args(widen, (out.astype(dtype), out), convention)
        for dtype in (np.float16, float8_e4m3fn)
    ]
    cubin = io.BytesIO()
    compilation.export_kernel(widen, signatures, cubin, gpu_code="sm_89", output_format="cubin")
    assert cubin.getvalue().startswith(b"\x7fELF")


# What CUDA 11.8's says.
OLD = """#!/bin/sh
[ "$1" = --version ] && exit
echo "$1" >> runs
case $1 in
  -arch=sm_80) printf '\\177ELFold' > "$5"; exit;;
  -arch=sm_89) echo "ptxas fatal   : Unsupported .version 8.1; current version is '7.8'";;
  -arch=sm_86) echo "ptxas fatal   : Out of memory";;
  *) echo "ptxas fatal   : Value '${1#-arch=}' is not defined for option 'gpu-name'";;
esac
exit 255
"""
NEW = """#!/bin/sh
[ "$1" = --version ] || printf '\\177ELFnew' > "$5"
"""
COMPILE = """
    import json
    import tilec as ct

    @ct.kernel
    def fill(x, value: ct.Constant[int]):
        ct.store(x, 0, ct.full(32, value, x.dtype))

    def build(target, value):
        try:
            return ct.compile(fill, f"float32[::1], {value}", target).binary[4:].decode()
        except ct.TileError as error:
            return str(error).splitlines()[-1]

    jobs = [("sm_80", 1), ("sm_89", 1), ("sm_90", 1), ("sm_90", 2), ("sm_86", 1)]
    print(json.dumps([build(*job) for job in jobs]))
"""


@on("cache", ["off", "disk"])
def test_an_old_ptxas_does_what_it_can_and_the_next_one_the_rest(tmp_path, cache):
    for name, text in (("old", OLD), ("new", NEW)):
        (tmp_path / name).mkdir()
        processes.write(tmp_path / name / "ptxas", text).chmod(0o755)
    script = processes.write(tmp_path / "main.py", COMPILE)
    settings = {"PATH": f"{tmp_path}/old:{tmp_path}/new", "TILEC_CACHE": cache, "TILEC_PTXAS": None}
    for _ in range(2):
        (tmp_path / "runs").write_text("")
        (*images, error), warnings = processes.run(script, **settings)
        assert (images, warnings) == (["old", "new", "new", "new"], [])
        assert "Out of memory" in error
        assert (tmp_path / "runs").read_text().count("sm_90a") == 1

    named, _ = processes.run(script, **settings | {"TILEC_PTXAS": tmp_path / "old" / "ptxas"})
    assert "is not defined for option" in named[2]


# Hides this machine's own assemblers.
HIDER = """
    #include <fcntl.h>
    #include <string.h>
    #include <unistd.h>

    int access(const char *path, int mode) {
      int is_hidden = strstr(path, "/bin/ptxas") != 0;
      return is_hidden ? -1 : faccessat(AT_FDCWD, path, mode, 0);
    }
"""


def test_with_only_an_old_ptxas_the_driver_gets_the_ptx(tmp_path):
    processes.write(tmp_path / "ptxas", OLD).chmod(0o755)
    source, hider = processes.write(tmp_path / "hider.c", HIDER), tmp_path / "hider.so"
    subprocess.run(["clang-22", "-shared", "-fPIC", source, "-o", hider], check=True)
    script = processes.write(tmp_path / "main.py", COMPILE)
    settings = {"PATH": tmp_path, "LD_PRELOAD": hider, "TILEC_CACHE": "off", "TILEC_PTXAS": None}
    (old, ada, hopper, *_), warnings = processes.run(script, **settings)
    assert (old, warnings) == ("old", [])
    assert ".target sm_89" in ada
    assert ".target sm_90a" in hopper


@ct.kernel
def square(x, out):
    tile = ct.load(x, (0, 0), (32, 32))
    ct.store(out, (0, 0), ct.mma(tile, tile, ct.zeros((32, 32), ct.int32)))


@pytest.mark.parametrize(("dtype", "instruction"), [("int8", "sdot"), ("uint8", "udot")])
def test_only_the_arm_target_that_has_dot_products_uses_them(dtype, instruction):
    signature = f"{dtype}[:, ::1], int32[:, ::1]"
    assert instruction in ct.compile(square, signature, "aarch64-dotprod").asm
    assert instruction not in ct.compile(square, signature, "aarch64").asm
