"""Starts tile-serve and talks to it, all on loopback."""

import contextlib
import http.client
import json
import re
import socket
import subprocess
import time
import urllib.parse
from pathlib import Path
from typing import NamedTuple

import processes
import servers
from servers import HOST

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = Path(processes.PACKAGE_PARENT).parent / "bin"

SOURCE = """\
import tilec as ct


@ct.kernel
def fill(out, VALUE: ct.Constant[int]):
    ct.store(out, (0,), ct.full((4,), VALUE, ct.int32))
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


def order(value=0, **members):
    return {"source": SOURCE, "kernel": f"fill(int32[:], {value})", "target": "cpu", **members}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @classmethod
    def read(cls, connection):
        response = http.client.HTTPResponse(connection)
        response.begin()
        return cls(response.status, response.headers, response.read())

    @property
    def error(self):
        return json.loads(self.body)["error"]


class Endpoint:
    def __init__(self, url, pid):
        self.url, self.pid = url, int(pid)
        self.port = urllib.parse.urlsplit(url).port

    def connect(self):
        return socket.create_connection((HOST, self.port), timeout=120)

    def send(self, data):
        """Returns the connection, for `Answer.read`."""
        connection = self.connect()
        connection.sendall(data)
        return connection

    def ask(self, path, body=None, method=None, **headers):
        if isinstance(body, dict):
            body = json.dumps(body)
        with contextlib.closing(http.client.HTTPConnection(HOST, self.port, 120)) as connection:
            connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())

    def compile(self, value=0, **members):
        return self.ask("/v1/compile", order(value, **members))

    def begin(self, body):
        """Sends a request for a compile, and does not wait for the answer."""
        text = json.dumps(body).encode()
        head = b"POST /v1/compile HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(text)
        return self.send(head + text)

    def metric(self, name):
        lines = self.ask("/metrics").body.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"tilec_{name}"))

    def workers(self):
        lists = Path(f"/proc/{self.pid}/task").glob("*/children")
        return [int(pid) for path in lists for pid in path.read_text().split()]


@contextlib.contextmanager
def serving(folder, *flags, **settings):
    """A service with one worker and its own cache, unless `flags` and `settings` say otherwise."""
    flags = flags if "--workers" in flags else (*flags, "--workers", "1")
    environment = processes.environment(**{"TILEC_CACHE_DIR": folder / "served", **settings})
    log = folder / "service.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [COMMANDS / "tile-serve", "--listen", f"{HOST}:0", *flags],
            env=environment,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as process,
    ):
        try:
            ready = re.fullmatch(r"tile-serve is listening on (\S+)\n", process.stdout.readline())
            assert ready, log.read_text()
            service = Endpoint(ready[1], process.pid)
            service.process, service.log = process, log
            yield service
        finally:
            process.kill()


class Gate:
    """Stands for ptxas, and holds each compile for an NVIDIA target until it is opened."""

    def __init__(self, folder):
        self.folder = folder
        self.program = processes.write(
            folder / "gate",
            """\
            #!/bin/sh
            [ "$1" = --version ] && exit
            folder=$(dirname "$0")
            echo $$ >>"$folder/held"
            while [ -d "$folder" ] && [ ! -e "$folder/open" ]; do sleep 0.02; done
            printf '\\177ELF' >"$5"
            """,
        )
        self.program.chmod(0o755)
        (folder / "held").touch()

    def held(self):
        """The ids of all the processes that have come to the gate."""
        return (self.folder / "held").read_text().split()

    def open(self):
        (self.folder / "open").touch()


@contextlib.contextmanager
def gated(folder):
    gate = Gate(folder)
    try:
        yield gate
    finally:
        gate.open()


def tile_compile(file, *flags, **settings):
    """The bytes, the --json facts and the lines of standard error; or for a failure those lines."""
    run = subprocess.run(
        [COMMANDS / "tile-compile", file, "-o", "-", "--json", *flags],
        env=processes.environment(**{"TILEC_CACHE": "off", "no_proxy": HOST, **settings}),
        capture_output=True,
        timeout=120,
    )
    lines = run.stderr.decode().splitlines()
    return lines if run.returncode else (run.stdout, json.loads(lines[-1]), lines[:-1])


def capture_request(file, *flags):
    """The path and the JSON that a client sends for a kernel."""
    seen = []

    def keep(request):
        seen.append((request.path, json.loads(request.body)))
        return 503, b""

    with servers.mock_http(keep) as mock:
        tile_compile(file, *flags, TILEC_SERVER=mock.url)
    (request,) = seen
    return request
