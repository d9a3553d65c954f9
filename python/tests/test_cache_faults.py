"""No state of the file system changes a result or fails a compile.

unittests/Cache/FaultTest.cpp injects the errors that a local file system cannot produce.
"""

import functools
import math
import os
import shutil
import stat
import subprocess
import sys
import time

import pytest

import cache_site
import processes
from cache_site import ALICE, BOB, TEAM, unprivileged

NO_HOME = {"TILEC_CACHE_DIR": None, "HOME": None}
YEAR = 365 * 24 * 3600

# Gives the process mounts of its own, with no privilege.
UNSHARE = """
import ctypes, os
libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
assert libc.unshare(0x10020000) == 0  # CLONE_NEWUSER | CLONE_NEWNS
for name, text in ("setgroups", "deny"), ("uid_map", f"0 {user} 1"), ("gid_map", f"0 {group} 1"):
    with open(f"/proc/self/{name}", "w") as file:
        file.write(text)
NOEXEC = 8
def mount_tmpfs(path, flags=0, options=""):
    assert libc.mount(b"tmpfs", os.fsencode(path), b"tmpfs", flags, options.encode()) == 0
"""


@functools.cache
def has_mounts():
    probe = UNSHARE + "mount_tmpfs('/tmp')"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0


@pytest.fixture
def two_users():
    if not cache_site.has_users():
        pytest.skip("only root can act as two users")


@pytest.fixture
def mounts():
    if not has_mounts():
        pytest.skip("this machine allows no mount namespace")


def entry_files(root):
    return sorted(root.glob("*/*.tilec"))


def test_looking_creates_nothing(site):
    probe = processes.write(site.folder / "probe.py", "import tilec; print(1)")
    before = site.snapshot()
    for home in (site.folder, None):
        settings = {**site.defaults, "TILEC_CACHE_DIR": None, "HOME": home}
        processes.run(probe, **settings)
        for word in ("--version", "--help"):
            site.command("tile-compile", word, **settings)
        for word in ("--help", "path", "stats", "list", "explain", "verify", "clean", "clear"):
            site.command("tile-cache", word, **settings)
    assert site.snapshot() == before


def test_a_root_under_a_regular_file_costs_one_warning(site):
    settings = {"TILEC_CACHE_DIR": site.script / "root", "SETUP": "obtain(1)"}
    assert site.run(warnings=1, **settings) == "miss"
    assert list(site.tmp.iterdir()) == []


@pytest.mark.parametrize(("home", "warnings"), [("read-only", 1), ("main.py", 0), (None, 0)])
def test_with_no_usable_home_the_private_folder_serves(site, home, warnings):
    site.make_folder("read-only", 0o555)
    settings = {**NO_HOME, "HOME": home and site.folder / home, "SETUP": unprivileged()}
    assert [site.run(warnings, **settings), site.run(**settings)] == ["miss", "disk"]
    (private,) = site.tmp.iterdir()
    assert private.name == f"tilec-{private.stat().st_uid}"
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


def test_two_users_of_one_tmpdir_each_have_their_own(site, two_users):
    empty = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "TILEC_CACHE_DIR", "TILEC_TMP_DIR"), "")
    statuses = [site.run(SETUP=f"become({user})", **empty) for user in (ALICE, BOB, ALICE, BOB)]
    assert statuses == ["miss", "miss", "disk", "disk"]
    assert {path.stat().st_uid for path in site.tmp.iterdir()} == {ALICE, BOB}


