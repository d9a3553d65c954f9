"""Runs a whole cluster on this machine's loopback: nginx, tile-serve nodes and Redis.

It prints a line for each process, with its id and URL, and runs until SIGTERM or Ctrl-C. A process
that dies is left dead, so that you can watch the others cope.
"""

import argparse
import contextlib
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
HOST = "127.0.0.1"
# `make cluster` unpacks Debian's servers in the first two.
FOLDERS = [HERE.parents[1] / "build-servers/usr" / name for name in ("bin", "sbin")]
PATH = os.pathsep.join(map(str, [*FOLDERS, os.environ.get("PATH", ""), "/usr/sbin"]))


@contextlib.contextmanager
def running(
    name: str, *arguments: str, stop: int = signal.SIGTERM, **options: Any
) -> Iterator[subprocess.Popen[str]]:
    program = shutil.which(name, path=PATH)
    if not program:
        sys.exit(f"{name} was not found; `make cluster` provides it")
    # In a session of its own it misses Ctrl-C, and is stopped in its turn.
    command = [os.path.abspath(program), *arguments]
    with subprocess.Popen(command, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)


@contextlib.contextmanager
def reserved(port: int) -> Iterator[int]:
    """Keeps `port`, or for 0 a free one, for a server that sets SO_REUSEADDR."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            holder.bind((HOST, port))
        except (OSError, OverflowError) as error:
            sys.exit(f"cannot use the port {port}: {error}")
        yield holder.getsockname()[1]


def announce(name: str, process: subprocess.Popen[str], scheme: str, port: int) -> None:
    """Waits until the process listens."""
    while process.poll() is None:
        with contextlib.suppress(ConnectionError), socket.create_connection((HOST, port)):
            print(name, process.pid, f"{scheme}://{HOST}:{port}", flush=True)
            return
        time.sleep(0.02)
    sys.exit(f"{name} did not start")


def start_redis(stack: contextlib.ExitStack, folder: Path) -> str:
    """Returns a URL that has the password."""
    port, password = stack.enter_context(reserved(0)), secrets.token_hex(16)
    (folder / "access.conf").write_text(
        f"bind {HOST}\nport {port}\nuser tilec on >{password} ~tilec:* +get +set +select\n"
    )
    redis = running("redis-server", str(HERE / "redis.conf"), cwd=folder, stdout=sys.stderr)
    announce("redis", stack.enter_context(redis), "redis", port)
    return f"redis://tilec:{password}@{HOST}:{port}"


def start_node(stack: contextlib.ExitStack, store: str, flags: list[str]) -> int:
    """Returns the port."""
    environment = {**os.environ, "TILEC_CACHE": "memory", "TILEC_CACHE_REMOTE": store}
    node = stack.enter_context(
        running(
            "tile-serve", "--listen", f"{HOST}:0", *flags, env=environment, stdout=subprocess.PIPE
        )
    )
    assert node.stdout
    line = node.stdout.readline()
    if not line:
        sys.exit("a node did not start")
    port = int(line.rpartition(":")[2])
    announce("node", node, "http", port)
    return port


def start_nginx(stack: contextlib.ExitStack, folder: Path, port: int, nodes: list[int]) -> None:
    shutil.copy(HERE / "nginx.conf", folder)
    (folder / "listen.conf").write_text(f"listen {HOST}:{port} backlog=4096;\n")
    (folder / "nodes.conf").write_text("".join(f"server {HOST}:{node};\n" for node in nodes))
    flags = ["-p", str(folder), "-c", "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
    nginx = stack.enter_context(running("nginx", *flags, stop=signal.SIGQUIT))
    announce("nginx", nginx, "http", port)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to each node.")
    parser.add_argument("--port", type=int, default=8471, help="nginx's; 0 is any free one")
    parser.add_argument("--nodes", type=int, default=3)
    options, flags = parser.parse_known_args()
    if options.nodes < 1:
        parser.error("--nodes must be at least 1")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit(0))

    with contextlib.ExitStack() as stack:
        port = stack.enter_context(reserved(options.port))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tilec-cluster-")))
        store = start_redis(stack, folder)
        nodes = [start_node(stack, store, flags) for _ in range(options.nodes)]
        start_nginx(stack, folder, port, nodes)
        print(f"Ready: export TILEC_SERVER=http://{HOST}:{port}", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
