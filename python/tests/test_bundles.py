"""Recording launches into a bundle, and launching from one."""

import dataclasses
import enum
import threading
from pathlib import Path

import numpy as np
import pytest

import processes
import tilec as ct
from installation import CC, CXX, build_program, succeed
from kernels import add
from pipelines import integers, nans, product

OFFSET = 1
CPU_TARGETS = ct._native.get_bundle_targets(["cpu"])


@ct.kernel
def shift(out):
    ct.store(out, (0,), ct.full((4,), OFFSET, out.dtype))


@ct.kernel
def mark(out, SHAPE: ct.Constant, VALUE: ct.Constant[int]):
    ct.store(out, (ct.bid(0),), ct.full(SHAPE, VALUE, ct.int32))


class Sign(enum.Enum):
    PLUS = 1
    MINUS = -1


@dataclasses.dataclass(frozen=True)
class Term:
    values: np.ndarray
    weight: float


@ct.kernel
def combine(term, items, pair, bias, SIGN: ct.Constant):
    total = term.weight * ct.load(term.values, (0,), (4,))
    for i in range(len(items)):
        total += ct.load(items[i], (0,), (4,))
    if bias is not None:
        total += bias
    ct.store(pair[0], (pair[1],), total if SIGN == Sign.PLUS else -total)


def save_and_load(recording, folder, **options):
    recording.write(folder / "a bundle é.tilepack", **options)
    return ct.bundle.load(folder / "a bundle é.tilepack")


def launch_add(kernel, length=16, dtype=np.float32, launch=None):
    x, out = np.arange(length, dtype=dtype), np.zeros(length, dtype)
    args = (x, np.ones_like(x), out, 16)
    launch((2,), kernel, args) if launch else ct.launch(None, (2,), kernel, args)
    np.testing.assert_array_equal(out, x + 1)


def test_a_recorded_run_is_replayed_with_no_compile(device, tmp_path):
    def run(kernels):
        launch_add(kernels["add"], 32, np.float16, device.launch)
        launch_add(kernels["add"], 19, np.int32, device.launch)
        results = []
        for bias, sign in (None, Sign.PLUS), (0.5, Sign.MINUS):
            x, y, z, out = (np.full(8, value, np.float32) for value in (1, 10, 100, 0))
            device.launch((1,), kernels["combine"], (Term(x, 2.0), [y, z], (out, 1), bias, sign))
            results.append(out[3:5].tolist())
        assert results == [[0, 112], [0, -112.5]]

    with ct.bundle.record() as recording:
        run({"add": add, "combine": combine})
    bundle = save_and_load(recording, tmp_path)
    assert list(bundle) == ["add", "combine"]
    before = ct.cache.stats()
    run(bundle)
    assert ct.cache.stats() == before


def test_a_recording_has_the_launches_of_its_span_in_any_thread(tmp_path):
    launch_add(add)
    with ct.bundle.record() as outer:
        launch_add(add)
        with ct.bundle.record() as inner:
            compiled = ct.compile(shift, "int32[:]")
            args = None, (1,), compiled, (np.zeros(4, np.int32),)
            thread = threading.Thread(target=ct.launch, args=args)
            thread.start()
            thread.join()
        ct.compile(mark, "int32[:], (4,), 1")
    launch_add(add, dtype=np.float64)
    assert list(save_and_load(inner, tmp_path)) == ["shift"]
    bundle = save_and_load(outer, tmp_path)
    assert list(bundle) == ["add", "shift"]
    assert bundle["shift"].variants == [("out=int32[:]", target, {}) for target in CPU_TARGETS]
    assert len(bundle["add"].variants) == len(CPU_TARGETS)


def test_a_run_on_one_device_is_written_for_others(tmp_path, monkeypatch):
    with ct.bundle.record() as recording:
        ct.launch(None, (1,), shift, (np.zeros(4, np.int32),))
    # The bundle has what ran, and not what the global holds by now.
    monkeypatch.setitem(globals(), "OFFSET", 2)
    kernel = save_and_load(recording, tmp_path, targets=["sm_80", "gfx942"])["shift"]
    for target in ("sm_89", "gfx942"):
        out = np.zeros(4, np.int32)
        with ct.simulate(target):
            ct.launch(None, (1,), kernel, (out,))
        assert out.tolist() == [1] * 4
    with pytest.raises(ct.TileUnsupportedFeatureError, match="'shift' for gfx942, sm_80, but"):
        ct.launch(None, (1,), kernel, (out,))


