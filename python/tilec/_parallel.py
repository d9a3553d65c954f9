"""Many slow jobs at once, with a progress bar."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from functools import partial
from typing import TypeVar

from . import _native

T = TypeVar("T")


@contextlib.contextmanager
def show_progress(title: str, total: int, quiet: bool) -> Iterator[Callable[[], object]]:
    """Gives a function to call after each step. Only a terminal shows anything."""
    if quiet or not (sys.stderr and sys.stderr.isatty()):
        yield lambda: None
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=total, leave=False, unit="kernel") as bar:
        yield bar.update


def attempt(job: Callable[[], T]) -> T | Exception:
    try:
        return job()
    except Exception as error:
        return error


def run_all(
    jobs: Sequence[Callable[[], T]], threads: int | None, advance: Callable[[], object]
) -> list[T | Exception]:
    """What each job returns or raises, in order. The default is a thread for each core."""
    pool = ThreadPoolExecutor(threads or len(os.sched_getaffinity(0)), "tilec")
    is_wanted = True

    def check() -> None:
        if not is_wanted:
            raise CancelledError

    try:
        futures = [pool.submit(_native.call_with_check, partial(attempt, j), check) for j in jobs]
        for _ in as_completed(futures):
            advance()
        return [future.result() for future in futures]
    finally:
        # An interrupt reaches only this thread, and must end the compiles of the others.
        is_wanted = False
        pool.shutdown(cancel_futures=True)
