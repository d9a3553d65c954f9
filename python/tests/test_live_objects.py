"""What a kernel reads from the running program, and what happens when that changes."""

import enum
import gc
import importlib.util
import linecache
import math
import types
import weakref

import numpy as np
import pytest

import tilec as ct

SCALE = 1.0
config = types.ModuleType("config")


def result(kernel, *args):
    out = np.zeros(1, np.float32)
    ct.launch(None, (1,), kernel, (out, *args))
    return out[0]


def put(out, value):
    ct.store(out, (0,), ct.full((1,), value, ct.float32))


def lookups():
    stats = ct.cache.stats()
    return stats["compiles"] + stats["hits"]


def test_a_rebound_global_takes_effect(monkeypatch):
    @ct.kernel
    def kernel(out):
        put(out, SCALE)

    for value in (*range(12), 2.5, np.float32(3.5), 0):
        monkeypatch.setitem(globals(), "SCALE", value)
        assert result(kernel) == value


def test_a_value_that_comes_back_needs_no_frontend():
    value = 1

    @ct.kernel
    def kernel(out):
        put(out, value)

    before = lookups()
    for value in (1, 2, 1, 2):
        assert result(kernel) == value
    assert lookups() == before + 2


def test_a_rebound_attribute_takes_effect():
    @ct.kernel
    def kernel(out):
        put(out, config.inner.sizes[1])

    config.inner = types.SimpleNamespace(sizes=(1, 2))
    assert result(kernel) == 2
    config.inner.sizes = (1, 3)
    assert result(kernel) == 3
    config.inner = types.SimpleNamespace(sizes=(1, 4))
    assert result(kernel) == 4
    del config.inner
    with pytest.raises(ct.TileError, match="inner"):
        result(kernel)


def test_a_property_counts_as_changed_only_if_its_value_has():
    class Settings:
        size = 4
        scale = property(lambda self: 1 / self.size)

    settings = Settings()

    @ct.kernel
    def kernel(out):
        put(out, settings.scale)

    before = lookups()
    assert result(kernel) == result(kernel) == 0.25
    assert lookups() == before + 1
    settings.size = 2
    assert result(kernel) == 0.5


def test_a_changed_helper_takes_effect():
    def first(a=1, *, b=10):
        return a + b

    def second(a=1, *, b=10):
        return a - b

    helper = first

    @ct.kernel
    def kernel(out):
        put(out, helper())

    assert result(kernel) == 11
    first.__defaults__ = (2,)
    assert result(kernel) == 12
    first.__kwdefaults__["b"] = 20
    assert result(kernel) == 22
    first.__code__ = second.__code__
    assert result(kernel) == -18
    helper = second
    assert result(kernel) == -9


def test_lambdas_on_one_line_are_told_apart():
    k = 5
    lambdas = [lambda: 1, lambda: 1.0 + k > 2, lambda n=3: n * k, lambda: ct.cdiv(k, 2)]
    assert [result(calling(function)) for function in lambdas] == [1, 1, 15, 3]


def test_a_global_that_comes_to_hide_a_builtin_takes_effect(monkeypatch):
    @ct.kernel
    def kernel(out):
        put(out, min(1, 2))

    assert result(kernel) == 1
    monkeypatch.setitem(globals(), "min", max)
    assert result(kernel) == 2


def test_imported_names_keep_their_meaning():
    from tilec import PaddingMode, full, load

    class Kind(enum.Enum):
        A, B = 1, 2

    kind, mode, log2, dtype = Kind.B, PaddingMode.ZERO, math.log2, np.float32

    @ct.kernel
    def kernel(out):
        zero = load(out, (5,), (1,), padding_mode=mode)
        ct.store(out, (0,), zero + full((1,), log2(8) if kind == Kind.B else 0, dtype))

    assert result(kernel) == 3


