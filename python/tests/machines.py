"""Processes that stand for machines which share nothing but a remote cache."""

import os
import re

import pytest

import processes
import servers

# Every credential in the tests has this in it.
SECRET = "hush"

MAIN = """
    import hashlib, json, os
    import tilec as ct

    @ct.kernel
    def kernel(out, VALUE: ct.Constant[int]):
        ct.store(out, (0,), ct.full((1,), VALUE, ct.int32))

    results = []

    def build(*values):
        for value in values:
            compiled = ct.compile(kernel, f"int32[:], {value}")
            results.append([value, compiled.cache, hashlib.sha256(compiled.binary).hexdigest()])

    exec(os.environ["STEPS"])
    print(json.dumps(results))
"""


class Machines:
    """Calling one runs `steps` in a new process, and returns where its kernels came from.

    It checks that they have the bytes that they have with the cache off, that no credential was
    printed or logged, and that the one warning has `warning` in it, or that there is none.
    """

    def __init__(self, home, closed_port, digests):
        self.script = processes.write(home / "main.py", MAIN)
        self.digests = digests
        inherited = re.compile("AWS_.*|NETRC|SSL_CERT_FILE|.*_PROXY", re.IGNORECASE)
        self.environment = {
            **dict.fromkeys(filter(inherited.fullmatch, os.environ)),
            "HOME": home,
            "TILEC_CACHE": "memory",
            "TILEC_LOG": 1,
            # A busy machine must not look like a slow server.
            "TILEC_CACHE_REMOTE_TIMEOUT": 60,
            # Whatever goes wrong, no request leaves this machine.
            "all_proxy": f"http://{servers.HOST}:{closed_port}",
            "no_proxy": servers.HOST,
            "AWS_ENDPOINT_URL": f"http://{servers.HOST}:{closed_port}",
        }

    def run(self, steps, **settings):
        return processes.run(self.script, **{**self.environment, "STEPS": steps, **settings})

    def __call__(self, remote, steps="build(0)", warning=None, **settings):
        results, self.log = self.run(steps, TILEC_CACHE_REMOTE=remote, **settings)
        assert all(digest == self.digests[value] for value, _, digest in results)
        assert SECRET not in "".join(self.log)
        warnings = [line for line in self.log if "warning" in line]
        assert len(warnings) == (warning is not None), self.log
        assert all(warning in line for line in warnings), warnings
        return " ".join(source for _, source, _ in results)


@pytest.fixture(scope="module")
def closed_port():
    with servers.reserved_port() as port:
        yield port


@pytest.fixture(scope="module")
def digests(tmp_path_factory, closed_port):
    plain = Machines(tmp_path_factory.mktemp("plain"), closed_port, None)
    results, _ = plain.run("build(*range(6))", TILEC_CACHE="off")
    return {value: digest for value, _, digest in results}


@pytest.fixture
def machine(tmp_path, closed_port, digests):
    return Machines(tmp_path, closed_port, digests)


@pytest.fixture
def nginx(tmp_path_factory):
    with servers.Nginx.start(tmp_path_factory.mktemp("nginx")) as server:
        yield server


@pytest.fixture
def redis(tmp_path_factory):
    with servers.Redis.start(tmp_path_factory.mktemp("redis")) as server:
        yield server
