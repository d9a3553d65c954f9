"""Programs that import `cuda.tile` run unedited."""

import json
import subprocess
import sys
import zipfile

import pytest

import processes

KERNELS = """
    import cuda.tile as ct
    import numpy as np

    @ct.kernel
    def double(x):
        ct.store(x, 0, ct.load(x, 0, 4) * 2)

    def run(_=None):
        x = np.arange(4, dtype=np.int32)
        ct.launch(0, (1,), double, (x,))
        return x.tolist()
"""
DOUBLED = [0, 2, 4, 6]


@pytest.fixture
def python(tmp_path):
    """Runs the interpreter in a folder that has kernels.py."""
    processes.write(tmp_path / "kernels.py", KERNELS)

    def run(*words, **settings):
        return subprocess.run(
            [sys.executable, *words],
            env=processes.environment(**settings),
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )

    return run


@pytest.fixture
def run(tmp_path, python):
    """Runs a script through `python -m tilec`, and gives the JSON that it printed."""

    def run(text, *options, **settings):
        script = processes.write(tmp_path / "main.py", text)
        result = python(*options, "-m", "tilec", script, **settings)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


def with_path(*folders):
    return ":".join([processes.PACKAGE_PARENT, *map(str, folders)])


def test_each_module_is_loaded_once_under_either_name(run):
    script = """
        import sys
        import cuda.tile.compilation, cuda.tile.tune._autotune, cuda.tile.simulator
        from cuda import tile
        from cuda.tile.tune import exhaustive_search
        import kernels, tilec

        tilec.install()
        assert cuda.tile is tile is tilec and tilec.__spec__.name == "tilec"
        assert exhaustive_search is tilec.tune.exhaustive_search
        for name, module in sys.modules.items():
            assert not name.startswith("cuda.tile") or sys.modules[module.__name__] is module
            assert not name.startswith("cuda.tile") or module.__name__.startswith("tilec")
        print(kernels.run())
    """
    assert run(script) == DOUBLED


def test_private_modules_have_what_packages_import(run):
    script = """
        import cuda.tile as ct
        import numpy as np

        assert ct._numeric_semantics.RoundingMode is ct.RoundingMode
        from cuda.tile import _datatype as datatype
        from cuda.tile._bytecode.version import BytecodeVersion
        from cuda.tile._by_target import ByTarget
        from cuda.tile._cext import default_tile_context
        from cuda.tile._compile import _get_max_supported_bytecode_version
        from cuda.tile._datatype import float32, is_float
        from cuda.tile._exception import TileCompilerTimeoutError, TypeCheckingError
        from cuda.tile._execution import TileDispatcher
        from cuda.tile._ir.typing_support import to_dtype
        from cuda.tile._memory_model import MemoryOrder
        from cuda.tile._stub import Constant, TileOrScalar, store

        @ct.kernel
        def fill(x, N: Constant[int]):
            store(x, 0, ct.full(N, 1 + is_float(x.dtype), ct._datatype.float32).astype(x.dtype))

        assert isinstance(fill, TileDispatcher) and TypeCheckingError is ct.TileTypeError
        assert _get_max_supported_bytecode_version("") >= BytecodeVersion.V_13_3
        assert datatype.is_restricted_float(ct.float8_e5m2) and not datatype.is_signed(ct.uint8)
        assert to_dtype(np.dtype(bool)) is ct.bool_ and to_dtype(np.float32) is float32
        with ct.compiler_timeout(7):
            assert default_tile_context.config.compiler_timeout_sec == 7
        arrays = [np.zeros(2, np.int32), np.zeros(2, np.float32)]
        for x in arrays:
            ct.launch(0, (1,), fill, (x, 2))
        print([x.tolist() for x in arrays])
    """
    assert run(script) == [[1, 1], [2, 2]]


def test_packages_can_ask_what_is_installed(run):
    script = """
        import json, sys
        from importlib import metadata, util

        names = ["cuda.tile", "cuda.tile_experimental", "cuda.tile.tune", "cuda.tile._ir.ops"]
        found = [util.find_spec(name) is not None for name in names]
        import cuda.tile as ct

        versions = [ct.__version__, metadata.version("cuda-tile"), metadata.version("cuda_tile")]
        assert "cuda-tile" in metadata.packages_distributions()["cuda"]
        assert not list(metadata.distributions(path=[sys.path[0]]))
        print(json.dumps([found, versions]))
    """
    assert run(script) == [[True, True, True, False], ["1.9.0"] * 3]


