"""Remote caches with programs from conda-forge. `make test-remote-long` runs these."""

import contextlib
import json
import subprocess

import pytest

import servers
from machines import SECRET
from servers import HOST

IDENTITIES = {
    "writer": ["Admin", "Read", "Write"],
    "reader": ["Read"],
}


@pytest.fixture(scope="module")
def seaweedfs(tmp_path_factory):
    """The URL of an S3 server that has `bucket`."""
    folder = tmp_path_factory.mktemp("seaweedfs")
    identities = [
        {
            "name": name,
            "credentials": [{"accessKey": name, "secretKey": f"{SECRET}/{name}"}],
            "actions": actions,
        }
        for name, actions in IDENTITIES.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    with contextlib.ExitStack() as stack:
        ports = {
            f"{part}.port{kind}": stack.enter_context(servers.reserved_port())
            for part in ("master", "volume", "filer", "s3")
            for kind in ("", ".grpc")
        }
        command = [
            *(servers.find_program("conda/bin/weed"), "server", "-s3", "-s3.config=s3.json"),
            *(f"-ip={HOST}", f"-ip.bind={HOST}", "-master.telemetry=false", "-s3.port.iceberg=0"),
            *("-dir=.", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
            *("-master.volumeSizeLimitMB=8", "-volume.max=32", "-volume.minFreeSpace=0"),
            *(f"-{name}={port}" for name, port in ports.items()),
        ]
        stack.enter_context(servers.running(command, folder, ports.values(), env={"HOME": folder}))
        url = f"http://{HOST}:{ports['s3.port']}"
        create_bucket(url)
        yield url


def create_bucket(url):
    command = (
        "curl -q --fail --silent --show-error --noproxy * --retry 30 --retry-delay 1 -X PUT "
        f"--aws-sigv4 aws:amz:us-east-1:s3 --user writer:{SECRET}/writer {url}/bucket"
    )
    subprocess.run(command.split(), check=True)


@pytest.fixture
def s3(machine, seaweedfs):
    def run(user, prefix, *arguments, secret=None, **options):
        key = {"AWS_ACCESS_KEY_ID": user, "AWS_SECRET_ACCESS_KEY": secret or f"{SECRET}/{user}"}
        return machine(f"s3://{prefix}", *arguments, AWS_ENDPOINT_URL=seaweedfs, **key, **options)

    return run


@pytest.mark.parametrize("prefix", ["bucket", "bucket/team=a+b/é/"])
def test_a_second_machine_compiles_only_what_is_new(s3, prefix):
    assert s3("writer", prefix, "build(0, 1)") == "miss miss"
    assert s3("writer", prefix, "build(0, 1, 2)") == "remote remote miss"


def test_a_reader_that_may_not_write_still_hits(s3):
    s3("writer", "bucket/readers")
    assert s3("reader", "bucket/readers", "build(1, 0)", warning="AccessDenied") == "miss remote"
    assert s3("reader", "bucket/readers", "build(1)", TILEC_CACHE_REMOTE_READ_ONLY=1) == "miss"


def test_wrong_settings_are_named(s3):
    assert s3("writer", "bucket", warning="SignatureDoesNotMatch", secret=SECRET) == "miss"
    assert s3("nobody", "bucket", warning="InvalidAccessKeyId") == "miss"
    assert s3("reader", "other", warning="NoSuchBucket") == "miss"
