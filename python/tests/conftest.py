"""Gives the run a cache root of its own, and runs each test that takes `device` everywhere.

def test_doubles(device):
    x = np.arange(8, dtype=np.float32)
    device.launch((1,), double, (x,))
"""

import ctypes
import os
import tempfile

import pytest

import cache_site
import devices
import processors
from installation import prefix  # noqa: F401 (a fixture)
from machines import closed_port, digests, machine, nginx, redis  # noqa: F401 (fixtures)

# The settings that describe the machine. Any other would change what a test sees.
KEPT_SETTINGS = ("TILEC_PTXAS", "TILEC_NUM_THREADS")


def pytest_addoption(parser):
    parser.addoption(
        "--devices",
        metavar="NAME,...",
        help=f"where kernels run, of {', '.join(devices.ALL)} (default: all; gpu if there is one)",
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "large: too big to simulate; runs on cpu and gpu only")
    config.addinivalue_line("markers", "hardware: runs on gpu only")
    config.addinivalue_line("markers", "products: runs on simulated Blackwell GPUs too")
    config.addinivalue_line("markers", "portable: runs as compiled for the other CPU targets too")

    scratch = tempfile.TemporaryDirectory(prefix="tilec-tests-")
    config.add_cleanup(scratch.cleanup)
    for name in list(os.environ):
        if name.startswith("TILEC_") and name not in KEPT_SETTINGS:
            del os.environ[name]
    os.environ["TILEC_CACHE_DIR"] = f"{scratch.name}/tilec"
    os.environ["TILEC_TMP_DIR"] = scratch.name
    os.environ["TRITON_CACHE_DIR"] = f"{scratch.name}/triton"


@pytest.fixture
def site():
    with cache_site.open_site() as site:
        yield site


@pytest.fixture
def printed(capfd):
    """Gives what kernels have printed since its last call."""

    def read():
        ctypes.CDLL(None).fflush(None)
        return capfd.readouterr().out

    return read


def selected_devices(config):
    option = config.getoption("devices")
    if option is None:
        return [name for name in devices.ALL if name != "gpu" or devices.has_gpu()]
    names = option.split(",")
    for name in names:
        if name not in devices.ALL:
            raise pytest.UsageError(f"--devices: {name!r} is not one of {', '.join(devices.ALL)}")
    return names


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        chosen = map(devices.Device, selected_devices(metafunc.config))
        if not (
            metafunc.definition.get_closest_marker("products")
            or metafunc.config.getoption("devices")
        ):
            chosen = (device for device in chosen if device.name not in devices.BLACKWELL)
        if metafunc.definition.get_closest_marker("large"):
            chosen = (device for device in chosen if not device.simulated)
        if metafunc.definition.get_closest_marker("hardware"):
            chosen = (device for device in chosen if device.name == "gpu")
        if metafunc.definition.get_closest_marker("portable"):
            chosen = [*chosen, *([] if metafunc.config.getoption("devices") else processors.OTHERS)]
        metafunc.parametrize("device", list(chosen), ids=lambda device: device.name)


def pytest_collection_modifyitems(config, items):
    """--devices keeps only the tests that take `device`."""
    if config.getoption("devices") is not None:
        others = [item for item in items if "device" not in item.fixturenames]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if "device" in item.fixturenames]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Has pytest-xdist replace a worker whose GPU has faulted, so one fault fails one test."""
    result = yield
    device = item.callspec.params.get("device") if hasattr(item, "callspec") else None
    in_worker = "PYTEST_XDIST_WORKER" in os.environ
    if getattr(device, "name", None) == "gpu" and in_worker and devices.gpu_has_faulted():
        os._exit(1)
    return result
