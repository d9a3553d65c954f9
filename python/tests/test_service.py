"""tile-serve's routes, and what they make of bad requests."""

import contextlib
import json
import re
import subprocess

import pytest

import processes
from servers import HOST
from services import COMMANDS, SOURCE, Answer, capture_request, order, serving, tile_compile


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    (folder / "fill.py").write_text(SOURCE)
    return folder


@pytest.fixture(scope="module")
def service(folder):
    with serving(folder) as service:
        yield service
        assert service.metric("worker_failures_total") == 0


@pytest.mark.parametrize(
    ("target", "emit", "kind"),
    [
        ("cpu", "binary", "so"),
        ("gfx942", "binary", "hsaco"),
        ("sm_80", "binary", "cubin"),
        ("sm_90", "asm", "ptx"),
        ("aarch64", "llvm", "llvm"),
    ],
)
def test_an_answer_is_what_tile_compile_makes(service, folder, target, emit, kind):
    flags = "--kernel", "fill(int32[:], 1)", "--target", target, "--emit", emit
    image, facts, _ = tile_compile(folder / "fill.py", *flags)
    for cache in ("miss", "memory"):
        status, headers, body = service.compile(1, target=target, emit=emit)
        assert (status, body) == (200, image)
        assert (headers["Tilec-Cache"], headers["Tilec-Format"]) == (cache, kind)
        for name in ("key", "entry", "threads", "shared_bytes", "cluster_size"):
            assert headers["Tilec-" + name.replace("_", "-")] == str(facts[name])


TRITON = """import triton
import triton.language as tl

@triton.jit
def fill(out, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    tl.store(out + i, tl.exp(i * 0.5), mask=i < n)
"""


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
def test_a_triton_file_is_compiled_as_tile_compile_does(service, tmp_path, target):
    kernel = "fill(*float16@16, int32@16, 64)"
    (tmp_path / "fill.py").write_text(TRITON)
    image, _, _ = tile_compile(tmp_path / "fill.py", "--kernel", kernel, "--target", target)
    saved = "\ufeff" + TRITON.replace("\n", "\r\n")
    status, _, body = service.compile(source=saved, kernel=kernel, target=target)
    assert (status, body) == (200, image)


def test_tile_ir_can_be_asked_for(service):
    assert service.compile(emit="tile").body.startswith(b"tile.kernel")


@pytest.mark.parametrize(
    "source",
    [
        SOURCE.replace("\n", "\r\n"),
        "\ufeff" + SOURCE,
        SOURCE.replace("    ", "\t"),
        "# d\u00e9j\u00e0 vu \U0001f600\n" + SOURCE.replace("out", "r\u00e9sultat"),
    ],
    ids=["crlf", "bom", "tabs", "accents"],
)
def test_source_as_people_save_it_gives_the_same_code(service, source):
    clean = service.compile().body
    assert service.compile(source=source).body == clean
    with_mark = json.dumps(order(source=source), ensure_ascii=False).encode("utf-8-sig")
    assert service.ask("/v1/compile", with_mark).body == clean


def test_a_fault_in_the_kernel_has_its_place(service):
    answer = service.compile(source=SOURCE.replace("(4,)", "(3,)"))
    (diagnostic,) = json.loads(answer.body)["diagnostics"]
    assert (answer.status, diagnostic["line"]) == (422, 6)
    assert "power of two" in diagnostic["message"] and "ct.full((3,)" in diagnostic["details"]
    assert answer.error.startswith(f"<source>:6:{diagnostic['column']}: error: ")


