"""Builds examples/deploy outside the checkout, against an installed tilec, and edits it."""

import shutil
import time

import pytest

from installation import CHECKOUT, run, succeed

PROGRAMS = ("blend", "blend-embedded")


class Project:
    def __init__(self, system, prefix, folder):
        example = CHECKOUT / "examples" / "deploy"
        products = (line.strip("/") for line in (example / ".gitignore").read_text().split())
        self.source = shutil.copytree(
            example, folder / "my código", ignore=shutil.ignore_patterns(*products)
        )
        self.settings = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
        if system == "Makefile":
            self.output, self.command = self.source, ["make"]
        elif system == "Cargo":
            self.output, self.command = (
                self.source / "target/debug",
                ["cargo", "build", "--offline"],
            )
        else:
            self.output = folder / "my build"
            self.command = ["cmake", "--build", self.output]
            folders = ["-S", self.source, "-B", self.output]
            succeed("cmake", *folders, "-G", system, f"-DCMAKE_PREFIX_PATH={prefix}")

    def try_to_build(self):
        result = run(*self.command, cwd=self.source, **self.settings)
        # The next edit must fall in a later tick of the file system's clock.
        time.sleep(0.02)
        return result

    def build(self):
        """The kinds of file that the build wrote."""
        before = self.list_products()
        result = self.try_to_build()
        assert result.returncode == 0, result.stdout
        return {kind for kind, *_ in self.list_products() - before}

    def list_products(self):
        kinds = {
            "*.stamp": "stamp",
            "app.tilepack": "bundle",
            "app.h": "header",
            "main*.o": "host object",
            **{name: name for name in PROGRAMS},
        }
        return {
            (kind, path, path.stat().st_mtime_ns)
            for pattern, kind in kinds.items()
            for path in self.output.rglob(pattern)
        }

    def edit(self, name, old, new):
        text = (self.source / name).read_text()
        assert old in text
        (self.source / name).write_text(text.replace(old, new))

    def compute(self):
        (result,) = {succeed(self.output / name, cwd="/") for name in PROGRAMS}
        return result.strip()


@pytest.mark.parametrize("system", ["Ninja", "Unix Makefiles", "Makefile"])
def test_a_change_rebuilds_what_it_must_and_no_more(system, prefix, tmp_path):
    project = Project(system, prefix, tmp_path)
    everything = {"stamp", "bundle", "header", "host object", *PROGRAMS}
    new_code = {"stamp", "bundle", "blend-embedded"}

    def expect(written, result):
        assert project.build() == written
        assert project.compute() == result
        assert project.build() == set()

    expect(everything, "-25 1898")

    project.edit("app.py", "    i = ct.bid(0)", "    # The block.\n    i = ct.bid(0)")
    expect({"stamp"}, "-25 1898")
    (project.source / "slopes.py").touch()
    expect({"stamp"}, "-25 1898")

    project.edit("app.py", ") + ct.load(y", ") - ct.load(y")
    expect(new_code, "100 2098")
    project.edit("activation.py", "t < 0", "t < 500")
    expect(new_code, "25 2098")
    project.edit("slopes.py", "0.25", "0.5")
    expect(new_code, "50 2098")

    project.edit("app.py", "weight", "factor")
    expect(everything, "50 2098")

    project.edit("activation.py", "ct.where", "ct.were")
    for _ in range(2):
        result = project.try_to_build()
        assert result.returncode != 0
        assert "activation.py:8:" in result.stdout
        assert "ct.were(t < 500" in result.stdout
    project.edit("activation.py", "ct.were", "ct.where")
    expect({"stamp"}, "50 2098")

    (project.output / "app.tilepack").unlink()
    expect({"stamp", "bundle"}, "50 2098")

    project.edit("activation.py", "from slopes import NEGATIVE_SLOPE", "NEGATIVE_SLOPE = 2.0")
    (project.source / "slopes.py").unlink()
    assert project.build() == new_code
    assert project.compute() == "200 2098"
    assert project.build() == set()


def test_the_program_needs_only_the_runtime(prefix, tmp_path):
    project = Project("Ninja", prefix, tmp_path)
    project.build()
    for target in ("sm_80", "sm_120", "gfx942"):
        assert succeed(project.output / "blend", f"simulator:{target}") == "-25 1898\n"

    shipped = tmp_path / "shipped"
    shipped.mkdir()
    for path in project.output / "blend", project.output / "app.tilepack":
        shutil.copy(path, shipped)
    library = shipped / "libtilec_runtime.so.1"
    succeed("/usr/lib/llvm-22/bin/llvm-strip", prefix / "lib" / library.name, "-o", library)
    assert library.stat().st_size < 2_000_000

    # The loader names every library that the process opens, at its start or later.
    log = succeed(shipped / "blend", LD_LIBRARY_PATH=str(shipped), LD_DEBUG="libs", PATH="")
    assert "-25 1898" in log.splitlines()
    opened = {line.split("init: ")[1] for line in log.splitlines() if "calling init: " in line}
    assert str(library) in opened
    names = {path.split("/")[-1].split(".")[0] for path in opened if not path.startswith("/proc")}
    basic = {"ld-linux-aarch64", "ld-linux-x86-64", "libc", "libgcc_s", "libm", "libstdc++"}
    assert names - basic == {"libtilec_runtime"}


LIBRARY_PROJECT = """
    cmake_minimum_required(VERSION 3.20)
    project(library LANGUAGES CXX)
    find_package(tilec 0.1 REQUIRED)
    add_library(kernels STATIC)
    tilec_add_kernels(kernels SOURCE all.py NAME app EMBED IMPORT_PATHS "../my código"
      KERNELS "blend(float32[:], float32[:], float32[:], float32, ${BLOCK})")
    add_executable(blend main.cpp)
    target_compile_definitions(blend PRIVATE EMBEDDED)
    target_link_libraries(blend PRIVATE kernels)
"""


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_cxx_library_embeds_imported_kernels(generator, prefix, tmp_path):
    example = Project("Makefile", prefix, tmp_path).source
    source, output = tmp_path / "library", tmp_path / "build"
    source.mkdir()
    shutil.copy(example / "main.c", source / "main.cpp")
    (source / "all.py").write_text("from app import blend\n")
    (source / "CMakeLists.txt").write_text(LIBRARY_PROJECT)
    (tmp_path / "the prefix").symlink_to(prefix)
    options = ["-G", generator, f"-DCMAKE_PREFIX_PATH={tmp_path}/the prefix"]
    for block, printed in (64, "compiled for BLOCK=64 as argument 5"), (256, "-25 1898"):
        succeed("cmake", "-S", source, "-B", output, *options, f"-DBLOCK={block}")
        succeed("cmake", "--build", output, "--parallel", "2")
        assert printed in run(output / "blend").stdout


@pytest.mark.skipif(not shutil.which("cargo"), reason="needs Cargo")
def test_cargo_follows_the_depfile(prefix, tmp_path):
    project = Project("Cargo", prefix, tmp_path)
    assert project.build() == {"bundle", "blend"}
    assert succeed(project.output / "blend") == "-25 1898\n"
    assert project.build() == set()
    project.edit("slopes.py", "0.25", "0.5")
    assert project.build() == {"bundle", "blend"}
    assert succeed(project.output / "blend", "simulator:gfx942") == "-50 1898\n"
