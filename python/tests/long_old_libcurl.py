"""The tests of remote caches, on the libcurl of RHEL 9 and that of Ubuntu 22.04."""

import pytest

import servers
from test_remote import *  # noqa: F403
from test_remote_faults import *  # noqa: F403
from test_remote_s3 import *  # noqa: F403

# These are about how libcurl is found.
del test_libcurl_is_loaded_only_for_a_remote, test_a_missing_library_costs_a_warning  # noqa: F821


@pytest.fixture(params=["7.76", "7.81"])
def machine(machine, request):
    library = servers.find_program(f"libcurl-{request.param}/lib/libcurl.so.4")
    machine.environment["LD_PRELOAD"] = library
    return machine


def test_no_other_libcurl_is_loaded(machine, nginx):
    steps = """
build(0)
loaded = [line for line in open("/proc/self/maps") if "libcurl.so" in line]
assert loaded and all("/libcurl-7." in line for line in loaded)
"""
    assert machine(f"http://{servers.HOST}:{nginx.port}", steps) == "miss"