BAD_BODIES = {
    "empty": (b"", 400, "not JSON"),
    "cut short": (b'{"source": "', 400, "not JSON"),
    "latin-1": (b'{"source": "d\xe9j\xe0"}', 400, "UTF-8"),
    "array": (b"[]", 400, "not a JSON object"),
    "deep JSON": (b"[" * 4_000_000, 400, "too deeply"),
    "missing": ({"source": SOURCE}, 400, "a string for 'kernel'"),
    "number": (order(emit=1), 400, "a string for 'emit'"),
    "misspelt": (order(emitt="asm"), 400, "unknown member 'emitt'"),
    "emit": (order(emit="exe"), 400, "tile, llvm, asm or binary"),
    "target": (order(target="sm_1"), 422, "the targets are cpu"),
    "signature": (order(kernel="fill(int32[:"), 422, "expected"),
    "no kernel": (order(kernel="other()"), 422, "no kernel called 'other'"),
    "deep source": (order(source="x = " + "(" * 100_000), 422, "nest"),
    "huge tile": (order(source=SOURCE.replace("(4,)", "(1 << 30,)")), 422, "elements"),
    "too large": (order(source="#" * (9 << 20)), 413, "8388608 bytes"),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_a_bad_body_gets_its_cause(service, case):
    body, status, cause = BAD_BODIES[case]
    answer = service.ask("/v1/compile", body)
    assert answer.status == status and cause in answer.error, answer.error
    assert service.compile().status == 200


def test_a_body_in_chunks_is_taken_up_to_the_limit(service):
    text = json.dumps(order()).encode()
    assert service.ask("/v1/compile", iter([text[:9], text[9:]])).status == 200
    assert service.ask("/v1/compile", iter([b" " * (1 << 20)] * 9)).status == 413


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (b"\x16\x03\x01 hello\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.1\r\nA: " + b"a" * 20_000 + b"\r\n\r\n", 431),
        (b"POST /v1/compile HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n", 413),
        (b"GET /v1/compile HTTP/1.1\r\n\r\n", 405),
        (b"POST /v1/ir/{key} HTTP/1.1\r\n\r\n", 404),
        (b"GET /../../etc/passwd HTTP/1.1\r\n\r\n", 404),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_bad_head_is_refused_with_no_wait_for_a_body(service, text, status):
    with service.send(text) as connection:
        answer = Answer.read(connection)
    assert answer.status == status and answer.error


def test_a_client_that_expects_it_is_told_to_continue(service):
    text = json.dumps(order()).encode()
    head = b"POST /v1/compile HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    with service.send(head % len(text)) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(text)
        assert Answer.read(connection).status == 200


def test_slow_senders_hold_up_nobody_and_are_cut_off(tmp_path):
    starts = [b"POST /v1/comp", b"POST /v1/compile HTTP/1.1\r\nContent-Length: 99\r\n\r\n{"]
    with serving(tmp_path, "--client-timeout", "2") as service, contextlib.ExitStack() as stack:
        slow = [stack.enter_context(service.send(start)) for start in starts * 100]
        assert service.compile().status == 200
        assert {Answer.read(connection).status for connection in slow} == {408}


def test_unfinished_bodies_hold_bounded_memory(tmp_path):
    start = b"POST /v1/compile HTTP/1.1\r\nContent-Length: 1024\r\n\r\n" + b" " * 1000
    flags = "--max-body", "1K", "--client-timeout", "2"
    with serving(tmp_path, *flags) as service, contextlib.ExitStack() as stack:
        slow = [stack.enter_context(service.send(start)) for _ in range(40)]
        statuses = [Answer.read(connection).status for connection in slow]
        assert set(statuses) == {408, 503}
        assert service.compile().status == 200


@pytest.mark.parametrize(
    "line", ["from secret import N", "from .secret import N", "from . import secret as N"]
)
def test_an_import_reads_no_file(service, folder, line):
    (folder / "secret.py").write_text("N = 4\n")
    answer = service.compile(source=line + "\n" + SOURCE.replace("(4,)", "(N,)"))
    assert answer.status == 422 and "cannot be imported here" in answer.error


def test_a_diagnostic_quotes_no_file(service, folder):
    (folder / "<source>").write_text("hush\n" * 20)
    helper = "def helper():\n    return ct.zeros((3,), ct.int32)\n"
    answer = service.compile(source=helper + SOURCE + "    helper()\n")
    assert answer.status == 422 and b"hush" not in answer.body


def test_source_is_never_run(service, folder):
    act = "open('trace', 'w')"
    assert service.compile(source=f"{act}\n{SOURCE}").status == 200
    assert service.compile(source=f"{SOURCE}    ct.static_eval({act})\n").status == 422
    assert not (folder / "trace").exists()


def capture(folder, value):
    return capture_request(folder / "fill.py", "--kernel", f"fill(int32[:], {value})")


def ask_under_its_own_key(service, body):
    refusal = service.ask("/v1/ir/" + "0" * 64, body)
    assert refusal.status == 409
    return service.ask("/v1/ir/" + refusal.error.split()[-1], body)


def test_a_request_under_another_kernels_key_changes_nothing(service, folder):
    (path, body), (_, other) = capture(folder, 101), capture(folder, 102)
    assert service.ask(path, other).status == 409
    assert service.ask(path, {**body, "target": "aarch64"}).status == 409
    assert service.ask(path, body).headers["Tilec-Cache"] == "miss"
    assert service.ask(path, other).status == 409
    flags = folder / "fill.py", "--kernel", "fill(int32[:], 101)"
    image, facts, _ = tile_compile(*flags, TILEC_SERVER=service.url)
    assert (image, facts["cache"]) == (tile_compile(*flags)[0], "remote")


def attribute(text):
    return lambda ir: ir.replace("}> : ()", f"}}> {{a = {text}}} : ()", 1)


def doubled(name):
    """Adds an attribute with 2^60 items."""
    aliases = "".join(f"{name}{i + 1} = [{name}{i}, {name}{i}]" for i in range(60))
    return lambda ir: f"{name}0 = 1 {aliases}" + attribute(f"{name}60")(ir)


BAD_IR = {
    "text": (lambda ir: "hello", "unknown"),
    "cut short": (lambda ir: ir[: len(ir) // 2], "expected"),
    "deep": (lambda ir: "module {" * 100_000, "nest"),
    "deep after a comment": (lambda ir: "//\r" + "module {" * 100_000, "nest"),
    "deep with no brackets": (attribute(f"affine_map<(d) -> ({'-' * 10**6}d)>"), "no use for"),
    "long number": (attribute("9" * 10**6), "1000 characters"),
    "long shape": (attribute(f"tensor<?{'x1' * 10**6}xi1>"), "1000 characters"),
    "aliases": (doubled("#a"), "no aliases"),
    "aliases with dashes": (doubled("#a-"), "no aliases"),
    "ill-typed": (lambda ir: ir.replace("4xi32", "8xi32", 1), "type"),
    "huge tile": (lambda ir: ir.replace("4xi32", f"{1 << 40}xi32"), "must be tile"),
    "located": (lambda ir: ir + ' loc("fill.py":1:1)', "generic form"),
    "wrapped": (lambda ir: f"module attributes {{a.b = 1}} {{{ir}}}", "generic form"),
}


@pytest.mark.parametrize("case", BAD_IR)
def test_ir_is_verified_and_must_be_what_its_key_digests(service, folder, case):
    spoil, cause = BAD_IR[case]
    _, body = capture(folder, 0)
    answer = ask_under_its_own_key(service, {**body, "ir": spoil(body["ir"])})
    assert answer.status == 422 and cause in answer.error, answer.error


@pytest.mark.parametrize("target", ["cpu", "sm_90", "gfx942"])
def test_the_sanitizers_probes_are_compiled_like_any_operation(service, folder, target):
    flags = folder / "fill.py", "--kernel", "fill(int32[:], 5)", "--target", target
    lines = tile_compile(*flags, "--emit", "tile")[0].decode().splitlines()
    lines.insert(-2, "%t = arith.constant dense<true> : tensor<8xi1>")
    lines.insert(-2, "tile.probe -1 (%t, %t : tensor<8xi1>, tensor<8xi1>)")
    probed = processes.write(folder / "probed.mlir", "\n".join(lines)), "--target", target
    image, facts, warnings = tile_compile(*probed, TILEC_SERVER=service.url)
    assert (image, facts["cache"], warnings) == (tile_compile(*probed)[0], "remote", [])
    assert facts["key"] != tile_compile(*flags)[1]["key"]


def test_a_token_guards_all_but_health_and_the_description(tmp_path):
    guarded = [("/v1/compile", order()), ("/v1/ir/" + "0" * 64, {}), ("/metrics", None)]
    with serving(tmp_path, TILEC_SERVER_TOKEN="hush\r\n") as service:
        for wrong in ("", "hush", "Bearer ", "Bearer hus", "Bearer hushh", "Basic hush"):
            for path, body in guarded:
                answer = service.ask(path, body, Authorization=wrong)
                assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
        statuses = [service.ask(*pair, Authorization="bearer hush").status for pair in guarded]
        assert statuses == [200, 400, 200]
        assert service.ask("/healthz").body == b"ok\n"
        assert service.ask("/healthz", method="HEAD").status == 200
        assert "/v1/compile" in json.loads(service.ask("/openapi.json").body)["paths"]
        assert "hush" not in service.log.read_text()


def test_each_request_has_a_line_and_a_count_in_which_its_text_is_only_text(tmp_path):
    with serving(tmp_path) as service:
        assert [service.compile().status for _ in range(2)] == [200, 200]
        with service.send(b'GET /"}\\\xe9?token=hush HTTP/1.1\r\n\r\n') as connection:
            assert Answer.read(connection).status == 404
        lines = [json.loads(line) for line in service.log.read_text().splitlines()]
        metrics = service.ask("/metrics").body.decode().splitlines()
    assert [
        (line["method"], line["path"], line["status"], line.get("cache")) for line in lines
    ] == [
        ("POST", "/v1/compile", 200, "miss"),
        ("POST", "/v1/compile", 200, "memory"),
        ("GET", '/"}\\\ufffd', 404, None),
    ]
    assert set(metrics) >= {
        "tilec_compiles_total 1",
        'tilec_hits_total{cache="memory"} 1',
        'tilec_requests_total{route="/v1/compile",status="200"} 2',
        'tilec_requests_total{route="other",status="404"} 1',
        'tilec_request_seconds_bucket{route="/v1/compile",le="+Inf"} 2',
    }
    sample = r'# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"\\]*"(,\w+="[^"\\]*")*\})? [\d.]+'
    assert all(re.fullmatch(sample, line) for line in metrics)


def test_a_new_service_finds_the_old_ones_work_on_disk(tmp_path):
    for cache in ("miss", "disk"):
        with serving(tmp_path) as service:
            assert service.compile().headers["Tilec-Cache"] == cache


# Every address, on a port that the test holds: a service that gets as far as binding fails.
EVERYWHERE = "0.0.0.0:{taken}"


@pytest.mark.parametrize(
    ("flags", "token", "status", "cause"),
    [
        (["--listen", EVERYWHERE], None, 2, "beyond loopback"),
        (["--listen", EVERYWHERE], "hush", 1, "cannot listen"),
        (["--listen", EVERYWHERE, "--no-auth"], None, 1, "cannot listen"),
        (["--no-auth"], "hush", 2, "TILEC_SERVER_TOKEN is set"),
        (["--listen", "8471"], None, 2, "takes HOST:PORT"),
        (["--listen", f"{HOST}:65536"], None, 2, "takes HOST:PORT"),
        (["--workers", "0"], None, 2, "from 1 to 4096"),
        (["--time-limit", "0"], None, 2, "positive"),
        (["--memory-limit", "2048"], None, 2, "at least 64M"),
    ],
)
def test_what_cannot_start_says_why(service, flags, token, status, cause):
    run = subprocess.run(
        [COMMANDS / "tile-serve", *(flag.format(taken=service.port) for flag in flags)],
        env=processes.environment(TILEC_SERVER_TOKEN=token),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert run.returncode == status and cause in run.stderr, run.stderr
