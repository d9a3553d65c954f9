"""Sharing a cache through nginx and Redis."""

import subprocess
import threading
import urllib.parse

import pytest

import processes
import servers
from machines import SECRET
from servers import HOST


@pytest.fixture(params=["http", "https", "redis", "rediss"])
def remote(request, machine):
    """The URL of a real server, which `machine` trusts."""
    scheme = request.param
    server = request.getfixturevalue("nginx" if "http" in scheme else "redis")
    machine.environment["SSL_CERT_FILE"] = server.certificate
    return f"{scheme}://{HOST}:{server.port if scheme in ('http', 'redis') else server.tls_port}"


def test_a_second_machine_compiles_only_what_is_new(machine, remote):
    assert machine(remote, "build(0, 1, 0)") == "miss miss memory"
    assert machine(remote, "build(0, 1, 2)") == "remote remote miss"


FORKS = """
from concurrent.futures import ThreadPoolExecutor
build(0)
children = []
with ThreadPoolExecutor(2) as threads:
    busy = [threads.submit(build, value) for value in (1, 2)]
    for value in (3, 4):
        children.append(os.fork())
        if not children[-1]:
            build(value)
            ct.cache.configure(remote="")  # Closes the store.
            build(0)
            os._exit(0)
assert not any(os.waitpid(child, 0)[1] for child in children)
build(5)
"""


def test_threads_and_forked_children_all_upload(machine, remote):
    quiet = {"PYTHONWARNINGS": "ignore"}
    assert machine(remote, FORKS, **quiet) == "miss miss miss miss"
    assert machine(remote, "build(*range(6))").split() == ["remote"] * 6


@pytest.mark.parametrize("remote", ["https", "rediss"], indirect=True)
def test_an_unknown_certificate_is_refused(machine, remote):
    assert machine(remote, warning="certificate", SSL_CERT_FILE=None) == "miss"


def test_a_hit_is_copied_to_the_root_byte_for_byte(machine, nginx, tmp_path):
    url = f"http://{HOST}:{nginx.port}/team/"
    disk = {"TILEC_CACHE": "disk", "TILEC_CACHE_DIR": tmp_path / "root"}
    assert [machine(url), machine(url, **disk), machine(url, **disk)] == ["miss", "remote", "disk"]
    (uploaded,), (copied,) = nginx.entries(), tmp_path.glob("root/*/*.tilec")
    assert uploaded == nginx.folder / "data/team/ac" / copied.stem
    assert uploaded.read_bytes() == copied.read_bytes()


def test_a_layer_comes_before_the_remote_whose_hits_keep_to_the_bounds(machine, tmp_path):
    layer, root = tmp_path / "layer", tmp_path / "root"
    with servers.mock_http() as server:
        machine(server.url, TILEC_CACHE="disk", TILEC_CACHE_DIR=layer)
        machine(server.url, "build(1, 2, 3)")
        server.requests.clear()
        settings = {"TILEC_CACHE": "disk", "TILEC_CACHE_DIR": root, "TILEC_CACHE_MAX_FILES": 2}
        sources = machine(server.url, "build(0, 1, 2, 3)", TILEC_CACHE_LAYERS=layer, **settings)
        assert (sources, server.requests) == ("layer remote remote remote", ["GET"] * 3)
    assert len(list(root.glob("*/*.tilec"))) == 2


def test_processes_of_one_root_upload_and_download_an_entry_once(machine, tmp_path):
    def race(root):
        settings = {"TILEC_CACHE": "disk", "TILEC_CACHE_DIR": tmp_path / root, "STEPS": "build(0)"}
        settings = {**machine.environment, "TILEC_CACHE_REMOTE": server.url, **settings}
        started = [processes.start(machine.script, **settings) for _ in range(4)]
        return sorted(processes.finish(process)[0][0][1] for process in started)

    with servers.mock_http() as server:
        assert race("first") == ["disk", "disk", "disk", "miss"]
        assert race("second") == ["disk", "disk", "disk", "remote"]
        assert server.requests == ["GET", "PUT", "GET"]


