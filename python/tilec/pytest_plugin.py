"""`pytest -p tilec.pytest_plugin` runs a suite with `tilec.install()`. See docs/drop-in.md."""

from __future__ import annotations

from collections.abc import Generator

import pytest

from . import _native
from ._dropin import gpu, install
from ._errors import TileError


def _install(device: str | None = None, capability: str | None = None) -> None:
    try:
        install(device, capability=capability)
    except (TileError, ValueError, RuntimeError) as error:
        raise pytest.UsageError(f"tilec: {error}") from None


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilec")
    group.addoption(
        "--tilec-device",
        metavar="NAME",
        help="put PyTorch's CUDA tensors on the host, and run kernels on 'cpu', or in the "
        "simulator for a GPU such as 'sm_90'",
    )
    group.addoption(
        "--tilec-capability", metavar="X.Y", help="the compute capability to report, such as 10.0"
    )
    # The plugins that are loaded after this one may import kernels.
    _install()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    _install(options.tilec_device, options.tilec_capability)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """The hook above is not called for a plugin that a conftest.py names."""
    _install(config.option.tilec_device, config.option.tilec_capability)


def pytest_report_header() -> str:
    device = f", with CUDA tensors on the host ({gpu.current.target})" if gpu.current else ""
    return f"tilec {_native.version}{device}"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    try:
        return (yield)
    except gpu.NeedsGPU as error:
        pytest.skip(str(error))


pytest_runtest_setup = pytest_runtest_call
