"""`triton.autotune` and `triton.heuristics`, and bundles of such kernels."""

import numpy as np
import pytest
import torch

import processes
import tilec as ct
import tilec.triton as triton
import tilec.triton.language as tl
from installation import CC, build_program, succeed
from tilec.triton.tools.tensor_descriptor import TensorDescriptor

CONFIGS = [triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 64}, num_warps=2)]


def add_into(x, total, n, BLOCK: tl.constexpr):
    tl.static_assert(BLOCK < 1024, "too large")
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(total + i, tl.load(total + i, mask=i < n) + tl.load(x + i, mask=i < n), mask=i < n)


def tune(configs=CONFIGS, **options):
    return triton.autotune(configs, ["n"], **options)(triton.jit(add_into))


def grid(named):
    return (triton.cdiv(named["n"], named["BLOCK"]),)


def launch(kernel, n=100, **kwargs):
    total = torch.ones(n)
    kernel[grid](torch.arange(float(n)), total, n, **kwargs)
    return total - torch.arange(float(n))


def test_only_the_function_inside_is_compiled_or_launched_in_order():
    kernel, total = tune(), torch.ones(16)
    args = (torch.ones(16), total, 16, 16)
    with pytest.raises(TypeError, match=r"@triton\.jit alone.* not 'Autotuner'"):
        ct.compile(kernel, args)
    with pytest.raises(TypeError, match=r"@triton\.jit alone.* not '.*Autotuner'"):
        ct.launch(None, (1,), kernel, args)
    ct.launch(None, (1,), kernel.fn, args)
    assert (total == 2).all()


@pytest.mark.parametrize("target", ["cpu", "sm_80"])
def test_timing_leaves_the_tensors_alone(target):
    kernel = tune()
    with ct.simulate(target):
        assert (launch(kernel) == 1).all()
    assert kernel.best_config in CONFIGS
    assert kernel.configs_timings.keys() == set(CONFIGS)


def test_each_key_and_device_has_a_winner():
    kernel = tune()
    for n in (100, 100, 50):
        launch(kernel, n)
    assert list(kernel.cache) == [(n, "torch.float32", "torch.float32") for n in (100, 50)]
    kernel.cache = dict.fromkeys(kernel.cache, triton.Config({"BLOCK": 2048}))
    with ct.simulate("gfx942"):
        assert (launch(kernel) == 1).all()


def test_numpy_arrays_are_reset_and_restored():
    x, total = np.arange(9, dtype=np.float32), np.ones(9, np.float32)
    tune(reset_to_zero=["total"], restore_value=["x"])[grid](x, total, 9)
    np.testing.assert_array_equal(total, np.arange(9))


def test_reset_to_zero_acts_once_for_a_key():
    kernel = tune(reset_to_zero=["total"])
    assert [launch(kernel, 33)[0].item() for _ in range(2)] == [0, 1]


