"""The cache as programs meet it: what hits, what misses, and how a miss is explained."""

import json
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

import cache_site
import processes
import tilec as ct
from cache_site import VALUE

KERNEL = """
    import tilec as ct

    @ct.kernel
    def fill(out):
        ct.store(out, (0,), ct.full((4,), 1, ct.int32))
"""


def compile_file(site, *options, text=KERNEL, name="fill", **settings):
    """tile-compile's report on the kernel `name`."""
    processes.write(site.folder / "fill.py", text)
    arguments = ("fill.py", "--kernel", f"{name}(int32[:])", "-o", "out", "--json", *options)
    return json.loads(site.command("tile-compile", *arguments, **settings))


def explain(site):
    """The names of the fields for which the last compile missed."""
    (line,) = site.command("tile-cache", "explain").splitlines()
    return re.sub(r" \('.*?'\)| \(new\)", "", line.partition(" in ")[2]).split(", ")


def test_a_second_process_compiles_nothing(site):
    first, second = site.report(), site.report()
    assert [site.check(first, {}), site.check(second, {})] == ["miss", "disk"]
    assert (first["compiles"], first["hits"]) == (1, 0)
    assert (second["compiles"], second["hits"], second["disk_hits"]) == (0, 1, 1)
    assert stat.S_IMODE(site.root.stat().st_mode) == 0o700


@pytest.mark.parametrize(("mode", "status"), [("off", "off"), ("memory", "miss")])
def test_other_modes_leave_the_disk_alone(site, mode, status):
    assert site.run(TILEC_CACHE=mode) == status
    assert site.run(SETUP=f"ct.cache.configure(mode={mode!r})") == status
    assert not site.root.exists()


def test_code_overrides_the_environment(site):
    site.run(SETUP="ct.cache.configure(directory='other')")
    assert not site.root.exists()
    assert site.run(SETUP="ct.cache.configure(layers=['other'])") == "layer"
    assert site.run(TILEC_CACHE_DIR=site.folder / "other") == "disk"


@pytest.mark.parametrize(
    "settings",
    [{"max_size": "big"}, {"factor": 2}, {"policy": ""}, {"layers": ["a:b"]}],
)
def test_a_wrong_setting_in_code_is_refused(settings):
    with pytest.raises(ValueError):
        ct.cache.configure(**settings)


def test_a_setting_that_is_not_understood_costs_one_warning(site):
    assert site.run(TILEC_CACHE="sometimes", warnings=1) == "off"
    assert site.run() == "miss"
    for name in ("TILEC_CACHE_MAX_SIZE", "TILEC_CACHE_POLICY", "TILEC_LINE_INFO"):
        assert site.run(warnings=1, **{name: "sm_1"}) == "disk"


@pytest.mark.parametrize("word", ["0", "False", "off", "none\r"])
def test_a_word_for_off_turns_any_optional_setting_off(site, word):
    names = ("LOG", "DUMP_DIR", "SERVER", "SIMULATE", "CACHE_REMOTE", "CACHE_LAYERS", "LINE_INFO")
    site.run()
    assert site.run(**{f"TILEC_{name}": word for name in names}) == "disk"


def test_a_root_that_is_off_is_not_a_folder(site):
    assert [site.run(TILEC_CACHE_DIR="Off") for _ in range(2)] == ["miss", "miss"]


def test_a_tilde_is_the_home_folder(site):
    home = {"HOME": site.folder / "home"}
    site.run(TILEC_CACHE_DIR="~/kernels", **home)
    assert site.run(SETUP="ct.cache.configure(directory='~/kernels')", **home) == "disk"
    assert site.run(TILEC_CACHE_DIR=site.folder / "home" / "kernels") == "disk"


def test_the_default_root_is_in_the_home_folder(site):
    site.run(TILEC_CACHE_DIR="", HOME=site.folder)
    assert site.run(TILEC_CACHE_DIR=site.folder / ".cache" / "tilec") == "disk"


def test_comments_lines_paths_times_and_homes_are_not_in_the_key(site):
    site.run()
    site.script.write_text("# A comment.\n\n" + site.script.read_text())
    os.utime(site.helper, (0, 0))
    elsewhere = site.make_folder("elsewhere", 0o755)
    site.helper.rename(elsewhere / "helper.py")
    site.script = site.script.rename(elsewhere / "moved.py")
    assert site.run(HOME=elsewhere) == "disk"


@pytest.mark.parametrize(
    ("file", "old", "new", "change"),
    [
        ("main.py", "GLOBAL = 10", "GLOBAL = 20", 10),
        ("main.py", "define(100)", "define(200)", 100),
        ("helper.py", "X = 1000", "X = 2000", 1000),
        ("helper.py", "return 1", "return 2", 1),
    ],
)
def test_what_a_kernel_reads_is_in_the_key_at_any_size_and_time(site, file, old, new, change):
    site.run()
    path = site.folder / file
    before = path.stat()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    report = site.report()
    assert (report["cache"], report["value"]) == ("miss", VALUE + change)
    assert explain(site) == ["ir"]


def test_a_global_that_is_rebound_in_a_process_takes_effect(site):
    report = site.report(SETUP="obtain(); GLOBAL += 5")
    assert (report["compiles"], report["value"]) == (2, VALUE + 5)


