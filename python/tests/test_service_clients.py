"""TILEC_SERVER, in the JIT and in tile-compile."""

import shutil

import numpy as np
import pytest

import compile_time
import servers
import tilec as ct
from machines import SECRET
from servers import HOST
from services import ROOT, SOURCE, capture_request, gated, serving, tile_compile


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("service")) as service:
        yield service


@pytest.fixture
def fill(tmp_path):
    """The arguments of tile-compile for a small kernel."""
    (tmp_path / "fill.py").write_text(SOURCE)
    return tmp_path / "fill.py", "--kernel", "fill(int32[:], 7)"


def test_a_launch_runs_what_the_service_compiled(service, monkeypatch):
    @ct.kernel
    def served(out):
        ct.store(out, (0,), ct.arange(4, dtype=ct.int32) * 3)

    monkeypatch.setenv("TILEC_SERVER", service.url)
    monkeypatch.setenv("no_proxy", HOST)
    out, before = np.zeros(4, np.int32), ct.cache.stats()
    ct.launch(None, (1,), served, (out,))
    after = ct.cache.stats()
    assert out.tolist() == [0, 3, 6, 9]
    assert [after[name] - before[name] for name in ("compiles", "remote_hits")] == [0, 1]


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
@pytest.mark.parametrize("kernel", ["softmax", "matmul", "attention"])
def test_an_answer_has_the_local_bytes_and_is_kept(service, tmp_path, kernel, target):
    signature = f"{kernel}({compile_time.TILEC[kernel]})"
    flags = ROOT / "examples/kernels.py", "--kernel", signature, "--target", target
    local, _, _ = tile_compile(*flags)
    settings = {"TILEC_SERVER": service.url, "TILEC_CACHE": "disk", "TILEC_CACHE_DIR": tmp_path}
    count = 'requests_total{route="/v1/ir'
    before = service.metric(count)
    for cache in ("remote", "disk"):
        image, facts, warnings = tile_compile(*flags, **settings)
        assert (image, facts["cache"], warnings) == (local, cache, [])
        assert facts["assembler_seconds"] == 0
    assert service.metric(count) == before + 1


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
def test_line_info_and_a_report_are_the_local_ones(service, tmp_path, target):
    file = tmp_path / 'déjà\\ "vu"\t#1 = (.py'
    shutil.copy(ROOT / "examples/kernels.py", file)
    signature, page = f"softmax({compile_time.TILEC['softmax']})", tmp_path / "report.html"
    flags = file, "--kernel", signature, "--target", target, "--line-info", "--report", page
    local, _, _ = tile_compile(*flags)
    local_page = page.read_text()
    image, facts, warnings = tile_compile(*flags, TILEC_SERVER=service.url)
    assert (image, facts["cache"], warnings) == (local, "remote", [])
    assert b".debug_line" in image and page.read_text() == local_page
    name = "d%C3%A9j%C3%A0%5C %22vu%22%09#1 = (.py" if target == "sm_90" else file.name
    assert name.encode() in image


def test_a_served_kernel_is_still_sanitized(service, monkeypatch, capfd):
    @ct.kernel
    def padded(x, out):
        ct.store(out, (0,), ct.load(x, (0,), (8,)) + 1)

    monkeypatch.setenv("TILEC_SERVER", service.url)
    monkeypatch.setenv("no_proxy", HOST)
    x, out, before = np.zeros(8, np.int32), np.zeros(8, np.int32), ct.cache.stats()
    with ct.simulate("sm_80"):
        ct.launch(None, (1,), padded, (x, out))
        with pytest.raises(ct.TileSimulationError, match="undefined padding"):
            ct.launch(None, (1,), padded, (x[:4], out))
    assert out.tolist() == [1] * 8 and ct.cache.stats()["compiles"] == before["compiles"]
    assert capfd.readouterr().err == ""


def test_tile_ir_from_a_file_is_sent_too(service, fill, tmp_path):
    (tmp_path / "fill.mlir").write_bytes(tile_compile(*fill, "--emit", "tile")[0])
    image, facts, _ = tile_compile(tmp_path / "fill.mlir", TILEC_SERVER=service.url)
    assert (image, facts["cache"]) == (tile_compile(*fill)[0], "remote")


def test_a_client_with_another_assembler_gets_ptx_and_runs_its_own(service, fill, tmp_path):
    flags = *fill, "--target", "sm_86"
    with gated(tmp_path) as gate:
        gate.open()
        before = service.metric("compiles_total")
        image, _, warnings = tile_compile(
            *flags, TILEC_SERVER=service.url, TILEC_PTXAS=gate.program
        )
    assert (image, warnings, service.metric("compiles_total")) == (b"\x7fELF", [], before + 1)
    image, facts, _ = tile_compile(*flags, TILEC_SERVER=service.url, TILEC_PTXAS="none")
    assert b".target sm_86" in image and facts["cache"] == "remote"


