"""The search behind `autotune` and `exhaustive_search`: key, look up, compile, race."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from .. import _errors, _native
from .._errors import TileError
from .._interop import find_class
from .._kernel import kernel
from .._sweep import Job, compile_all, is_on_ray
from ._race import Rules, Timing, race
from ._results import Measurement, TuningResult, describe_failure

T = TypeVar("T")

# A row of the stored record: name, samples, mean, margin, an error's class and its message.
Row = tuple[str, int, float, float, str, str]
Surround = Callable[[Callable[[], float]], float]


class Launch(NamedTuple):
    """What can be told from a launch's arguments, short of the arrays' contents."""

    signature: str
    target: str
    device: str
    is_simulated: bool
    shapes: list[tuple[int, ...]]
    strides: list[tuple[int, ...]]
    scalars: list[int]


class Plan(NamedTuple):
    """How to launch one configuration. Its arguments may be large, so they are made when used."""

    kernel: kernel
    grid: Sequence[int]
    make_args: Callable[[], Sequence[object]]
    # Is handed each timed run, and gives its result.
    surround: Surround = lambda run: run()


@dataclass
class Candidate:
    plan: Plan
    launch: Launch
    # Equal for two candidates that would take the same time.
    identity: str

    @property
    def job(self) -> Job:
        return Job(self.plan.kernel, self.launch.signature, self.launch.target)


class Entrant(NamedTuple):
    """A candidate that has compiled."""

    code: _native.CompiledKernel
    grid: Sequence[int]
    make_args: Callable[[], Sequence[object]]
    surround: Surround

    def time(self, watch: _native.Stopwatch) -> float:
        return self.surround(partial(watch.time, self.code, self.grid, self.make_args()))


class NothingRan(ValueError):
    def __init__(self, failures: Sequence[tuple[object, Exception]]) -> None:
        lines = (describe_failure(config, type(error), str(error)) for config, error in failures)
        super().__init__("\n".join(["no configuration ran", *lines]))
        self.errors = [error for _, error in failures]


# What the compiler or the device says of the code itself, and so will say again.
_LASTING_ERRORS = (
    _errors.TileSyntaxError,
    _errors.TileTypeError,
    _errors.TileValueError,
    _errors.TileRecursionError,
    _errors.TileStaticAssertionError,
    _errors.TileUnsupportedFeatureError,
)


class _Unsettled(Exception):
    """Carries a record past the cache, because one of its failures may pass."""


def _to_row(name: str, outcome: Timing | Exception) -> Row:
    if isinstance(outcome, Timing):
        return name, *outcome, "", ""
    # The place is left out: a path and a line need not hold for whoever reads the entry.
    message = outcome.message if isinstance(outcome, TileError) else str(outcome)
    module = type(outcome).__module__.removesuffix("._errors")
    return name, 0, 0.0, 0.0, f"{module}.{type(outcome).__qualname__}", message


def _find_error_class(name: str) -> type[BaseException]:
    found = find_class(name)
    return found if isinstance(found, type) and issubclass(found, BaseException) else Exception


@dataclass(kw_only=True)
class Search(Generic[T]):
    """One choice among `configs`, for one class of arguments."""

    configs: Sequence[T]
    describe: Callable[[T], str]
    make_plan: Callable[[T], Plan]
    stream: object
    # The class that the result holds for. With none, it holds for these very launches.
    shapes: str | None
    # All candidates get the same arrays, which are the caller's and must not change.
    shares_arrays: bool
    quiet: bool
    timeout_seconds: float | None = None
    flush_l2: bool = True

    def run(self) -> tuple[TuningResult[T], Candidate]:
        """The result, and its winner."""
        prepared = [self._prepare(config) for config in self.configs]
        self._names = self._name_all(prepared)
        named = dict(zip(self._names, prepared, strict=True))
        self._candidates = {n: c for n, c in named.items() if isinstance(c, Candidate)}
        self._errors = {n: e for n, e in named.items() if isinstance(e, Exception)}
        if not self._candidates:
            raise self._explain_failure()

        first = self._candidates[min(self._candidates)]
        try:
            winner, rows, cache = _native.find_or_tune(
                first.plan.kernel._pyfunc.__name__,
                first.launch.target,
                first.launch.device,
                self.shapes or f"exactly {', '.join(map(str, first.launch.shapes))}",
                {n: c.identity if isinstance(c, Candidate) else "" for n, c in named.items()},
                partial(self._tune, first),
            )
        except _Unsettled as unsettled:
            winner, rows, cache = *unsettled.args, "off"
        return self._report(winner, rows, cache), self._candidates[winner]

    def _prepare(self, config: T) -> Candidate | Exception:
        """Runs the frontend, which is all that a look-up costs."""
        try:
            plan = self.make_plan(config)
            args = plan.make_args()
            launch = Launch(*plan.kernel._describe(args, self.stream))
            identity: list[object] = [plan.kernel._lower(args, launch.target)[0].key]
            if self.shapes is None:
                identity += [[int(side) for side in plan.grid], self.timeout_seconds, *launch[2:]]
            if not self.flush_l2:
                identity.append("warm")
            return Candidate(plan, launch, hashlib.sha256(repr(identity).encode()).hexdigest())
        except Exception as error:
            return error

    def _name_all(self, prepared: Sequence[Candidate | Exception]) -> list[str]:
        """Names that are the same in every process, and differ where the candidates do."""
        pairs = [
            (
                re.sub(" at 0x[0-9a-f]+", "", self.describe(config)),
                candidate.identity[:16] if isinstance(candidate, Candidate) else "failed",
            )
            for config, candidate in zip(self.configs, prepared, strict=True)
        ]
        uses = Counter(name for name, _ in set(pairs))
        return [name if uses[name] == 1 else f"{name} #{tag}" for name, tag in pairs]

    def _tune(self, first: Candidate) -> tuple[str, list[Row]]:
        """The record to store: the winner, then all from the fastest to the failures."""
        outcomes = self._measure(first.plan.kernel._pyfunc.__name__, first.launch)
        self._errors |= {n: e for n, e in outcomes.items() if isinstance(e, Exception)}
        timings = [(n, t) for n, t in outcomes.items() if isinstance(t, Timing)]
        if not timings:
            raise self._explain_failure()
        timings.sort(key=lambda pair: pair[1].mean_us)
        ranked: dict[str, Timing | Exception] = {**dict(timings), **self._errors}
        record = timings[0][0], [_to_row(*pair) for pair in ranked.items()]
        # A candidate that failed before it had an identity is in the key as such.
        if not all(isinstance(o, (Timing, *_LASTING_ERRORS)) for o in outcomes.values()):
            raise _Unsettled(*record)
        return record

    def _measure(self, title: str, launch: Launch) -> dict[str, Timing | Exception]:
        # Slow to import, and a kernel that is already tuned does without it.
        from .._parallel import show_progress

        # Timing starts only when every compile has ended, since they would disturb it.
        jobs = [candidate.job for candidate in self._candidates.values()]
        codes = compile_all(jobs, f"compiling {title}", self.quiet)
        outcomes: dict[str, Timing | Exception] = {}
        entrants: dict[str, Entrant] = {}
        for (name, candidate), code in zip(self._candidates.items(), codes, strict=True):
            if isinstance(code, Exception):
                outcomes[name] = code
            else:
                entrants[name] = Entrant(code, *candidate.plan[1:])

        rules = Rules(self.timeout_seconds, once=launch.is_simulated, flush_l2=self.flush_l2)
        with show_progress(f"timing {title}", len(entrants), self.quiet) as advance:
            if entrants and is_on_ray.get() and not launch.is_simulated:
                from ._cluster import race_on_nodes

                outcomes |= race_on_nodes(
                    entrants, launch.device, self.stream, self.shares_arrays, rules, advance
                )
            watch = _native.Stopwatch(self.stream, self.shares_arrays, self.flush_l2)
            runs = {n: partial(e.time, watch) for n, e in entrants.items() if n not in outcomes}
            try:
                return outcomes | race(runs, rules, advance)
            finally:
                watch.close()

    def _explain_failure(self) -> NothingRan:
        pairs = zip(self.configs, self._names, strict=True)
        return NothingRan([(config, self._errors[name]) for config, name in pairs])

    def _report(self, winner: str, rows: list[Row], cache: str) -> TuningResult[T]:
        by_name = {row[0]: row[1:] for row in rows}
        successes: list[Measurement[T]] = []
        failures: list[tuple[T, type[BaseException], str]] = []
        best: Any = None
        for config, name in zip(self.configs, self._names, strict=True):
            samples, mean, margin, error_class, message = by_name[name]
            if samples:
                measurement = Measurement(
                    config=config, mean_us=mean, num_samples=samples, error_margin_us=margin
                )
                successes.append(measurement)
                if best is None and name == winner:
                    best = measurement
            elif name in self._errors:
                failures.append((config, type(self._errors[name]), str(self._errors[name])))
            else:
                failures.append((config, _find_error_class(error_class), message))
        return TuningResult(
            best=best, successes=tuple(successes), failures=tuple(failures), cache=cache
        )
