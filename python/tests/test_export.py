"""`ct.compilation` and `ct.compiler_timeout`."""

import dataclasses
import functools
import io
import math

import numpy as np
import pytest

import launches
import tilec as ct
from tilec import compilation as cc

V2 = cc.CallingConvention.cutile_python_v2()
ARRAY = cc.ArrayConstraint(
    ct.float16,
    2,
    index_dtype=ct.int64,
    stride_lower_bound_incl=(0, None),
    alias_groups=["it's"],
    may_alias_internally=True,
    stride_constant=(None, 1),
    shape_constant=(48, None),
    stride_divisible_by=(8, 1),
    shape_divisible_by=16,
    base_addr_divisible_by=32,
)


@ct.kernel
def fill(x, value, SIZE: ct.Constant[int]):
    ct.store(x, ct.bid(0), ct.full(SIZE, value, x.dtype))


def signature_of_fill(**keywords):
    return cc.KernelSignature.from_kernel_args(
        fill, (np.zeros(64, np.float32), 1.0, 64), V2, **keywords
    )


@pytest.mark.parametrize(
    "parameter",
    [
        ARRAY,
        cc.ListConstraint(ARRAY, alias_groups=["x"], elements_may_alias=True),
        (cc.ScalarConstraint(ct.bool_), (), (1, 1.0, True, None, -0.0, 2**64 - 1)),
        ("a\\'\n_é", ct.bool_, ct.PaddingMode.NAN, -math.nan, -math.inf, 1e-300),
    ],
    ids=["array", "list", "numbers", "others"],
)
def test_a_mangled_name_gives_back_its_signature(parameter):
    signature = cc.KernelSignature([parameter, 4], V2).with_mangled_symbol("my_kernel")
    assert signature.symbol.isidentifier()
    assert cc.demangle_kernel_name(signature.symbol) == ("my_kernel", signature)


def test_the_signature_of_arguments_is_the_launchs():
    signature = signature_of_fill()
    array, scalar, constant = signature.parameters
    assert (array.dtype, array.stride_constant, array.shape_divisible_by) == (
        ct.float32,
        (1,),
        (4,),
    )
    assert (scalar, constant) == (cc.ScalarConstraint(ct.float32), cc.ConstantConstraint(64))
    assert (
        ct.compile(fill, str(signature)).key
        == ct.compile(fill, (np.zeros(64, np.float32), 1.0, 64)).key
    )


@pytest.mark.parametrize("symbol", [None, "my_fill"])
def test_an_exported_cubin_has_the_signatures_symbol(symbol, tmp_path):
    signature, file = signature_of_fill(symbol=symbol), io.BytesIO()
    for output in (file, tmp_path / "fill.cubin"):
        cc.export_kernel(fill, [signature], output, gpu_code="sm_90", output_format="cubin")
    assert file.getvalue() == (tmp_path / "fill.cubin").read_bytes()
    assert file.getvalue().startswith(b"\x7fELF")
    assert f"\0{signature.symbol}\0".encode() in file.getvalue()


def test_an_exported_kernel_takes_no_tensor_maps():
    x = np.zeros((64, 64), np.float16)
    _, matmul, args = launches.matmul(x, x, x.copy(), 64, 64, 64)
    signature = cc.KernelSignature.from_kernel_args(
        matmul, args, cc.CallingConvention.cutile_python_v1(), symbol="tilec_matmul"
    )
    file = io.BytesIO()
    cc.export_kernel(matmul, [signature], file, gpu_code="sm_90", output_format="cubin")
    exported = matmul._compile(str(signature), "sm_90", signature.symbol, line_info=True)
    assert exported.binary == file.getvalue()
    assert "cp.async.bulk" in ct.compile(matmul, args, "sm_90").asm
    assert "cp.async.bulk" not in exported.asm


@ct.kernel
def announce(x, N: ct.Constant[int]):
    ct.print(ct.sum(ct.load(x, 0, N)), N)


@pytest.mark.parametrize("line_info", ["0", "1"])
def test_one_cubin_holds_a_kernel_for_each_signature(line_info, monkeypatch):
    monkeypatch.setenv("TILEC_LINE_INFO", line_info)
    signatures = [
        cc.KernelSignature.from_kernel_args(announce, (np.zeros(n), n), V2, symbol=f"of_{n}")
        for n in (256, 512, 1024)
    ]
    file = io.BytesIO()
    cc.export_kernel(announce, signatures, file, gpu_code="sm_90", output_format="cubin")
    assert all(f"\0.text.{each.symbol}\0".encode() in file.getvalue() for each in signatures)


@pytest.mark.parametrize(
    ("count", "output_format", "error", "words"),
    [
        (2, "cubin", ValueError, "same symbol"),
        (1, "tileir_bytecode", ct.TileUnsupportedFeatureError, "not supported"),
    ],
)
def test_what_cannot_be_exported_is_refused(count, output_format, error, words):
    signatures = [signature_of_fill()] * count
    with pytest.raises(error, match=words):
        cc.export_kernel(
            fill, signatures, io.BytesIO(), gpu_code="sm_90", output_format=output_format
        )


def test_the_compiler_timeout_ends_with_its_block():
    args = (np.zeros(8, np.int16), 1, 2048)
    with pytest.raises(ct.TileCompilerTimeoutError), ct.compiler_timeout(1e-9):
        ct.compile(fill, args, "sm_80")
    assert ct.compile(fill, args, "sm_80").registers > 0


@dataclasses.dataclass(frozen=True)
class Options:
    mode: object
    text: str


def test_a_dataclass_constraint_can_name_its_fields():
    named = cc.DataclassConstraint.create(Options, text="a", mode=1)
    assert named == cc.DataclassConstraint(Options, [1, "a"])
    with pytest.raises(TypeError, match="Options has the fields"):
        cc.DataclassConstraint.create(Options, text="a")


def test_demangling_takes_only_the_classes_that_are_allowed():
    options = cc.DataclassConstraint(Options, [ct.PaddingMode.ZERO, "enum('no.Such'"])
    convention = cc.CallingConvention.cutile_python_v3()
    signature = cc.KernelSignature([options], convention).with_mangled_symbol("k")
    demangle = functools.partial(cc.demangle_kernel_name, signature.symbol)
    provide = {(__name__, "Options"): Options}

    assert demangle(allowed_enums=iter([ct.PaddingMode])) == demangle() == ("k", signature)
    assert demangle(allowed_dataclasses=lambda *path: provide[path]) == ("k", signature)
    with pytest.raises(ValueError, match="Options', which is not among allowed_dataclasses"):
        demangle(allowed_dataclasses=())


@pytest.mark.parametrize("count", [1, 2])
def test_a_cubin_has_source_lines_unless_they_are_declined(count):
    def export(**keywords):
        file = io.BytesIO()
        signatures = [signature_of_fill(symbol=f"fill{i}") for i in range(count)]
        cc.export_kernel(
            fill, signatures, file, gpu_code="sm_80", output_format="cubin", **keywords
        )
        return file.getvalue()

    if ct.compile(fill, str(signature_of_fill()), "sm_80").registers is None:
        pytest.skip("there is no ptxas")
    assert b"test_export.py" in export() and b"test_export.py" not in export(debug_info="none")
    with pytest.raises(ValueError, match="debug_info must be"):
        export(debug_info="all")