def test_no_path_or_comment_leaves_the_client(fill):
    fill[0].write_text(SOURCE + "    # hush\n")
    _, body = capture_request(*fill)
    assert not any(word in str(body) for word in ("hush", "fill.py", "loc("))


def test_a_fault_in_the_kernel_reads_as_it_does_locally(service, fill):
    fill[0].write_text(SOURCE.replace("ct.full((4,), VALUE,", "ct.arange(1 << 22, dtype="))
    flags = *fill, "--target", "sm_80"
    rejected = 'requests_total{route="/v1/ir/{key}",status="422"}'
    before = service.metric(rejected)
    lines = tile_compile(*flags, TILEC_SERVER=service.url)
    assert lines == tile_compile(*flags) and "fill.py:" in lines[0]
    assert service.metric(rejected) == before + 1


def test_the_token_is_sent(machine, tmp_path):
    with serving(tmp_path, TILEC_SERVER_TOKEN=SECRET) as service:
        url = {"TILEC_SERVER": service.url}
        assert machine(None, TILEC_SERVER_TOKEN=SECRET + "\n", **url) == "remote"
        assert machine(None, warning="another token", TILEC_SERVER_TOKEN="hush2", **url) == "miss"


def test_a_proxy_may_ask_for_a_client_certificate(machine, tmp_path):
    """There is no service behind this one, so 404 means that the client was let in."""
    with servers.Nginx.start(tmp_path, checks_clients=True) as proxy:
        machine.environment.update(
            TILEC_SERVER=f"https://{HOST}:{proxy.tls_port}", SSL_CERT_FILE=proxy.certificate
        )
        machine(None, warning="status 400")
        files = {
            "TILEC_SERVER_CERT": proxy.client_certificate,
            "TILEC_SERVER_KEY": proxy.client_key,
        }
        machine(None, warning="status 404", **files)


@pytest.mark.parametrize(
    ("status", "body", "warning", "requests"),
    [
        (200, b"", "damaged", 1),
        (200, b"<html>hush</html>", "damaged", 1),
        (404, b"hush", "status 404", 1),
        (409, b"hush", "another build", 1),
        (503, b"hush", "busy", 1),
        # These are about one kernel, so the next is sent.
        (413, b"hush", "too large", 3),
        (422, b"hush", "could not compile", 3),
        (500, b"hush", "failed on a kernel", 3),
    ],
)
def test_a_useless_answer_costs_one_warning(machine, status, body, warning, requests):
    with servers.mock_http(lambda request: (status, body)) as mock:
        sources = machine(None, "build(0, 1, 2)", warning, TILEC_SERVER=mock.url)
    assert (sources, len(mock.requests)) == ("miss miss miss", requests)


def test_a_refusal_of_one_target_leaves_the_others(machine):
    steps = "build(0, 1); ct.compile(kernel, 'int32[:], 0', 'aarch64')"
    with servers.mock_http(lambda request: (409, b"")) as mock:
        machine(None, steps, "another processor", TILEC_SERVER=mock.url)
    assert len(mock.requests) == 2


def test_a_service_that_is_down_slow_or_misnamed_costs_one_warning(machine, closed_port):
    def build(url, warning, **settings):
        assert machine(None, "build(0, 1)", warning, TILEC_SERVER=url, **settings) == "miss miss"

    build(f"http://user:{SECRET}@{HOST}:{closed_port}", "cannot be used")
    build(f"redis://{HOST}:{closed_port}", "not http or https")
    with servers.mock_stream(lambda request: []) as silent:
        build(f"http://{HOST}:{silent.port}", "in time", TILEC_SERVER_TIMEOUT=0.3)
    assert silent.connections == 1


@pytest.mark.parametrize("fault", ["damaged", "another key"])
def test_a_wrong_answer_is_neither_used_nor_kept(service, machine, fill, tmp_path, fault):
    answer = bytearray(service.ask(*capture_request(*fill)).body)
    if fault == "damaged":
        answer[len(answer) // 2] ^= 1
    disk = {"TILEC_CACHE": "disk", "TILEC_CACHE_DIR": tmp_path / "root"}
    with servers.mock_http(lambda request: (200, answer)) as mock:
        assert machine(None, warning=fault, TILEC_SERVER=mock.url, **disk) == "miss"
    assert machine(None, **disk) == "disk"
    assert len(list(tmp_path.glob("root/*/*.tilec"))) == 1
