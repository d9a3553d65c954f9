"""What the page about a compile says. long_report.py opens it in a browser."""

import codecs
import re
import subprocess

import pytest

import kernels
import tilec as ct
from cache_site import find_command
from reports import LOAD, MARKUP, SOURCE, STORE, parse, write_report

F16 = "float16[:,::1]@16"


def read_report(*arguments, **options):
    return parse(write_report(*arguments, **options).read_text("utf-8"))


def get_remarks(kernel, signature, target):
    page = parse(ct.compile(kernel, signature, target).report)
    return [item.text for item in page.find("li") if "data-origin" in item.attributes]


def get_figures(page):
    return {a.text: b.text for a, b in zip(page.find("dt"), page.find("dd"), strict=True)}


@pytest.mark.parametrize(
    ("target", "last", "load"),
    [
        ("sm_80", "PTX", "ld.global"),
        ("gfx942", "assembly", "_load_dword"),
        ("x86-64-v3", "assembly", "mov"),
    ],
)
def test_each_stage_is_linked_to_the_source(tmp_path, target, last, load):
    page = read_report(tmp_path, target=target)
    (line,) = page.find("div", data_line=str(LOAD))
    stages = {
        stage.attributes["data-name"]: "\n".join(
            row.text for row in stage.find("div", data_origin=line.attributes["data-origin"])
        )
        for stage in page.find("article")
    }
    assert ("layouts" in stages) == (target != "x86-64-v3")
    stages.pop("layouts", None)
    assert all(stages.values()), stages.keys()
    assert "tile.load" in stages["tile IR"] and "tile.store" not in stages["tile IR"]
    assert "getelementptr" in stages["LLVM IR"] and load in stages[last]


def test_markup_stays_text_and_nothing_is_fetched(tmp_path):
    page = read_report(tmp_path)
    assert page.find("div", data_line=str(LOAD))[0].text.endswith(MARKUP)
    assert page.find("h2")[0].text.endswith("k<b>.py")
    assert len(page.find("script")) == 1 and not page.find("img") + page.find("link")


def test_file_as_windows_saves_it_gives_the_same_page(tmp_path):
    clean = write_report(tmp_path).read_bytes()
    saved = codecs.BOM_UTF8 + SOURCE.replace("\n", "\r\n").encode()
    assert write_report(tmp_path, saved).read_bytes() == clean


def test_tile_ir_cannot_have_another_file_shown(tmp_path):
    (tmp_path / "secret").write_text("hidden words")
    (tmp_path / "k.py").write_text(SOURCE)
    compiler = find_command("tile-compile")
    command = [compiler, "k.py", "--kernel=scale(float32[:,:], float32[:,:])", "--emit=tile"]
    text = subprocess.check_output([*command, "-o", "-"], cwd=tmp_path, text=True)
    located = re.sub(r"(tile\.load.*)", r'\1 loc("secret":1:1)', text)
    page = read_report(tmp_path, located.encode(), name="k.mlir")
    assert "secret" in page.text and "hidden" not in page.find("section", id="source")[0].text


def test_remark_names_the_line_and_what_is_not_aligned(tmp_path):
    (remark,) = read_report(tmp_path).find("li")
    assert remark.text.startswith(f"Line {LOAD} This load is scalar because the address of x is")
    page = read_report(tmp_path, signature="scale(float32[:,::1]@16, float32[:,:])")
    assert [item.text[:60] for item in page.find("li")] == [
        f"Line {STORE} This store is scalar because no stride of out is known"[:60]
    ]


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "gfx942", "x86-64-v3"])
def test_good_kernels_get_no_remark(target):
    assert get_remarks(kernels.matmul, f"{F16}, {F16}, {F16}, 128, 128, 32", target) == []
    assert get_remarks(kernels.softmax, f"{F16}, {F16}, 1024", target) == []


@pytest.mark.parametrize(
    ("array", "tiles", "target", "words"),
    [
        ("float32[:,::1]@16", "32, 32, 16", "sm_80", "no tensor instruction takes its dtype"),
        (F16, "32, 32, 32", "sm_90", "does not use wgmma"),
        ("float16[:,::1]", "32, 32, 32", "sm_80", "load is scalar"),
        (F16, "8, 8, 2", "sm_80", "too small for a tensor instruction"),
    ],
)
def test_slow_products_are_explained(array, tiles, target, words):
    remarks = get_remarks(kernels.matmul, f"{array}, {array}, {array}, {tiles}", target)
    assert any(words in remark for remark in remarks), remarks


def test_figures_are_those_of_the_binary():
    compiled = ct.compile(kernels.matmul, f"{F16}, {F16}, {F16}, 128, 128, 64", "sm_80")
    figures = get_figures(parse(compiled.report))
    assert figures["Registers of a thread"] == str(compiled.registers)
    assert figures["Shared memory"] == f"{compiled.shared_bytes:,} B"
    # An A100's multiprocessor has 164 KiB, of which each block costs one, and 65,536 registers.
    by_memory = 164 * 1024 // (compiled.shared_bytes + 1024)
    by_registers = 65536 // (compiled.threads * -(-compiled.registers // 8) * 8)
    assert re.search(rf"%{min(by_memory, by_registers)} blocks? on", figures["Occupancy"])


def test_notebook_shows_the_page_in_a_frame():
    compiled = ct.compile(kernels.softmax, f"{F16}, {F16}, 256", "gfx942")
    (frame,) = parse(compiled._repr_html_()).children
    assert frame.attributes["sandbox"] == "allow-scripts"
    assert frame.attributes["srcdoc"] == compiled.report
    assert "ct.exp" in parse(compiled.report).find("section", id="source")[0].text
