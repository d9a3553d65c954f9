"""A remote that is down, slow, full or sends garbage changes no result, and is soon left alone."""

import itertools
import random
import time

import pytest

import servers
from machines import SECRET
from servers import HOST

THREE = "build(0, 1, 2)"
SHORT = {"TILEC_CACHE_REMOTE_TIMEOUT": 0.3}


@pytest.mark.parametrize("scheme", ["http", "redis", "s3"])
def test_a_server_that_is_down_is_tried_once(machine, closed_port, scheme):
    address = f"{HOST}:{closed_port}"
    url = f"{scheme}://me:{SECRET}@{'bucket' if scheme == 's3' else address}"
    assert machine(url, THREE, warning="connect") == "miss miss miss"
    assert sum("will try again" in line and "warning" not in line for line in machine.log) == 1


def trickle(start):
    yield start
    while True:
        time.sleep(0.02)
        yield b"x"


def flood(start, piece=b"x"):
    return itertools.chain([start], itertools.repeat(piece * 65536))


OK = b"HTTP/1.1 200 OK\r\n"
NOISE = random.Random(0).randbytes(4096)

# What a server sends, given the request; None hangs up. Then a part of the warning.
FAULTS = {
    "http-silent": (lambda _: [], "in time"),
    "https-silent": (lambda _: [], "in time"),
    "http-trickle": (lambda _: trickle(OK + b"\r\n"), "in time"),
    "http-hang-up": (lambda _: [None], "returned nothing"),
    "http-cut": (lambda _: [OK + b"Content-Length: 9\r\n\r\nTILEC", None], "partial"),
    "http-noise": (lambda _: [NOISE, None], "cannot read"),
    "http-echo": (lambda request: [request, None], "cannot read"),
    "http-error": (lambda _: [b"HTTP/1.1 503 hush\r\n\r\nhush", None], "status 503"),
    "http-redirect": (lambda _: [b"HTTP/1.1 302 \r\nLocation: /x\r\n\r\n", None], "status 302"),
    "http-huge": (lambda _: [OK + b"Content-Length: 99999999999\r\n\r\n"], "size exceeded"),
    "http-endless-body": (lambda _: flood(OK + b"\r\n"), "size exceeded"),
    "http-endless-headers": (lambda _: flood(OK, b"A: b\r\n"), "size exceeded"),
    "redis-silent": (lambda _: [], "in time"),
    "redis-trickle": (lambda _: trickle(b"$99999\r\n"), "in time"),
    "redis-hang-up": (lambda _: [None], "closed the connection"),
    "redis-cut": (lambda _: [b"$9\r\nTILEC", None], "closed the connection"),
    "redis-noise": (lambda _: [NOISE], "not one that Redis would give"),
    "redis-bad-length": (lambda _: [b"$x\r\n"], "not one that Redis would give"),
    "redis-echo": (lambda request: [b"-ERR %r\r\n" % request], "with an error"),
    "redis-huge-array": (lambda _: [b"*2000000000\r\n"], "not one that Redis would give"),
    "redis-endless-line": (lambda _: flood(b"+"), "too long"),
    "redis-endless-length": (lambda _: flood(b"$", b"1"), "too long"),
    "redis-endless-string": (lambda _: flood(b"$999999999\r\n"), "too long"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_gets_one_request(machine, fault):
    chunks, warning = FAULTS[fault]
    with servers.mock_stream(chunks) as server:
        url = f"{fault.split('-')[0]}://me:{SECRET}@{HOST}:{server.port}"
        settings = SHORT if warning == "in time" else {}
        assert machine(url, THREE, warning=warning, **settings) == "miss miss miss"
        assert server.connections == 1


def test_a_server_that_answers_everything_with_a_page_gets_three_look_ups(machine):
    with servers.mock_http(lambda request: (200, b"<html>Please sign in</html>")) as server:
        sources = machine(server.url, "build(*range(6))", warning="not sound entries")
        assert sources.split() == ["miss"] * 6
        assert server.requests.count("GET") == 3


def test_damaged_and_misplaced_entries_miss_and_are_repaired(machine, nginx):
    url = f"http://{HOST}:{nginx.port}"
    machine(url, "build(0, 1)")
    first, second = nginx.entries()
    sound = first.read_bytes()
    second.write_bytes(sound)
    first.write_bytes(sound[:200] + bytes([sound[200] ^ 1]) + sound[201:])
    assert machine(url, "build(0, 1)") == "miss miss"
    assert machine(url, "build(0, 1)") == "remote remote"


def test_a_full_http_server_gets_one_upload_and_still_hits(machine):
    def refuse(request):
        if request.command == "PUT" and server.objects:
            return 507, b""

    with servers.mock_http(refuse) as server:
        machine(server.url)
        server.requests.clear()
        assert machine(server.url, "build(1, 2, 3, 0)", warning="507") == "miss miss miss remote"
        assert server.requests.count("PUT") == 1


def test_nginx_may_refuse_an_entry_for_its_size(machine, nginx):
    assert machine(f"http://{HOST}:{nginx.port}/small", THREE, warning="413") == "miss miss miss"
    assert nginx.entries() == []


def test_a_full_redis_still_hits(machine, redis):
    url = f"redis://{HOST}:{redis.port}"
    machine(url)
    redis.call("CONFIG", "SET", "maxmemory", "1")
    assert machine(url, "build(1, 2, 3, 0)", warning="OOM") == "miss miss miss remote"


def test_exit_waits_out_one_upload_that_hangs(machine):
    def hang(request):
        if request.command == "PUT":
            request.rfile.read()

    with servers.mock_http(hang) as server:
        sources = machine(server.url, THREE, warning="write to", TILEC_CACHE_REMOTE_TIMEOUT=2)
        assert sources == "miss miss miss"
        assert server.requests.count("PUT") == 1
