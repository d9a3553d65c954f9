"""Measures tile-serve, and prints rows as JSON. benchmarks/run.py drives it.

service.py hits|cold|memory
"""

import contextlib
import http.client
import http.server
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tilec as ct
from compile_time import KERNELS, TILEC, compile_with_tilec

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
        signature = f"{kernel}({TILEC[kernel]})"
        command = ["tile-compile", f"{ROOT}/examples/kernels.py", "--kernel", signature, "-o", "-"]
        url = f"http://{HOST}:{server.server_port}"
        environment = {**os.environ, "TILEC_CACHE": "off", "TILEC_SERVER": url}
        subprocess.run([*command, "--target", TARGET], env=environment, capture_output=True)
    return seen[0]


def measure_rate(folder: Path, port: int, path: str, flags: list[str]) -> float:
    command = ["wrk", "-t1", "-c64", "-d2s", *flags, f"http://{HOST}:{port}{path}"]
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
        script = ["-spost.lua"]
        sides = [(alone, path, script), (static, "/answer", []), (proxied, path, script)]
        rounds = [[measure_rate(folder, *side) for side in sides] for _ in range(ROUNDS)]
    ours, peer, behind = map(statistics.median, zip(*rounds, strict=True))
    detail = (
        f"{ours:.0f} and {peer:.0f} a second; {behind:.0f} behind the cluster's nginx; "
        f"{len(body)} bytes up, {len(answer)} down"
    )
    yield "Service hit, beside a static file from nginx", 1 / ours, 1 / peer, 3.0, detail, "us"


def time_compiles(url: str) -> list[float]:
    os.environ["TILEC_SERVER"] = url
    times = []
    with tempfile.TemporaryDirectory() as cache:
        ct.cache.configure(directory=cache)
        before = ct.cache.stats()["compiles"]
        for kernel, case in [("matmul", "warm-up"), *zip(KERNELS, KERNELS, strict=True)]:
            start = time.perf_counter()
            compile_with_tilec(kernel, case, TARGET)
            times.append(time.perf_counter() - start)
        assert ct.cache.stats()["compiles"] - before == (0 if url else len(times))
    return times[1:]


def cold() -> Iterator[Row]:
    served, local = [], []
    for _ in range(2 * ROUNDS + 1):
        with serving() as (_, port):
            served.append(time_compiles(f"http://{HOST}:{port}"))
        local.append(time_compiles(""))
    ours, peer = ([*map(statistics.median, zip(*runs, strict=True))] for runs in (served, local))
    pairs = zip(KERNELS, ours, peer, strict=True)
    detail = ", ".join(f"{name} {1e3 * a:.0f}/{1e3 * b:.0f}" for name, a, b in pairs)
    means = statistics.mean(ours), statistics.mean(peer)
    yield "Cold compile through it, beside a local one", *means, 1 + 0.01 / means[1], detail, "ms"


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
    yield "Its memory after 100,000 requests, beside before", last, first, 1.05, "", "MiB"


if __name__ == "__main__":
    os.environ["no_proxy"] = HOST
    parts = {"hits": hits, "cold": cold, "memory": memory}
    print(json.dumps([*parts[sys.argv[1]]()]))