@pytest.mark.parametrize(
    ("options", "text", "fields"),
    [
        (["--emit", "llvm"], KERNEL, ["format"]),
        (["--target", "sm_90", "--emit", "asm"], KERNEL, ["target", "machine"]),
        (["--emit", "asm"], KERNEL.replace("ct.kernel", "ct.kernel(occupancy=2)"), ["ir"]),
    ],
    ids=["emit", "target", "hint"],
)
def test_each_option_is_in_the_key(site, options, text, fields):
    compile_file(site, "--target", "sm_80", "--emit", "asm")
    if "--target" not in options:
        options = [*options, "--target", "sm_80"]
    assert compile_file(site, *options, text=text)["cache"] == "miss"
    assert explain(site) == fields


def test_another_assembler_misses_but_needs_no_compiler(site):
    assert site.run(**site.with_assembler) == "miss"
    assert site.run(**site.with_assembler) == "disk"
    assert site.run(**site.with_assembler, RELEASE=2) == "miss"
    assert explain(site) == ["assembler"]
    assert sorted(entry["kind"] for entry in site.entries()) == ["cubin", "cubin", "ptx"]
    assert site.report(TARGET="sm_80", TILEC_PTXAS="none")["cache"] == "disk"


def test_a_cubin_keeps_its_ptx_whichever_entry_is_evicted(site):
    setup = "finish = lambda: {'ptx': ct.compile(kernel, 'int32[:], 0', 'sm_80').asm}"
    first = site.report(SETUP=setup, **site.with_assembler)
    assert ".entry" in first["ptx"]
    for evicted, status, assemblies in [
        (None, "disk", 1),
        ("ptx", "miss", 1),
        ("cubin", "miss", 2),
    ]:
        for key in (entry["key"] for entry in site.entries() if entry["kind"] == evicted):
            (site.root / key[:2] / f"{key}.tilec").unlink()
        report = site.report(SETUP=setup, **site.with_assembler)
        assert (site.check(report, site.with_assembler), report["ptx"]) == (status, first["ptx"])
        assert len((site.folder / "assemblers").read_text().split()) == assemblies


def patch_compiler(site, old, new):
    """The settings for a copy of the compiler in which one string is changed."""
    program = Path(cache_site.find_command("tile-compile")).resolve()
    linked = subprocess.check_output(["ldd", program], text=True)
    library = Path(re.search(r"=> (\S*libtilec\.so)", linked)[1])
    folder = site.make_folder("patched", 0o755)
    (folder / library.name).write_bytes(library.read_bytes().replace(old.encode(), new.encode()))
    return {"LD_LIBRARY_PATH": folder}


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="it names a feature of x86")
def test_the_same_processor_with_other_features_misses(site):
    # A processor's features cannot be changed, but the name that LLVM has for one can.
    compile_file(site, **patch_compiler(site, "avx512vp2intersect", "avx512vp2intersecx"))
    assert (compile_file(site)["cache"], explain(site)) == ("miss", ["machine"])


def test_another_build_misses_and_the_version_policy_evicts_it(site):
    digest = re.search(r"sources (\w+)", site.command("tile-cache", "--version"))[1]
    compile_file(site, **patch_compiler(site, digest, "0" * len(digest)))
    ours = compile_file(site)
    assert (ours["cache"], explain(site)) == ("miss", ["compiler"])
    site.command("tile-cache", "clean", "--policy=version", "--max-size=0")
    assert [entry["key"] for entry in site.entries()] == [ours["key"]]


def test_the_log_explains_a_miss_as_it_happens(site):
    site.run()
    _, log = processes.finish(site.start(TILEC_LOG=1, SETUP="obtain(5)"))
    (miss,) = [line for line in log if "miss" in line]
    assert miss.endswith("in ir ('int32[:], 0' -> 'int32[:], 5')")
    assert miss.replace("miss, compiling: ", "") == "tilec: " + site.command(
        "tile-cache", "explain", "kernel"
    ).rstrip("\n")
    assert sum(line.endswith("disk hit") for line in log) == 1


def test_two_folders_give_equal_keys_and_bytes(site):
    with cache_site.open_site() as other:
        for target in ("cpu", "sm_80", "gfx942"):
            assert site.report(TARGET=target) == other.report(TARGET=target)


def test_a_second_compile_prints_what_the_first_did(site):
    processes.write(site.folder / "fill.py", KERNEL)
    processes.write(site.folder / "wrong.py", KERNEL.replace("(4,)", "(3,)"))
    for file, status, word in [("fill.py", 0, "warning"), ("wrong.py", 1, "error")]:
        arguments = (file, "--kernel", "fill(int32[:])", "--target", "sm_80", "-o", "out")
        first, second = (
            site.command("tile-compile", *arguments, status=status, TILEC_PTXAS="none")
            for _ in range(2)
        )
        assert word in first and first == second
    assert len(site.entries()) == 1


def test_a_name_of_4000_characters_is_cached_listed_and_explained(site):
    name = "k" * 4000
    text = KERNEL.replace("fill", name)
    statuses = [compile_file(site, text=text, name=name)["cache"] for _ in range(2)]
    assert statuses == ["miss", "disk"]
    assert [entry["kernel"] for entry in site.entries()] == [name]
    assert site.command("tile-cache", "explain").startswith(name)


def test_an_export_warms_another_root_as_a_layer_or_by_import(site):
    site.run(**site.with_assembler)
    site.command("tile-cache", "export", "warm")
    shutil.rmtree(site.root)
    before = site.snapshot()
    assert site.run(TILEC_CACHE_LAYERS="warm", **site.with_assembler) == "layer"
    assert site.snapshot() == before

    site.run()
    site.command("tile-cache", "import", "warm")
    assert [site.run(), site.run(**site.with_assembler)] == ["disk", "disk"]