@pytest.mark.parametrize("taker", ["user", "link"])
def test_a_private_folder_whose_name_is_taken_is_not_used(site, two_users, taker):
    site.run()
    name = site.tmp / f"tilec-{ALICE}"
    for path in (site.root, *site.root.rglob("*")):
        path.chmod(0o777 if taker == "user" else 0o700)
        os.chown(path, BOB if taker == "user" else ALICE, -1)
    if taker == "user":
        site.root.rename(name)
    else:
        name.symlink_to(site.root)
    before = site.snapshot()

    statuses = [site.run(SETUP=f"become({ALICE})", **NO_HOME) for _ in range(2)]
    assert statuses == ["miss", "disk"]
    (substitute,) = set(site.tmp.iterdir()) - {name}
    assert (substitute.stat().st_uid, stat.S_IMODE(substitute.stat().st_mode)) == (ALICE, 0o700)
    assert len(entry_files(substitute)) == 1
    assert {path for path, _ in before.items() - site.snapshot().items()} == {site.tmp}


@pytest.mark.parametrize("target", ["cpu", "sm_80", "gfx942"])
def test_no_folder_need_be_writable(site, target):
    site.tmp.chmod(0o555)
    site.folder.chmod(0o555)
    # Another user may not reach the real assembler.
    ptxas = site.with_assembler if target == "sm_80" else {}
    settings = {**NO_HOME, "HOME": site.folder, "TARGET": target, **ptxas}
    assert site.run(warnings=1, SETUP=unprivileged(), **settings) == "miss"


def test_in_a_group_folder_a_second_user_hits_and_evicts(site, two_users):
    site.make_folder("root", 0o775)
    os.chown(site.root, 0, TEAM)
    site.root.chmod(0o2775)
    alice, bob = (f"os.umask(0o002); become({user}, {TEAM})" for user in (ALICE, BOB))
    assert site.run(SETUP=alice) == "miss"
    (entry,) = entry_files(site.root)
    os.utime(entry, (0, 0))
    assert site.run(SETUP=bob) == "disk"
    assert entry.stat().st_mtime > 0

    site.report(SETUP=bob + "; GLOBAL = 0", TILEC_CACHE_MAX_FILES=1)
    assert [path.stat().st_uid for path in entry_files(site.root)] == [BOB]


def test_kernels_run_from_noexec_mounts(site, mounts):
    site.root.mkdir()
    setup = f"""{UNSHARE}
for path in ({str(site.root)!r}, {str(site.tmp)!r}):
    mount_tmpfs(path, NOEXEC)
obtain()
"""
    assert site.run(SETUP=setup, TILEC_CACHE_MEMORY_SIZE=0) == "disk"


@pytest.mark.parametrize("limit", ["size=8k", "nr_inodes=4"])
def test_a_full_disk_costs_one_warning_and_leaves_no_file(site, mounts, limit):
    site.root.mkdir()
    setup = f"""{UNSHARE}
mount_tmpfs("root", 0, {limit!r})
for constant in (1, 2, 3):
    obtain(constant)
finish = lambda: {{"files": [name for _, _, names in os.walk("root") for name in names]}}
"""
    report = site.report(warnings=1, SETUP=setup)
    assert site.check(report, {}) == "miss"
    assert report["files"] and not any(name.endswith(".tmp") for name in report["files"])


@pytest.mark.parametrize("target", ["cpu", "sm_80", "gfx942"])
@pytest.mark.parametrize("limit", [0, 100])
def test_a_file_size_limit_costs_one_warning_and_leaves_no_file(site, target, limit):
    # Unlike Python, most programs die of this signal.
    setup = f"""
import signal
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
"""
    assert site.run(warnings=1, TARGET=target, SETUP=setup) == "miss"
    assert list(site.root.glob("*/*")) == []


SINES = """
    import array, json, resource
    import tilec as ct

    @ct.kernel
    def sines(x):
        ct.store(x, (0,), ct.sin(ct.load(x, (0,), (4,))))

    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    x = array.array("d", [1, 2, 1e10, 1e22])
    ct.launch(None, (1,), sines, (x,))
    print(json.dumps(x.tolist()))
"""