def tune_mark():
    """A recording in which lengths under 100 are won by the first, and the rest by the last."""
    configs = [
        {"SHAPE": (4,), "VALUE": 1},
        {"SHAPE": (8,), "VALUE": 2},
        {"SHAPE": (32,), "VALUE": 3, "occupancy": 2},
    ]
    tuned = ct.autotune(configs)(mark)
    with ct.bundle.record() as recording:
        for length, winner in (16, configs[0]), (4096, configs[2]):
            # A grid of -1 blocks is refused.
            def grid(config, winner=winner):
                return (1 if config == winner else -1,)

            ct.launch(None, grid, tuned, (np.zeros(length, np.int32),))
    return recording, configs


def test_a_recording_leaves_out_the_candidates_that_were_only_timed(tmp_path):
    tuned = ct.autotune([{"VALUE": value} for value in range(3)])(mark)
    out = np.zeros(8, np.int32)
    with ct.bundle.record() as recording:
        ct.launch(None, (1,), tuned, (out, (8,)))
        ct.tune.exhaustive_search([7, 8], None, lambda _: (1,), mark, lambda n: (out, (8,), n))
    (result,) = tuned.results.values()
    assert len(result.successes) == 3
    variants = save_and_load(recording, tmp_path)["mark"].variants
    assert [variant.config for variant in variants] == [result.best.config] * len(CPU_TARGETS)


