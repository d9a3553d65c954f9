"""What a search reports."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Measurement(Generic[T]):
    """The time of one configuration. The margin is half of a 95% confidence interval."""

    config: T
    mean_us: float
    num_samples: int
    error_margin_us: float


@dataclass(frozen=True, kw_only=True)
class TuningResult(Generic[T]):
    """`successes` and `failures` are in the search's order. A failure has its class and text.

    `cache` is where the result was found, `miss` if this search timed and stored it, and `off` if
    it only timed it.
    """

    best: Measurement[T]
    successes: Sequence[Measurement[T]]
    failures: Sequence[tuple[T, type[BaseException], str]]
    cache: str = "off"

    def summary(self, *, top_k: int = 10, bottom_k: int = 2) -> str:
        """The `top_k` fastest, the `bottom_k` slowest and the failures, a line each."""
        rows = [
            f"{m.mean_us:12.1f} +- {m.error_margin_us:.1f} us  {m.config}"
            for m in sorted(self.successes, key=lambda m: m.mean_us)
        ]
        if len(rows) > top_k + bottom_k:
            rows[top_k : len(rows) - bottom_k] = [f"{'...':>12}"]
        rows += [describe_failure(*failure) for failure in self.failures]
        return "\n".join([f"{len(self.successes)} succeeded, {len(self.failures)} failed", *rows])

    def __str__(self) -> str:
        return self.summary()


def describe_failure(config: object, kind: type[BaseException], message: str) -> str:
    first_line = message.partition("\n")[0]
    return f"{'failed':>12}  {config}: {kind.__name__}: {first_line}"
