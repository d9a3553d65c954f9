"""What the plugins for other projects' tests share: a sample of the cases, and a record of them."""

import json
import pathlib

import pytest
import torch

import tilec
import tilec.triton.language as tl


def pytest_addoption(parser):
    parser.addoption("--loose-messages", action="store_true", help="ignore match= in pytest.raises")
    parser.addoption("--each-dtype", action="store_true", help="one case of each dtype per test")
    parser.addoption("--sample", type=int, metavar="N", help="at most N cases per test")
    parser.addoption("--outcomes", help="write one JSON line per test to this file")


def pytest_configure(config):
    if config.getoption("--loose-messages"):
        patch, raises = pytest.MonkeyPatch(), pytest.raises
        config.add_cleanup(patch.undo)
        patch.setattr(pytest, "raises", lambda *a, match=None, **k: raises(*a, **k))
    if path := config.getoption("--outcomes"):
        pathlib.Path(path).write_text("")


def is_dtype(value):
    is_named = isinstance(value, str) and value in tl._types.BY_NAME
    return is_named or isinstance(value, torch.dtype | tilec.DType | tl.dtype)


def keep_each_dtype(cases):
    seen = set()
    for case in cases:
        values = case.callspec.params.values() if hasattr(case, "callspec") else ()
        covered = {None, *filter(is_dtype, values)}
        if not covered <= seen:
            seen |= covered
            yield case


def keep_sample(cases, count):
    """The first, and others that the golden ratio spreads over every parameter."""
    if len(cases) <= count:
        return cases
    return [cases[i] for i in sorted({int(n * 0.618034 % 1 * len(cases)) for n in range(count)})]


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    tests = {}
    for item in items:
        tests.setdefault(item.nodeid.partition("[")[0], []).append(item)
    kept = set()
    for cases in tests.values():
        if config.getoption("--each-dtype"):
            cases = list(keep_each_dtype(cases))
        kept.update(keep_sample(cases, config.getoption("--sample") or len(cases)))
    items[:] = [item for item in items if item in kept]


def pytest_runtest_setup():
    torch.manual_seed(0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if (path := item.config.getoption("--outcomes")) and (call.when == "call" or not report.passed):
        why = ""
        if call.excinfo:
            error = call.excinfo.value
            why = f"{call.excinfo.typename}: {str(getattr(error, 'message', error))[:160]}"
        with open(path, "a") as file:
            print(json.dumps({"id": item.nodeid, "outcome": report.outcome, "why": why}), file=file)
    return report