def test_read_only_never_writes_and_off_never_asks(machine):
    with servers.mock_http() as server:
        machine(server.url)
        server.requests.clear()
        assert machine(server.url, "build(0, 1)", TILEC_CACHE_REMOTE_READ_ONLY=1) == "remote miss"
        assert machine(server.url, TILEC_CACHE="off") == "off"
        assert server.requests == ["GET", "GET"]


def test_a_connection_is_used_again(machine):
    with servers.mock_http() as server:
        machine(server.url, "build(0, 1, 2)", TILEC_CACHE_REMOTE_READ_ONLY=1)
        assert (len(server.requests), server.connections) == (3, 1)


def test_compiling_does_not_wait_for_uploads_which_outlive_their_store(machine):
    everything_is_compiled = threading.Event()

    def hold_uploads(request):
        if request.path.startswith("/second"):
            everything_is_compiled.set()
        elif request.command == "PUT" and not everything_is_compiled.wait(30):
            return 500, b""

    with servers.mock_http(hold_uploads) as server:
        steps = f"build(0, 1); ct.cache.configure(remote='{server.url}/second'); build(2)"
        assert machine(server.url, steps) == "miss miss miss"
        assert len(server.objects) == 3


def test_libcurl_is_loaded_only_for_a_remote(machine, nginx):
    steps = """
build(0)
assert ("libcurl" in open("/proc/self/maps").read()) == {}
"""
    assert machine(None, steps.format(False)) == "miss"
    assert machine(f"http://{HOST}:{nginx.port}", steps.format(True)) == "miss"


def test_a_missing_library_costs_a_warning(machine, closed_port, tmp_path):
    for name in ("libcurl.so.4", "libcurl-gnutls.so.4"):
        (tmp_path / name).write_text("not a library")
    url = f"http://{HOST}:{closed_port}"
    assert machine(url, warning="cannot load libcurl", LD_LIBRARY_PATH=tmp_path) == "miss"


def test_http_credentials_come_from_the_url_or_netrc(machine, nginx, tmp_path):
    def url(login=""):
        return f"http://{login}{HOST}:{nginx.port}/basic"

    assert machine(url(f"alice:{SECRET}-wrong@"), warning="HTTP status 401") == "miss"
    login = f"alice:{urllib.parse.quote(nginx.password, safe='')}@"
    assert machine(url(login), TILEC_CACHE_REMOTE_TOKEN="unused") == "miss"
    netrc = tmp_path / ".netrc"
    netrc.write_text(f"machine {HOST} login alice password {nginx.password}\n")
    assert machine(url()) == "remote"
    assert machine(url(), NETRC=netrc.rename(tmp_path / "other")) == "remote"


def test_a_netrc_that_is_renewed_takes_effect(machine, nginx, tmp_path):
    url = f"http://{HOST}:{nginx.port}/basic"
    (tmp_path / ".netrc").write_text(f"default login alice password {nginx.password}\n")
    machine(url, "build(0, 1)")
    steps = "build(0); open('.netrc', 'w').write('default login bob password x'); build(1)"
    assert machine(url, steps, warning="401") == "remote miss"


def test_a_bearer_token_comes_from_its_variable(machine, nginx):
    url = f"http://{HOST}:{nginx.port}/bearer"
    assert machine(url, TILEC_CACHE_REMOTE_TOKEN=nginx.token) == "miss"
    assert machine(url, TILEC_CACHE_REMOTE_TOKEN=nginx.token + "\n") == "remote"
    two_lines = nginx.token + "\r\nHost: other"
    assert machine(url, warning="line break", TILEC_CACHE_REMOTE_TOKEN=two_lines) == "miss"