def test_hooks_surround_each_timed_run():
    calls = []
    kernel = tune(
        pre_hook=lambda named, reset_only=False: calls.append("reset" if reset_only else "pre"),
        post_hook=lambda named, exception: calls.append("post"),
    )
    launch(kernel, 34)
    assert len(calls) > 4
    assert calls == ["pre", "post"] * (len(calls) // 2) + ["reset"]


def test_options_that_change_nothing_are_timed_once():
    kernel = tune(
        [triton.Config({"BLOCK": 16}, warps, stages) for warps in (1, 8) for stages in (2, 3)]
    )
    launch(kernel)
    assert len({tuple(timing) for timing in kernel.configs_timings.values()}) == 1


def test_a_configuration_that_fails_is_passed_over():
    large = [triton.Config({"BLOCK": 1024}), triton.Config({"BLOCK": 2048})]
    kernel = tune([*large, CONFIGS[0]])
    launch(kernel)
    assert kernel.best_config == CONFIGS[0]
    assert kernel.configs_timings[large[0]][0] == float("inf")
    with pytest.raises(triton.CompilationError, match="too large"):
        launch(tune(large))


def test_pruning():
    def keep_fitting(configs, named, **kwargs):
        return [config for config in configs if config.kwargs["BLOCK"] <= named["n"]]

    kernel = tune(prune_configs_by={"early_config_prune": keep_fitting})
    launch(kernel, 20)
    assert kernel.best_config == CONFIGS[0]
    with pytest.raises(triton.TritonError, match="left no configuration"):
        launch(kernel, 2)

    kernel = tune(prune_configs_by={"perf_model": lambda BLOCK, **_: -BLOCK, "top_k": 1})
    launch(kernel)
    assert kernel.best_config == CONFIGS[1]


def test_a_tuned_argument_cannot_be_given():
    with pytest.raises(ValueError, match="BLOCK are tuned"):
        launch(tune(), BLOCK=16)


def test_heuristics_go_above_or_below_the_tuner():
    @triton.heuristics({"n": lambda named: named["out"].numel()})
    @triton.autotune(CONFIGS, ["n"])
    @triton.heuristics({"HALF": lambda named: named["BLOCK"] // 2})
    @triton.jit
    def kernel(out, n, BLOCK: tl.constexpr, HALF: tl.constexpr):
        tl.store(out, n + BLOCK - 2 * HALF)

    out = torch.zeros(5)
    kernel[(1,)](out)
    assert out[0] == 5


def test_a_configurations_hook_shapes_a_descriptor():
    def set_block(named):
        named["out"].block_shape = [named["BLOCK"]]

    @triton.autotune([triton.Config({"BLOCK": n}, pre_hook=set_block) for n in (4, 8)], [])
    @triton.jit
    def fill(out, BLOCK: tl.constexpr):
        out.store([tl.program_id(0) * BLOCK], tl.full([BLOCK], 3, tl.float32))

    out = torch.zeros(16)
    fill[lambda named: (16 // named["BLOCK"],)](TensorDescriptor.from_tensor(out, [1]))
    assert (out == 3).all()


def test_warmup_compiles_each_configuration():
    compiled = tune().warmup(torch.float32, torch.float32, 100, grid=grid)
    assert [each.code.signature[-2:] for each in compiled] == ["16", "64"]


def test_a_second_process_times_nothing(tmp_path):
    script = processes.write(
        tmp_path / "main.py",
        """
        import json
        import tilec as ct, tilec.triton as triton, tilec.triton.language as tl

        runs = []

        @triton.autotune(
            [triton.Config({"N": 4}), triton.Config({"N": 8})],
            [],
            post_hook=lambda *args, **kwargs: runs.append(1),
        )
        @triton.jit
        def fill(out, N: tl.constexpr):
            tl.store(out + tl.arange(0, N), 1)

        fill[(1,)](bytearray(8))
        print(json.dumps([str(fill.best_config), bool(runs), ct.cache.stats()["compiles"]]))
        """,
    )
    first, second = (processes.run(script, TILEC_CACHE_DIR=tmp_path / "c")[0] for _ in range(2))
    assert (first[1:], second) == ([True, 2], [first[0], False, 0])


def test_a_bundle_has_the_winner_and_each_specialisation(tmp_path):
    kernel = tune()
    with ct.bundle.record() as recording:
        launch(kernel, 1)
        launch(kernel, 100)
    recording.write(tmp_path / "k.tilepack", targets=["cpu", "gfx942"])

    bundled = ct.bundle.load(tmp_path / "k.tilepack")["add_into"]
    assert {each.config["BLOCK"] for each in bundled.variants} <= {16, 64}
    for n in (1, 64, 77):
        x, total = torch.arange(float(n)), torch.ones(n)
        with ct.simulate("gfx942"):
            ct.launch(
                None, lambda config, n=n: (triton.cdiv(n, config["BLOCK"]),), bundled, (x, total, n)
            )
        assert torch.equal(total, x + 1)


USER = r"""
#include "app.h"
#include <stdio.h>

int main(void) {
  static float x[48] __attribute__((aligned(16))) = {3, 4}, total[48] __attribute__((aligned(16)));
  tilec_bundle *bundle;
  tilec_device *cpu;
  tilec_grid grid = {1, {3}};
  int64_t block;
  if (tilec_open("app.tilepack", &bundle) || tilec_get_device("cpu", &cpu) ||
      app_add_into_choose(bundle, cpu, x, 48, total, 48, 37, &block) ||
      app_add_into(bundle, cpu, NULL, grid, x, 48, total, 48, 37, block) ||
      app_add_into(bundle, cpu, NULL, grid, x, 48, total, 48, 1, block))
    return puts(tilec_last_error());
  printf("%g %g %d\n", total[0], total[1], (int)block);
  return !app_add_into(bundle, cpu, NULL, grid, x, 48, x + 4, 44, 37, block);
}
"""


def test_c_launches_with_pointers(prefix, tmp_path):
    kernel = tune([triton.Config({"BLOCK": 16})])
    with ct.bundle.record() as recording:
        launch(kernel, 1)
        launch(kernel, 100)
    recording.write(tmp_path / "app.tilepack", header=tmp_path / "app.h")
    (tmp_path / "user.c").write_text(USER)
    program = build_program(prefix, tmp_path / "user.c", "-std=c99", compiler=CC)
    assert succeed(program, cwd=tmp_path) == "6 4 16\n"
