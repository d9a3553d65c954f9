"""A pytest plugin for the GPU check: runs the riskiest tests first, and records each as it ends."""

import json
from pathlib import Path

import pytest

from gpu_journal import Journal, Result

# What the simulator can vouch for least comes first: the driver, then asynchronous copies and
# matrix instructions, then memory order and the hardware's approximations. The other files follow.
RISKIEST = (
    "test_torch_cuda",
    "test_kernels",
    "test_tensor_instructions",
    "test_pipelined_products",
    "test_lookahead",
    "test_boxes",
    "test_windows",
    "test_warp_roles",
    "test_narrow_products",
    "test_block_splitting",
    "test_corpus",
    "test_model_kernels",
    "test_random_products",
    "test_random_loops",
    "test_atomics",
    "test_ordering",
    "test_printing",
    "test_conversions",
    "test_rounding",
    "test_math",
)


class Recorder:
    def __init__(self, journal: Journal) -> None:
        self.journal = journal

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """pytest-xdist reports a test that killed its worker here too."""
        if report.failed:
            lines = report.longreprtext.splitlines()
            reason = [line for line in lines if line.startswith("E ")] or lines
            self.journal.add(
                Result(report.nodeid, "FAILED", report.duration, "\n".join(reason[:8]))
            )
        elif report.skipped or report.when == "call":
            self.journal.add(Result(report.nodeid, "ok" if report.passed else "skipped", 0))


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--journal", type=Path, help="the results folder")
    # Not the journal itself: a worker that replaces another must collect the same tests.
    parser.addoption("--done", type=Path, help="a JSON list of the tests to leave out")


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(Recorder(Journal(config.getoption("journal"))))


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    done = set(json.loads(config.getoption("done").read_text()))
    items[:] = [item for item in items if item.nodeid not in done]
    items.sort(key=lambda item: (*RISKIEST, item.path.stem).index(item.path.stem))
