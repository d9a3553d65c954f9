"""The cache as programs meet it: across processes, and with roots that cannot be used."""

import os
import stat

import pytest

import processes

MAIN = """
    import array, json, os
    import tilec as ct
    import helper

    @ct.kernel
    def kernel(out):
        ct.store(out, (0,), ct.full((1,), helper.value(), ct.int32))

    exec(os.environ.get("SETUP", ""))
    compiled = ct.compile(kernel, "int32[:]")
    out = array.array("i", [0])
    ct.launch(None, (1,), compiled, (out,))
    print(json.dumps({"value": out[0], "cache": compiled.cache, **ct.cache.stats()}))
"""

HELPER = "def value():\n    return 7\n"


@pytest.fixture
def script(tmp_path):
    processes.write(tmp_path / "helper.py", HELPER)
    return processes.write(tmp_path / "main.py", MAIN)


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


@pytest.fixture
def run(script, root, tmp_path):
    """Returns where the kernel came from, having checked its result and the warnings."""

    def run(value=7, warnings=0, **settings):
        defaults = {"TILEC_CACHE_DIR": root, "TILEC_TMP_DIR": tmp_path, "XDG_CACHE_HOME": None}
        report, errors = processes.run(script, **{**defaults, **settings})
        assert report["value"] == value
        assert len(errors) == warnings, errors
        assert report["compiles"] == (report["cache"] in ("miss", "off")) == 1 - report["hits"]
        return report["cache"]

    return run


def test_a_second_process_compiles_nothing(run, root):
    assert [run(), run()] == ["miss", "disk"]
    assert stat.S_IMODE(root.stat().st_mode) == 0o700


def test_comments_and_shifted_lines_still_hit(run, script):
    run()
    script.write_text("# A comment.\n\n" + script.read_text())
    assert run() == "disk"


def test_a_changed_helper_misses_even_with_the_same_size_and_time(run, tmp_path):
    run()
    helper = tmp_path / "helper.py"
    before = helper.stat()
    helper.write_text(HELPER.replace("7", "8"))
    os.utime(helper, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert run(value=8) == "miss"


def test_a_damaged_entry_is_repaired(run, root):
    run()
    for path in root.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-1])
    assert [run(), run()] == ["miss", "disk"]


@pytest.mark.parametrize(("mode", "status"), [("off", "off"), ("memory", "miss")])
def test_other_modes_leave_the_disk_alone(run, root, mode, status):
    assert run(TILEC_CACHE=mode) == status
    assert run(SETUP=f"ct.cache.configure(mode={mode!r})") == status
    assert not root.exists()


def test_code_overrides_the_environment(run, root, tmp_path):
    run(SETUP="ct.cache.configure(directory='other')")
    assert not root.exists()
    assert run(TILEC_CACHE_DIR=tmp_path / "other") == "disk"


def test_a_setting_that_is_not_understood_costs_one_warning(run):
    assert run(TILEC_CACHE="sometimes", warnings=1) == "miss"
    assert run(TILEC_SIMULATE="sm_1", warnings=1) == "disk"


def test_the_default_root_is_in_the_home_folder(run, tmp_path):
    run(TILEC_CACHE_DIR="", HOME=tmp_path)
    assert run(TILEC_CACHE_DIR=tmp_path / ".cache" / "tilec") == "disk"


def test_an_unusable_root_costs_one_warning(run, script):
    assert run(TILEC_CACHE_DIR=script / "below a file", warnings=1) == "miss"


def test_an_unusable_home_falls_back_to_a_private_folder(script, tmp_path):
    settings = {"TILEC_CACHE_DIR": None, "XDG_CACHE_HOME": None, "TILEC_TMP_DIR": tmp_path}
    for home, status in [(script, "miss"), (script, "disk"), (None, "disk")]:
        report, errors = processes.run(script, HOME=home, **settings)
        assert (report["value"], report["cache"]) == (7, status)
        assert len(errors) <= 1
    assert stat.S_IMODE((tmp_path / f"tilec-{os.getuid()}").stat().st_mode) == 0o700


def test_no_writable_folder_at_all_costs_one_warning(run, script):
    assert run(TILEC_CACHE_DIR=None, HOME=script, TILEC_TMP_DIR=script, warnings=1) == "miss"


def test_processes_that_race_all_get_the_kernel(run, script, root):
    for process in [processes.start(script, TILEC_CACHE_DIR=root) for _ in range(4)]:
        report, errors = processes.finish(process)
        assert (report["value"], errors) == (7, [])
    assert run() == "disk"
