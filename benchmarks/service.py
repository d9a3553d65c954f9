"""Measures tile-serve, and prints rows as JSON. benchmarks/run.py drives it.

service.py hits|cold|memory
"""

import contextlib
import http.client
import http.server
import json
import os
import re
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import tilec as ct
from compile_time import KERNELS, TILEC, find_kernel

ROOT = Path(__file__).resolve().parent.parent
HOST, TARGET, ROUNDS = "127.0.0.1", "sm_80", 5
Row = tuple[str, float, float, float, str, str]

STATIC_SITE = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
    uwsgi_temp_path tmp; scgi_temp_path tmp;
    access_log /dev/null; sendfile on; tcp_nopush on; keepalive_requests 1000000000;
    server {{ listen {host}:{port}; root .; }}
}}"""
POST_SCRIPT = 'wrk.method = "POST"; wrk.body = io.open("request.json"):read("*a")'


@contextlib.contextmanager
def running(*command: str | Path, **options: Any) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, text=True, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def serving(*command: str | Path, **settings: str) -> Iterator[tuple[int, int]]:
    """The process id and the port of a new service, or cluster, with an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "TILEC_CACHE_DIR": cache, **settings}
        command = command or ("tile-serve", "--listen", f"{HOST}:0")
        with running(*command, "--workers=1", env=environment, stdout=subprocess.PIPE) as process:
            assert process.stdout
            ready = next(line for line in process.stdout if re.match("Ready|tile-serve", line))
            yield process.pid, int(ready.rpartition(":")[2])