def test_a_cpu_kernel_over_the_file_size_limit_finds_its_tables(site):
    script = processes.write(site.folder / "sines.py", SINES)
    sines, errors = processes.run(script, TILEC_CACHE="off")
    assert (sines, errors) == (pytest.approx([math.sin(x) for x in (1, 2, 1e10, 1e22)]), [])


@pytest.mark.parametrize("damage", ["emptied", "cut", "changed", "swapped"])
def test_a_damaged_entry_is_repaired(site, damage):
    site.run()
    (path,) = entry_files(site.root)
    site.report(SETUP="GLOBAL = 0")
    (other,) = set(entry_files(site.root)) - {path}
    data = path.read_bytes()
    damaged = {
        "emptied": b"",
        "cut": data[:-1],
        "changed": data[:-99] + bytes([data[-99] ^ 1]) + data[-98:],
        "swapped": other.read_bytes(),
    }
    path.write_bytes(damaged[damage])
    assert path.name in site.command("tile-cache", "verify", status=1)
    assert [site.run(), site.run()] == ["miss", "disk"]
    site.command("tile-cache", "verify")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("echo out of luck; exit 3", "failed with status 3\nout of luck"),
        ("exec sleep 600", "did not finish in 1000 ms"),
        ("exit 0", "wrote no cubin"),
    ],
)
def test_a_failing_assembler_gives_a_clear_error_and_no_entry(site, action, message):
    process = site.start(**site.with_assembler, ASSEMBLER=action, TILEC_PTXAS_TIMEOUT=1)
    assert f"'{site.assembler}' {message}" in process.communicate()[1]
    assert "cubin" not in [entry["kind"] for entry in site.entries()]
    assert site.run(**site.with_assembler) == "miss"


def test_a_root_that_is_moved_and_made_read_only_hits_with_no_writes(site):
    site.run()
    moved = site.root.rename(site.folder / "moved")
    for path in (moved, *moved.rglob("*")):
        os.utime(path, (0, 0))
        path.chmod(0o555)
    before = site.snapshot()
    for setup in ("", unprivileged()):
        assert site.run(TILEC_CACHE_DIR=moved, SETUP=setup) == "disk"
    assert site.snapshot() == before


@pytest.mark.parametrize("offset", [-YEAR, YEAR])
def test_entries_with_times_a_year_off_hit_and_are_evicted(site, offset):
    site.run(SETUP="obtain(1)")
    for path in site.root.rglob("*"):
        os.utime(path, (time.time() + offset,) * 2)
    assert site.run() == "disk"
    settings = {"TILEC_CACHE_MAX_FILES": 2, "TILEC_CACHE_FACTOR": 0}
    assert site.run(SETUP="obtain(2)", **settings) == "disk"
    kept = [entry["fields"]["ir"] for entry in site.entries()]
    assert kept == ["int32[:], 0", "int32[:], 2"]


@pytest.mark.parametrize("cap", ["bytes", "files"])
def test_five_times_the_cap_stays_bounded_and_keeps_a_hot_entry(site, cap):
    site.run()
    (hot,) = site.entries()
    most = {"bytes": 8 * hot["bytes"], "files": 8}[cap]
    shutil.copy(site.script, site.root / "mine.py")
    setup = """
import glob
peaks = {"peak bytes": 0, "peak files": 0}
for constant in range(1, 41):
    obtain(constant)
    assert obtain()["cache"] != "miss"
    sizes = [os.path.getsize(path) for path in glob.glob("root/*/*")]
    peaks["peak bytes"] = max(peaks["peak bytes"], sum(sizes))
    peaks["peak files"] = max(peaks["peak files"], len(sizes))
finish = peaks.copy
"""
    variable = {"bytes": "TILEC_CACHE_MAX_SIZE", "files": "TILEC_CACHE_MAX_FILES"}[cap]
    assert most / 2 < site.report(SETUP=setup, **{variable: most})[f"peak {cap}"] <= most
    assert site.run() == "disk"
    assert (site.root / "mine.py").exists()