@pytest.mark.parametrize("parent", ["absent", "namespace", "regular"])
def test_other_packages_of_cuda_stay_and_cutile_gives_way(run, tmp_path, parent):
    site = tmp_path / "site"
    if parent != "absent":
        (site / "cuda" / "tile").mkdir(parents=True)
        (site / "cuda" / "tile" / "__init__.py").write_text("raise SystemExit('the real one')")
        (site / "cuda" / "bindings.py").write_text("ANSWER = 42")
        (site / "cuda_tile-1.0.dist-info").mkdir()
        (site / "cuda_tile-1.0.dist-info" / "METADATA").write_text("Name: cuda-tile\nVersion: 1.0")
    if parent == "regular":
        (site / "cuda" / "__init__.py").touch()
    script = """
        import json
        from importlib import metadata, util
        import cuda.tile

        other = util.find_spec("cuda.bindings") and __import__("cuda.bindings").bindings.ANSWER
        print(json.dumps([cuda.tile.__name__, metadata.version("cuda-tile"), other]))
    """
    expected = ["tilec", "1.9.0", None if parent == "absent" else 42]
    assert run(script, "-S", PYTHONPATH=with_path(site)) == expected


def test_installing_after_the_real_package_was_imported_is_refused(python):
    code = "import sys, tilec; sys.modules['cuda.tile'] = sys; tilec.install()"
    assert "cuda.tile has been imported already" in python("-c", code).stderr


def test_child_processes_inherit_it_and_keep_their_own_sitecustomize(run, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "sitecustomize.py").write_text("MINE = 7")
    script = """
        import json, multiprocessing, subprocess, sys
        import kernels

        def work(_):
            return kernels.run()

        if __name__ == "__main__":
            code = "import kernels, sitecustomize; print([kernels.run(), sitecustomize.MINE])"
            results = json.loads(subprocess.check_output([sys.executable, "-c", code]))
            for method in ("spawn", "forkserver", "fork"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    results += pool.map(work, [0])
            print(results)
    """
    assert run(script, PYTHONPATH=with_path(tmp_path / "site")) == [DOUBLED, 7, *[DOUBLED] * 3]


REPORT = """
import sys
main = sys.modules["__main__"]
assert vars(main) is globals()
print(__name__, __package__, __spec__ and __spec__.name, globals().get("__file__"))
print(sys.argv, sys.path[0])
sys.exit(3)
"""


@pytest.mark.parametrize(
    "program",
    [["app/tool.py"], ["-m", "app.tool"], ["-mapp"], ["app"], ["app.zip"], ["-c", REPORT]],
    ids=["script", "module", "package", "folder", "zip", "code"],
)
def test_a_program_is_run_as_python_runs_it(python, tmp_path, program):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "tool.py").write_bytes(("\ufeff" + REPORT).replace("\n", "\r\n").encode())
    (tmp_path / "app" / "__main__.py").write_text(REPORT)
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.writestr("__main__.py", REPORT)
    words = [*program, "--device", "-m", "x"]
    direct, through = python(*words), python("-m", "tilec", *words)
    assert (through.returncode, through.stdout, through.stderr) == (3, direct.stdout, "")


@pytest.mark.parametrize(
    "words, message",
    [
        ([], "there is no program"),
        (["-m"], "there is no program"),
        (["absent.py"], "there is no file 'absent.py'"),
        (["--device=tpu", "kernels.py"], "cpu or a GPU such as sm_90, not 'tpu'"),
        (["--device", "sm_12", "kernels.py"], "sm_12"),
        (["--device=cpu", "--capability=ten", "kernels.py"], "as in '9.0', not 'ten'"),
        (["--capability=9.0", "kernels.py"], "needs a device"),
    ],
)
def test_a_wrong_command_line_is_explained(python, words, message):
    result = python("-m", "tilec", *words)
    assert result.returncode == 2 and message in result.stderr


def test_the_experimental_tuner_searches_once_for_each_key(run):
    script = """
        import json
        import cuda.tile as ct
        import numpy as np
        from cuda.tile_experimental import autotune_launch, clear_autotune_cache

        @ct.kernel
        def bump(x, N: ct.Constant[int]):
            ct.store(x, ct.bid(0), ct.load(x, ct.bid(0), N) + 1)

        def tune(x):
            result = autotune_launch(
                0, lambda n: (ct.cdiv(len(x), n),), bump, lambda n: (x.copy(), n),
                launch_args_fn=lambda n: (x, n), hints_fn=lambda n: {"occupancy": 2},
                search_space=lambda: iter([3, 4, 8]), key="one",
            )
            return [result.cache_hit, [n for n, _ in result.tuning_record], set(x) == {1}]

        results = [tune(np.zeros(16, np.int32)), tune(np.zeros(64, np.int32))]
        clear_autotune_cache(kernel=bump, key="one")
        print(json.dumps([*results, tune(np.zeros(16, np.int32))]))
    """
    assert run(script) == [[hit, [4, 8], True] for hit in (False, True, False)]