def test_a_bundle_has_the_winners_and_picks_by_shape(tmp_path):
    recording, configs = tune_mark()
    kernel = save_and_load(recording, tmp_path, targets=["cpu", "sm_80"])["mark"]
    assert [v.config for v in kernel.variants if v.target == "sm_80"] == [configs[0], configs[2]]
    for length, value in (16, 1), (64, 1), (1024, 3), (100_000, 3):
        out = np.zeros(length, np.int32)
        ct.launch(None, lambda config, n=length: (n // config["SHAPE"][0],), kernel, (out,))
        assert (out == value).all()


def test_the_file_is_reproducible_and_is_touched_only_by_a_change(tmp_path):
    script = processes.write(
        tmp_path / "main.py",
        """
        import numpy as np, tilec as ct

        @ct.kernel
        def fill(out, VALUE: ct.Constant):
            ct.store(out, (0,), ct.full((4,), VALUE, out.dtype))

        with ct.bundle.record() as recording:
            for length in range(4, 100):
                ct.launch(None, (1,), fill, (np.zeros(length, np.int32), length % 3))
        recording.write("app.tilepack", targets=["cpu", "gfx942"], header="app.h")
        print(0)
        """,
    )
    times = []
    for seed, cache in enumerate(["disk", "off"]):
        processes.run(script, PYTHONHASHSEED=seed, TILEC_CACHE=cache)
        times.append({path: path.stat().st_mtime_ns for path in tmp_path.glob("app.*")})
    assert len(times[0]) == 2
    assert times[0] == times[1]


def test_a_name_must_mean_one_computation(tmp_path, monkeypatch):
    def make_kernel():
        @ct.kernel
        def twin(out):
            pass

        return twin

    out = np.zeros(4, np.int32)
    for rename in (False, True):
        first, second = make_kernel(), make_kernel()
        second.__name__ = "other" if rename else "twin"
        with ct.bundle.record() as recording:
            ct.launch(None, (1,), first, (out,))
            ct.launch(None, (1,), second, (out,))
        if not rename:
            with pytest.raises(ct.TileArgumentError, match="two kernels are called 'twin'"):
                recording.write(tmp_path / "a.tilepack")
    assert list(save_and_load(recording, tmp_path)) == ["other", "twin"]

    with ct.bundle.record() as recording:
        for value in (5, 6):
            monkeypatch.setitem(globals(), "OFFSET", value)
            ct.launch(None, (1,), shift, (out,))
    with pytest.raises(ct.TileArgumentError, match="two values of a global"):
        recording.write(tmp_path / "a.tilepack")
    assert not (tmp_path / "a.tilepack").exists()


def test_mistakes_are_named(tmp_path):
    path, recording = tmp_path / "a.tilepack", ct.bundle.Recording()
    with pytest.raises(ValueError, match="no kernel has been launched"):
        recording.write(path)
    recording.add(shift, "int32[::1]")
    with pytest.raises(ValueError, match="targets is a list"):
        recording.write(path, targets="sm_80")
    with pytest.raises(ct.TileArgumentError, match="unknown target 'z80'"):
        recording.write(path, targets=["z80"])
    with pytest.raises(ValueError, match="the header would replace the bundle"):
        recording.write(path, header=path)
    with pytest.raises(ct.TileError, match="No such file"):
        ct.bundle.load(path)

    recording.write(path)
    whole = path.read_bytes()
    with pytest.raises(ct.TileError, match="is cut short"):
        ct.bundle.load(whole[:-1])
    with pytest.raises(ct.TileError, match="is damaged"):
        ct.bundle.load(whole.replace(b"ELF", b"elf")).verify()
    bundle = ct.bundle.load(bytearray(whole))
    assert "add" not in bundle
    out = np.zeros(8, np.int32)
    with pytest.raises(ct.TileArgumentError, match="its stride on axis 0 is 2, not 1"):
        ct.launch(None, (1,), bundle["shift"], (out[::2],))
    with pytest.raises(TypeError, match="takes 1 argument, not 0"):
        ct.launch(None, (1,), bundle["shift"], ())
    out.flags.writeable = False
    with pytest.raises(ct.TileArgumentError, match="read-only"):
        ct.launch(None, (1,), bundle["shift"], (out,))


@ct.kernel
def awkward(int, bundle, größe, grüße, NULL: ct.Constant, *, half):
    ct.store(int, (), (bundle + größe[0] + größe[1] + grüße + half + NULL).astype(ct.float64))


@ct.kernel
def idle():
    pass


USER = r"""
#define VALUE not a name
#include "1 app.h"
#include "1 app.h"
#include <stdio.h>

int main(void) {
  tilec_bundle *bundle;
  tilec_device *cpu;
  tilec_grid one = {1, {1}};
  double sum = 0;
  tilec_float64_0d scalar = {&sum, {0}, NULL};
  static int32_t marks[4096] __attribute__((aligned(16)));
  tilec_int32_1d out = {marks, {4096}, NULL};
  int64_t side, value, occupancy = 1;
  if (tilec_open("1 app.tilepack", &bundle) || tilec_get_device("cpu", &cpu) ||
      n1_app_idle(bundle, cpu, NULL, one) ||
      n1_app_a_____b_____(bundle, cpu, NULL, one, scalar, 1, 2, 4, true, 16, 0x5000) ||
      n1_app_mark_choose(bundle, cpu, out, &side, &value) ||
      n1_app_mark_hint(bundle, cpu, TILEC_OCCUPANCY, &occupancy, out, side, value) ||
      n1_app_mark(bundle, cpu, NULL, one, out, side, value))
    return puts(tilec_last_error());
  printf("%g %d %d %d\n", sum, marks[31], marks[32], (int)occupancy);
  return 0;
}
"""


def test_the_header_is_c_and_cxx_whatever_the_names(prefix, tmp_path, monkeypatch):
    recording, _ = tune_mark()
    monkeypatch.setattr(awkward, "__name__", 'a"*/\n\\b??/é')
    recording.add(awkward, "float64[], int8, (int64, int16), bool, 16, float16")
    recording.add(idle, "")
    recording.write(tmp_path / "1 app.tilepack", header=tmp_path / "1 app.h")
    for name, compiler, standard in ("user.c", CC, "c99"), ("user.cpp", CXX, "c++11"):
        (tmp_path / name).write_text(USER)
        program = build_program(prefix, tmp_path / name, f"-std={standard}", compiler=compiler)
        assert succeed(program, cwd=tmp_path) == "56 3 0 2\n"


@pytest.mark.skipif("x86-64-v3" not in CPU_TARGETS, reason="is about x86's levels")
def test_a_processor_gets_only_code_that_it_can_run(tmp_path):
    recording = ct.bundle.Recording()
    recording.add(idle, "")
    recording.write(tmp_path / "all.tilepack")
    recording.write(tmp_path / "v4.tilepack", targets=["x86-64-v4"])
    script = processes.write(
        tmp_path / "main.py",
        """
        import json, tilec as ct

        ct.launch(None, (1,), ct.bundle.load("all.tilepack")["idle"], ())
        try:
            ct.launch(None, (1,), ct.bundle.load("v4.tilepack")["idle"], ())
        except ct.TileUnsupportedFeatureError as error:
            print(json.dumps(error.message))
        """,
    )
    message, _ = processes.run(script, GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX512F")
    assert message.endswith("for x86-64-v4, but the device runs x86-64-v3")


def test_artifacts_of_the_second_format_still_run():
    """They have a cluster, an early start, and a tensor map with an array's own strides."""
    kernels = ct.bundle.load(Path(__file__).with_name("artifact-2.tilepack"))
    a, b, x = integers(300, 456), integers(456, 264), integers(2, 300, 3, 64)
    whole, corner, part = nans(300, 264), nans(128, 128), nans(64, 64)
    with ct.simulate("sm_90"):
        ct.launch(None, (2, 3), kernels["matmul"], (a, b, whole, 256, 128, 64))
        ct.launch(None, (1,), kernels["dependent"], (a, b, corner, 64))
        ct.launch(None, (1,), kernels["from_slice"], (x, b[:64, :64], part, 1, 37, 101, 2, 0))
    np.testing.assert_array_equal(whole, product(a, b))
    np.testing.assert_array_equal(corner, whole[:128, :128])
    np.testing.assert_array_equal(part, product(x[1, 37:101, 2], b[:64, :64]))
