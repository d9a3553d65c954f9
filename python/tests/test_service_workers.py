"""tile-serve's workers: sharing, limits, failures and draining."""

import contextlib
import os
import signal

import pytest

from servers import is_listening
from services import SOURCE, Answer, gated, has_ended, order, serving, wait_until


@pytest.fixture
def gate(tmp_path):
    with gated(tmp_path) as gate:
        yield gate


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, gate, stack):
    def start(*flags, **settings):
        return stack.enter_context(serving(tmp_path, *flags, TILEC_PTXAS=gate.program, **settings))

    return start


@pytest.fixture
def begin(stack):
    """Sends a request that the gate will hold."""
    return lambda service, value: stack.enter_context(service.begin(order(value, target="sm_80")))


def test_equal_requests_share_a_compile_even_with_no_cache(start, begin, gate):
    service = start("--workers", "2", "--queue", "0", TILEC_CACHE="off")
    first, *others = [begin(service, 0) for _ in range(30)]
    wait_until(gate.held)
    # The one who began it may leave, and the other worker is still free.
    first.close()
    assert service.compile(1).status == 200
    gate.open()
    assert {Answer.read(other).body for other in others} == {b"\x7fELF"}
    assert (len(gate.held()), service.metric("compiles_total")) == (1, 2)


def test_a_full_queue_refuses_only_what_needs_a_worker(start, begin, gate):
    service = start("--queue", "1")
    assert service.compile(0).status == 200
    waiting = [begin(service, 1), begin(service, 2)]
    wait_until(lambda: gate.held() and service.metric("queue_length") == 1)
    refusal = service.compile(3)
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "1")
    assert service.compile(0).status == 200
    assert service.ask("/v1/compile", b"{").status == 400
    gate.open()
    assert [Answer.read(connection).status for connection in waiting] == [200, 200]
    assert service.compile(3).status == 200


def test_a_crash_costs_one_request(start, begin, gate):
    service = start()
    doomed = begin(service, 0)
    wait_until(gate.held)
    queued = begin(service, 1)
    os.kill(*service.workers(), signal.SIGKILL)
    answer = Answer.read(doomed)
    assert answer.status == 500 and "signal 9" in answer.error
    gate.open()
    assert Answer.read(queued).status == Answer.read(begin(service, 0)).status == 200
    assert service.metric('worker_failures_total{cause="crash"}') == 1


def test_the_death_of_an_idle_worker_costs_nothing(start):
    service = start()
    (worker,) = service.workers()
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: has_ended(worker))
    assert service.compile().status == 200


def test_a_hang_ends_at_the_time_limit_with_its_assembler(start, begin, gate):
    service = start("--time-limit", "2")
    answer = Answer.read(begin(service, 0))
    assert answer.status == 422 and "limit of 2000 ms" in answer.error
    wait_until(lambda: all(map(has_ended, gate.held())))
    assert service.compile().status == 200


def test_a_compile_ends_at_the_memory_limit(start):
    service = start("--memory-limit", "64M")
    answer = service.compile(source="x = 1\n" * 1_000_000 + SOURCE)
    assert answer.status == 422 and "limit of 64 MiB of memory" in answer.error
    assert service.compile().status == 200


def test_a_worker_is_replaced_after_a_thousand_requests(start):
    service = start()
    first = service.workers()
    assert {service.compile(source="").status for _ in range(1001)} == {422}
    assert service.workers() != first and service.metric("worker_failures_total") == 0


def test_a_service_does_not_ask_the_one_that_its_environment_names(start, closed_port):
    service = start(TILEC_SERVER=f"http://127.0.0.1:{closed_port}")
    assert service.compile().status == 200
    assert "warning" not in service.log.read_text()


def test_sigterm_finishes_what_has_begun_and_takes_nothing_new(start, begin, gate, stack):
    service = start()
    idle = stack.enter_context(service.connect())
    begun = [begin(service, 0), begin(service, 1)]
    wait_until(lambda: gate.held() and service.metric("queue_length") == 1)
    workers = service.workers()
    for pid in (service.pid, *workers):
        os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not is_listening(service.port))
    assert idle.recv(1) == b""
    gate.open()
    for answer in map(Answer.read, begun):
        assert (answer.status, answer.headers["Connection"]) == (200, "close")
    assert service.process.wait(120) == 0
    assert all(map(has_ended, workers))


def test_a_second_signal_ends_the_service_and_its_workers(start, begin, gate):
    service = start()
    begin(service, 0)
    wait_until(gate.held)
    (worker,) = service.workers()
    service.process.terminate()
    wait_until(lambda: not is_listening(service.port))
    wait_until(lambda: service.process.terminate() or service.process.poll() is not None)
    assert service.process.returncode == -signal.SIGTERM
    wait_until(lambda: has_ended(worker))