@contextlib.contextmanager
def serving_files(folder: Path) -> Iterator[int]:
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "nginx.conf").write_text(STATIC_SITE.format(host=HOST, port=port))
    nginx = ROOT / "build-servers/usr/sbin/nginx"
    with running(nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr") as process:
        while not (folder / "nginx.pid").exists():
            assert process.poll() is None, "nginx did not start"
            time.sleep(0.01)
        yield port


def post(connection: http.client.HTTPConnection, path: str, body: bytes, status: int) -> bytes:
    connection.request("POST", path, body)
    response = connection.getresponse()
    assert response.status == status, response.read()
    return response.read()


def make_command(kernel: str, case: str) -> list[str]:
    flags = f"--kernel={kernel}({TILEC[case]})", f"--target={TARGET}", "-o", "-", "--json"
    return ["tile-compile", f"{ROOT}/examples/kernels.py", *flags]


def capture_request(kernel: str) -> tuple[str, bytes]:
    """The path and the body that a tilec client sends."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            seen.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response_only(503)
            self.end_headers()

    with http.server.HTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://{HOST}:{server.server_port}"
        environment = {**os.environ, "TILEC_CACHE": "off", "TILEC_SERVER": url}
        subprocess.run(make_command(kernel, kernel), env=environment, capture_output=True)
    return seen[0]


def measure_rate(folder: Path, port: int, path: str, flags: list[str]) -> float:
    command = ["wrk", "-t1", "-d2s", *flags, f"http://{HOST}:{port}{path}"]
    report = subprocess.check_output(command, cwd=folder, text=True)
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(report.partition("Requests/sec:")[2].split()[0])


def hits() -> Iterator[Row]:
    path, body = capture_request("matmul")
    cluster = sys.executable, str(ROOT / "examples/cluster/start.py"), "--port=0", "--nodes=1"
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (_, alone), (_, proxied) = map(stack.enter_context, (serving(), serving(*cluster)))
        for port in (alone, proxied):
            answer = post(http.client.HTTPConnection(HOST, port), path, body, 200)
        (folder / "answer").write_bytes(answer)
        (folder / "request.json").write_bytes(body)
        (folder / "post.lua").write_text(POST_SCRIPT)
        static = stack.enter_context(serving_files(folder))
        sides = [
            (alone, path, ["-c64", "-spost.lua"]),
            (static, "/answer", ["-c64"]),
            (proxied, path, ["-c1000", "-spost.lua", "--timeout=10s"]),
        ]
        rounds = [[measure_rate(folder, *side) for side in sides] for _ in range(ROUNDS)]
    ours, peer, behind = map(statistics.median, zip(*rounds, strict=True))
    detail = (
        f"{ours:.0f} and {peer:.0f} a second; {behind:.0f} to 1,000 clients of a cluster; "
        f"{len(body)} bytes up, {len(answer)} down"
    )
    yield "Service hit, beside a static file from nginx", 1 / ours, 1 / peer, 3.0, detail, "us"


def compile_here(kernel: str, case: str) -> str:
    return str(ct.compile(find_kernel(kernel), TILEC[case], TARGET).cache)


def compile_in_new_process(kernel: str, case: str) -> str:
    run = subprocess.run(make_command(kernel, case), capture_output=True, check=True)
    return str(json.loads(run.stderr)["cache"])


def time_miss(build: Callable[[str, str], str], kernel: str, case: str, url: str) -> float:
    """`build` returns where the code came from."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TILEC_SERVER=url, TILEC_CACHE_DIR=cache)
        ct.cache.configure()  # Empties the memory tier.
        start = time.perf_counter()
        source = build(kernel, case)
        seconds = time.perf_counter() - start
    assert source == ("remote" if url else "miss"), source
    return seconds


def cold() -> Iterator[Row]:
    for label, build in [("JIT", compile_here), ("tile-compile", compile_in_new_process)]:
        pairs: dict[str, list[list[float]]] = {case: [] for case in ("warm-up", *KERNELS)}
        for _ in range(2 * ROUNDS + 1):
            with serving() as (_, port):
                for case, times in pairs.items():
                    kernel = case if case in KERNELS else "matmul"
                    urls = f"http://{HOST}:{port}", ""
                    times.append([time_miss(build, kernel, case, url) for url in urls])
        medians = [[*map(statistics.median, zip(*pairs[name], strict=True))] for name in KERNELS]
        named = zip(KERNELS, medians, strict=True)
        detail = ", ".join(f"{name} {1e3 * a:.0f}/{1e3 * b:.0f}" for name, (a, b) in named)
        ours, peer = map(statistics.mean, zip(*medians, strict=True))
        yield (
            f"Served cold compile, {label}, beside local",
            ours,
            peer,
            1 + 0.01 / peer,
            detail,
            "ms",
        )


def measure_resident(pid: int) -> int:
    """With that of its children."""
    try:
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for path in lists for child in path.read_text().split()]
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGESIZE") + sum(map(measure_resident, children))


def memory() -> Iterator[Row]:
    hit = capture_request("matmul")
    source = (ROOT / "examples/kernels.py").read_text()

    def choose(index: int) -> tuple[str, bytes, int]:
        def add(block: int) -> bytes:
            signature = f"add(float32[:], float32[:], float32[:], {block})"
            members = {"source": f"{source}# {index}", "kernel": signature, "target": TARGET}
            return json.dumps(members).encode()

        match index % 50:
            case 0:
                return "/v1/compile", add(256), 200
            case 1:
                return "/v1/compile", add(255), 422
            case 2:
                return "/v1/compile", b"{", 400
        return *hit, 200

    samples = []
    with serving(TILEC_CACHE_MEMORY_SIZE="1M") as (pid, port):
        for hundred in range(1250):
            with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
                for index in range(100 * hundred, 100 * hundred + 100):
                    post(connection, *choose(index))
            samples.append(measure_resident(pid))
    # Each part spans the life of one worker.
    first, last = max(samples[:250]), max(samples[-250:])
    yield "Service memory after 100,000 requests, and before", last, first, 1.05, "", "MiB"


if __name__ == "__main__":
    os.environ["no_proxy"] = HOST
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    parts = {"hits": hits, "cold": cold, "memory": memory}
    print(json.dumps([*parts[sys.argv[1]]()]))
