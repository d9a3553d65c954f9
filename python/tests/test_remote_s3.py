"""Sharing a cache through mocks of S3 and STS. long_remote.py has a real server."""

import datetime
import urllib.parse

import pytest

import servers
from machines import SECRET
from servers import HOST

ROLE = "arn:aws:iam::123456789012:role/ci+cache"


def test_s3_requests_are_signed_and_a_denial_is_a_miss(machine, tmp_path):
    def check(request):
        signed = servers.is_signed(request, "ID", f"{SECRET}/key", "eu-west-3")
        if not signed or request.headers["x-amz-security-token"] != f"{SECRET}-token":
            return 403, f"<Code>SignatureDoesNotMatch</Code>{request.headers}".encode()
        if not request.path.startswith("/bucket/"):
            return 404, b"<Code>NoSuchBucket</Code>"
        if request.command == "GET" and request.path not in server.objects:
            return 403, b"<Code>AccessDenied</Code>"

    url = "s3://bucket/env=ci"
    with servers.mock_http(check) as server:
        machine.environment.update(AWS_ENDPOINT_URL=server.url, AWS_REGION="eu-west-3")
        key = {
            "AWS_ACCESS_KEY_ID": "ID",
            "AWS_SECRET_ACCESS_KEY": f"{SECRET}/key",
            "AWS_SESSION_TOKEN": f"{SECRET}-token",
        }
        assert machine(url, **key) == "miss"
        assert [path[:-64] for path in server.objects] == ["/bucket/env%3Dci/ac/"]

        (tmp_path / ".aws").mkdir()
        lines = [f"{name.lower()} = {value}" for name, value in key.items()]
        (tmp_path / ".aws/credentials").write_text("\n".join(["[ci]", *lines]))
        assert machine(url, AWS_PROFILE="ci") == "remote"
        assert machine("s3://other", warning="NoSuchBucket", **key) == "miss"
        key["AWS_SECRET_ACCESS_KEY"] = SECRET
        assert machine(url, warning="403 (SignatureDoesNotMatch)", **key) == "miss"


def test_virtual_addressing_names_the_bucket_in_the_host(machine, tmp_path):
    """The mock is the proxy too, so that no name is looked up."""

    def check(request):
        if request.headers["Host"] != "bucket.store.test:9000":
            return 400, b""
        if not servers.is_signed(request, "ID", SECRET * 20, "us-east-1"):
            return 403, b"<Code>SignatureDoesNotMatch</Code>"

    url = f"s3://ID:{SECRET * 20}@bucket/team"
    with servers.mock_http(check) as server:
        machine.environment.update(AWS_ENDPOINT_URL="http://store.test:9000", all_proxy=server.url)
        assert machine(url, warning="status 400") == "miss"
        assert machine(url, AWS_S3_ADDRESSING_STYLE="virtual") == "miss"
        assert [path[:-64] for path in server.objects] == ["http://bucket.store.test:9000/team/ac/"]
        (tmp_path / ".aws").mkdir()
        (tmp_path / ".aws/config").write_text("[default]\ns3 =\n    addressing_style = virtual\n")
        assert machine(url) == "remote"


class Cloud:
    """S3, and an STS whose keys last `seconds`. `tokens` are those that it has been shown."""

    def __init__(self):
        self.seconds, self.tokens, self.answer = 3600, [], None

    def __call__(self, request):
        if request.command == "POST":
            return self.assume_role(dict(urllib.parse.parse_qsl(request.body.decode())))
        session = request.headers["x-amz-security-token"]
        signed = servers.is_signed(request, "TEMPORARY", f"{SECRET}/+key", "us-east-1")
        if not signed or session != f"{SECRET}-{self.latest}==":
            return 403, b"<Code>InvalidToken</Code>"

    def assume_role(self, form):
        self.tokens.append(token := form.pop("WebIdentityToken"))
        action = {"Action": "AssumeRoleWithWebIdentity", "Version": "2011-06-15"}
        if form != {**action, "RoleArn": ROLE, "RoleSessionName": "tilec"} or "bad" in token:
            return 400, f"<Code>InvalidIdentityToken</Code><Message>{token}</Message>".encode()
        self.latest = len(self.tokens)
        zone = datetime.timezone(datetime.timedelta(hours=-5))
        expiry = datetime.datetime.now(zone) + datetime.timedelta(seconds=self.seconds)
        key = f"""
            <Credentials>
              <SessionToken>{SECRET}-{self.latest}==</SessionToken>
              <SecretAccessKey>{SECRET}/+key</SecretAccessKey>
              <Expiration>{expiry.isoformat()}</Expiration>
              <AccessKeyId>TEMPORARY</AccessKeyId>
            </Credentials>"""
        return 200, self.answer or key.encode()


@pytest.fixture
def cloud(machine, tmp_path):
    """`machine` has what EKS gives a pod."""
    (tmp_path / "token").write_text(f"{SECRET}.first\r\n")
    with servers.mock_http(cloud := Cloud()) as server:
        machine.environment.update(
            AWS_ENDPOINT_URL=server.url,
            AWS_ROLE_ARN=ROLE,
            AWS_WEB_IDENTITY_TOKEN_FILE=tmp_path / "token",
        )
        yield cloud


def test_a_web_identity_gets_one_key_for_many_requests(machine, cloud):
    assert machine("s3://bucket", "build(0, 1)") == "miss miss"
    assert machine("s3://bucket", "build(0, 1, 2)") == "remote remote miss"
    assert cloud.tokens == [f"{SECRET}.first"] * 2


def test_a_key_that_nears_its_end_is_renewed_or_else_used_up(machine, cloud):
    machine("s3://bucket", "build(0, 1, 2, 3)")
    cloud.seconds, cloud.tokens = 280, []
    steps = "build(0); open('token', 'w').write('second'); build(1); "
    steps += "open('token', 'w').write('bad'); build(2, 3)"
    assert machine("s3://bucket", steps).split() == ["remote"] * 4
    assert cloud.tokens[:3] == [f"{SECRET}.first", "second", "bad"]


def test_a_web_identity_that_gets_no_key_says_why(machine, cloud, tmp_path, closed_port):
    url = "s3://bucket"
    machine(url, warning="token file", AWS_WEB_IDENTITY_TOKEN_FILE=SECRET)
    machine(url, warning="needs AWS_ROLE_ARN", AWS_ROLE_ARN=None)
    machine(url, warning="STS gave no key", AWS_ENDPOINT_URL_STS=f"http://{HOST}:{closed_port}")
    cloud.answer = b"<html>Please sign in</html>"
    machine(url, warning="its answer has none")
    (tmp_path / "token").write_text(f"{SECRET}.bad")
    cloud.tokens.clear()
    assert machine(url, "build(0, 1)", warning="400 (InvalidIdentityToken)") == "miss miss"
    assert len(cloud.tokens) == 1


def test_anonymous_requests_are_called_so(machine, closed_port):
    with servers.mock_http(lambda request: (403, b"<Code>AccessDenied</Code>")) as server:
        machine.environment["AWS_ENDPOINT_URL"] = server.url
        machine("s3://bucket", warning="(AccessDenied) to an anonymous request")
        machine(
            "s3://bucket",
            warning="a container's credentials are not supported",
            AWS_CONTAINER_CREDENTIALS_FULL_URI=f"http://{HOST}:{closed_port}",
            TILEC_CACHE_REMOTE_READ_ONLY=1,
        )