@pytest.mark.parametrize(
    ("raised", "seen"), [(KeyError, ct.TileError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_an_exception_in_a_property_comes_out(raised, seen):
    class Settings:
        @property
        def scale(self):
            raise raised("from the property")

    settings = Settings()

    @ct.kernel
    def kernel(out):
        put(out, settings.scale)

    with pytest.raises(seen, match="from the property"):
        result(kernel)


def test_a_kernel_that_its_own_inputs_refer_to_is_collected():
    def make():
        holder = types.SimpleNamespace(value=1)

        @ct.kernel
        def kernel(out):
            put(out, holder.value)

        holder.kernel, holder.compiled = kernel, ct.compile(kernel, "float32[:]")
        assert result(kernel) == 1
        return weakref.ref(kernel)

    reference = make()
    gc.collect()
    assert reference() is None


KERNEL = """import tilec as ct

@ct.kernel
def kernel(out):
    # Déjà vu.
    ct.store(out, (0,), ct.full((1,), 1, ct.float32))
"""

HELPER = "def value():\n    return 1\n"


def load(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("m", path))
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def calling(helper):
    @ct.kernel
    def kernel(out):
        put(out, helper())

    return kernel


def test_a_kernel_is_what_was_imported_after_its_file_changes(tmp_path):
    path = tmp_path / "m.py"
    old = load(path, KERNEL)
    new = load(path, KERNEL.replace(" 1,", " 2,"))
    path.unlink()
    assert (result(old.kernel), result(new.kernel)) == (1, 2)


def test_a_helper_that_was_edited_before_it_was_read_is_an_error(tmp_path):
    module = load(tmp_path / "m.py", HELPER)
    (tmp_path / "m.py").write_text(HELPER.replace("1", "2"))
    with pytest.raises(ct.TileError, match="edited since 'value' was imported"):
        result(calling(module.value))


def test_a_helper_that_only_moved_is_found(tmp_path):
    module = load(tmp_path / "m.py", HELPER)
    (tmp_path / "m.py").write_text("def other():\n    return 2\n" + HELPER)
    assert result(calling(module.value)) == 1


@pytest.mark.parametrize(
    "data",
    [
        KERNEL.replace("\n", "\r\n").encode(),
        KERNEL.replace("\n", "\r").encode(),
        KERNEL.replace("    ", "\t").encode("utf-8-sig"),
        ("# coding: latin-1\n" + KERNEL).encode("latin-1"),
        ("# \f \u2028\n" + KERNEL).encode(),
    ],
    ids=["crlf", "cr", "bom-and-tabs", "latin-1", "not-line-ends"],
)
def test_the_form_of_a_file_does_not_matter(tmp_path, data):
    plain, other = load(tmp_path / "a.py", KERNEL), load(tmp_path / "é b.py", data)
    assert ct.compile(other.kernel, "float32[:]").key == ct.compile(plain.kernel, "float32[:]").key


def test_a_notebook_cell_has_source_and_a_bare_string_has_none(monkeypatch):
    scope = {}
    exec(compile(KERNEL, "<cell 1>", "exec"), scope)
    with pytest.raises(ct.TileError, match="define it in a file, a notebook or"):
        result(scope["kernel"])
    entry = (len(KERNEL), None, KERNEL.splitlines(keepends=True), "<cell 1>")
    monkeypatch.setitem(linecache.cache, "<cell 1>", entry)
    assert result(scope["kernel"]) == 1


@pytest.mark.parametrize(
    "annotation",
    ["ct.Constant", "Int", "'Int'", "Annotated[int, ct.ConstantAnnotation()]", "Annotated[Int, 1]"],
)
@pytest.mark.parametrize("first_line", ["", "from __future__ import annotations"])
def test_each_spelling_of_constant_is_understood(tmp_path, first_line, annotation):
    text = KERNEL.replace("(out)", f"(out: 'any array', n: {annotation})").replace(
        "\n@ct.kernel", "from typing import Annotated\nInt = ct.Constant[int]\n@ct.kernel"
    )
    module = load(tmp_path / "m.py", f"{first_line}\n{text}")
    assert ct.compile(module.kernel, (np.zeros(1, np.float32), 4)).signature.endswith(", 4")
