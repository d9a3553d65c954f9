"""Servers for the tests of remote caches: real ones and mocks, all on loopback."""

import contextlib
import hashlib
import hmac
import http.server
import re
import socket
import socketserver
import subprocess
import threading
import time
import urllib.parse
from pathlib import Path

HOST = "127.0.0.1"
PROGRAMS = Path(__file__).resolve().parents[2] / "build-servers"


def find_program(path):
    program = PROGRAMS / path
    assert program.exists(), f"{program} is missing: see Tests in docs/building.md"
    return program


@contextlib.contextmanager
def reserved_port():
    """Refuses connections, and is free only for a server that sets SO_REUSEADDR."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def running(command, folder, ports, **options):
    """Runs a server, from when all of `ports` answer."""
    log = folder / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            list(map(str, command)), cwd=folder, stdout=output, stderr=output, **options
        )
    try:
        deadline = time.monotonic() + 120
        for port in ports:
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
        yield server
    finally:
        server.kill()
        server.wait()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def make_certificate(folder, name="server"):
    """A self-signed certificate for HOST, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = (
        f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN={name} "
        f"-addext subjectAltName=IP:{HOST}"
    )
    subprocess.run(
        [*command.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True
    )
    return certificate, key


class Server:
    """`port` is plain, and `tls_port` has `certificate`.

    If it `checks_clients`, they need `client_certificate` there.
    """

    def __init__(self, folder, stack, checks_clients):
        self.folder = folder
        self.checks_clients = checks_clients
        self.client_certificate, self.client_key = make_certificate(folder, "client")
        self.port = stack.enter_context(reserved_port())
        self.tls_port = stack.enter_context(reserved_port())
        self.certificate, self.key = make_certificate(folder)
        stack.enter_context(running(self.prepare(), folder, [self.port, self.tls_port]))

    @classmethod
    @contextlib.contextmanager
    def start(cls, folder, checks_clients=False):
        with contextlib.ExitStack() as stack:
            yield cls(folder, stack, checks_clients)


class Nginx(Server):
    """/basic wants `user` and `password`, /bearer wants `token`, and /small takes little."""

    user, password, token = "alice", "hush/hush@1", "hush.token"

    def prepare(self):
        (self.folder / "users").write_text(f"{self.user}:{{PLAIN}}{self.password}\n")
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
                uwsgi_temp_path tmp; scgi_temp_path tmp;
                access_log off;
                server {{
                    listen {HOST}:{self.port};
                    listen {HOST}:{self.tls_port} ssl;
                    ssl_certificate {self.certificate};
                    ssl_certificate_key {self.key};
                    ssl_client_certificate {self.client_certificate};
                    ssl_verify_client {"on" if self.checks_clients else "off"};
                    root {self.folder}/data;
                    dav_methods PUT;
                    create_full_put_path on;
                    client_max_body_size 64m;
                    location /basic {{ auth_basic tilec; auth_basic_user_file users; }}
                    location /bearer {{
                        if ($http_authorization != "Bearer {self.token}") {{ return 401; }}
                    }}
                    location /small {{ client_max_body_size 10; }}
                }}
            }}""")
        nginx = find_program("usr/sbin/nginx")
        return [nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"]

    def entries(self):
        return sorted(path for path in (self.folder / "data").rglob("*") if path.is_file())


class Redis(Server):
    def prepare(self):
        return [
            *(find_program("usr/bin/redis-server"), "--bind", HOST, "--port", self.port),
            *(
                "--save",
                "",
                "--tls-port",
                self.tls_port,
                "--tls-ca-cert-file",
                self.client_certificate,
            ),
            *(() if self.checks_clients else ("--tls-auth-clients", "no")),
            *("--tls-cert-file", self.certificate, "--tls-key-file", self.key),
        ]

    @property
    def client(self):
        return [str(find_program("usr/bin/redis-cli")), "-h", HOST, "-p", str(self.port)]

    def call(self, *words):
        return subprocess.check_output([*self.client, *words], text=True).split()


@contextlib.contextmanager
def serving(handler):
    """A mock, whose `connections` counts those that it accepted."""

    class Mock(socketserver.ThreadingTCPServer):
        daemon_threads = True
        request_queue_size = 64
        connections = 0

        def verify_request(self, request, address):
            self.connections += 1
            return True

        def handle_error(self, request, address):
            """Clients hang up on these servers."""

    with Mock((HOST, 0), handler) as server:
        server.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def mock_stream(chunks):
    """Answers a connection's first bytes with `chunks(those bytes)`, and then stays silent."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            for chunk in chunks(self.request.recv(1 << 16)):
                if chunk is None:
                    return
                self.request.sendall(chunk)
            while self.request.recv(1 << 16):
                pass

    return serving(Handler)


@contextlib.contextmanager
def mock_http(intercept=lambda request: None):
    """Keeps `objects`, and lists its `requests`. `intercept` may give a status and a body."""
    objects, requests = {}, []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            self.body = b""
            self.answer(lambda: (200, objects[self.path]) if self.path in objects else (404, b""))

        def do_PUT(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(lambda: objects.update({self.path: self.body}) or (200, b""))

        def do_POST(self):
            self.body = self.rfile.read(int(self.headers["Content-Length"]))
            self.answer(lambda: (405, b""))

        def answer(self, serve):
            requests.append(self.command)
            status, body = intercept(self) or serve()
            self.send_response(status)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with serving(Handler) as server:
        server.objects, server.requests = objects, requests
        server.url = f"http://{HOST}:{server.port}"
        yield server


def is_signed(request, key_id, secret, region):
    """Checks AWS's Signature Version 4 as S3 does."""
    match = re.fullmatch(
        rf"AWS4-HMAC-SHA256 Credential={key_id}/(\d+/{region}/s3/aws4_request), ?"
        r"SignedHeaders=(\S+), ?Signature=(\w+)",
        request.headers.get("Authorization", ""),
    )
    if not match:
        return False
    scope, names, signature = match.groups()
    needed = {name.lower() for name in request.headers if name.lower().startswith("x-amz-")}
    if not {"host", "x-amz-content-sha256", *needed} <= set(names.split(";")):
        return False
    if request.headers["x-amz-content-sha256"] != hashlib.sha256(request.body).hexdigest():
        return False
    path = urllib.parse.urlsplit(request.path).path  # A proxy gets the whole URL.
    canonical = [
        *(request.command, urllib.parse.quote(urllib.parse.unquote(path)), ""),
        *(f"{name}:{request.headers[name]}" for name in names.split(";")),
        *("", names, request.headers["x-amz-content-sha256"]),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    text = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, digest])
    key = f"AWS4{secret}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex() == signature