def test_redis_takes_a_user_a_password_and_a_database(machine, redis):
    redis.call("ACL", "SETUSER", "ci", "on", f">{SECRET}1", "~tilec:*", "+get", "+set", "+select")
    redis.call("CONFIG", "SET", "requirepass", f"{SECRET}2")
    server = f"{HOST}:{redis.port}/3"
    assert machine(f"redis://{server}", warning="NOAUTH") == "miss"
    assert machine(f"redis://ci:{SECRET}2@{server}", warning="WRONGPASS") == "miss"
    assert machine(f"redis://ci:{SECRET}1@{server}") == "miss"
    assert machine(f"redis://:{SECRET}2@{server}") == "remote"
    assert machine(f"redis://{SECRET}2@{server}") == "remote"
    assert machine(f"redis://ci@{server}", TILEC_CACHE_REMOTE_TOKEN=f"{SECRET}1") == "remote"
    (key,) = redis.call("--no-auth-warning", "-a", f"{SECRET}2", "-n", "3", "KEYS", "*")
    assert key.startswith("tilec:") and len(key) == 70


def test_redis_may_close_an_idle_connection(machine, redis):
    url = f"redis://{HOST}:{redis.port}"
    machine(url, "build(0, 1)")
    kill = [*redis.client, "CLIENT", "KILL", "TYPE", "normal"]
    steps = f"import subprocess; build(0); assert int(subprocess.check_output({kill})); build(1)"
    assert machine(url, steps) == "remote remote"


@pytest.mark.parametrize(
    ("kind", "scheme", "refusal"),
    [(servers.Nginx, "https", "status 400"), (servers.Redis, "rediss", "client certificate")],
)
def test_a_server_may_ask_for_a_client_certificate(machine, tmp_path, kind, scheme, refusal):
    def run(certificate=None, key=None, **options):
        files = {"TILEC_CACHE_REMOTE_CERT": certificate, "TILEC_CACHE_REMOTE_KEY": key}
        url = f"{scheme}://{HOST}:{server.tls_port}"
        return machine(url, SSL_CERT_FILE=server.certificate, **files, **options)

    with kind.start(tmp_path, checks_clients=True) as server:
        certificate, key = server.client_certificate, server.client_key
        assert run(certificate, key) == "miss"
        both = tmp_path / "both.pem"
        both.write_text(key.read_text() + certificate.read_text())
        assert run(both) == "remote"
        assert run(warning=refusal) == "miss"
        assert run(*servers.make_certificate(tmp_path, "stranger"), warning=refusal) == "miss"
        assert run(key=key, warning="TILEC_CACHE_REMOTE_CERT is not") == "miss"
        locked = tmp_path / "locked.key"
        encrypt = ["openssl", "pkey", "-aes128", "-passout", f"pass:{SECRET}", "-in", key]
        subprocess.run([*encrypt, "-out", locked], check=True)
        for unusable in (None, server.key, locked, tmp_path / "absent"):
            assert run(certificate, unusable, warning="PEM files of one pair") == "miss"


@pytest.mark.parametrize(
    ("url", "warning"),
    [
        ("ftp://me:hush@{}", "scheme is not http"),
        ("me:hush@{}", "no scheme"),
        ("http://{}/hush@x", "percent-encode"),
        ("redis://:hush@{}/hush", "number of a database"),
        ("s3://me:hush@{}", "names a bucket"),
    ],
)
def test_an_unusable_url_costs_one_warning(machine, closed_port, url, warning):
    url = url.format(f"{HOST}:{closed_port}")
    assert machine(url, "build(0, 1)", warning=warning) == "miss miss"


@pytest.mark.parametrize("command", ["path", "stats", "stats --json", "list", "verify"])
def test_tile_cache_shows_no_credential(command, closed_port, monkeypatch):
    monkeypatch.setenv("TILEC_CACHE_REMOTE", f"http://me:{SECRET}@{HOST}:{closed_port}")
    monkeypatch.setenv("TILEC_CACHE_REMOTE_TOKEN", SECRET)
    monkeypatch.setenv("TILEC_LOG", "1")
    output = subprocess.check_output(["tile-cache", *command.split()], stderr=subprocess.STDOUT)
    assert SECRET.encode() not in output
