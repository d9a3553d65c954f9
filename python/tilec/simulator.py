"""Runs GPU code on the host, and checks it for faults as it goes."""

from __future__ import annotations

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

__all__ = ["Counters", "run", "simulate", "tensor_map"]


class Counters:
    """What simulated launches did, by name: `counters["barriers"]` or `counters.barriers`.

    It prints as a table by source line.
    """

    def __init__(self, simulation: _native.Simulation) -> None:
        self._simulation = simulation

    def items(self) -> list[tuple[str, int]]:
        lines = [*self._simulation.counters.values()]
        return [(same[0][0], sum(n for _, n in same)) for same in zip(*lines, strict=True)]

    def by_line(self) -> dict[tuple[str, int], dict[str, int]]:
        """The counts of each file and line. What belongs to no line is under `("", 0)`."""
        return {line: dict(counts) for line, counts in self._simulation.counters.items()}

    def keys(self) -> list[str]:
        return [name for name, _ in self.items()]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> int:
        return dict(self.items())[name]

    def __getattr__(self, name: str) -> int:
        if name.startswith("_") or name not in self.keys():
            raise AttributeError(f"there is no counter {name!r}")
        return self[name]

    def __repr__(self) -> str:
        return f"Counters({dict(self.items())})"

    def __str__(self) -> str:
        from ._counter_table import format_table

        return format_table(self.by_line())


class simulate:
    """In `with simulate("sm_90") as counters:`, this thread's launches on host arrays run that
    GPU's code in the simulator. With `"cpu"` they run the CPU's code, and nothing is counted.

    A fault raises `TileSimulationError`. `seed` chooses the order in which blocks and warps run.
    Unless `sanitize` is false, each launch is first checked for accesses out of bounds, for uses of
    undefined padding, and for races between blocks.
    """

    def __init__(self, target: str, *, seed: int = 0, sanitize: bool | None = None) -> None:
        if not isinstance(target, str):
            raise TypeError(f"the target must be a name such as 'sm_90', not {target!r}")
        self._simulation = _native.Simulation(target, seed % 2**64, sanitize)
        self._outer: list[_native.Simulation | None] = []

    def __enter__(self) -> Counters:
        self._outer.append(_native.exchange_simulation(self._simulation))
        return Counters(self._simulation)

    def __exit__(self, *exception: object) -> None:
        _native.exchange_simulation(self._outer.pop())


def tensor_map(array: object, box: Sequence[int], *, swizzle: int = 0) -> _native.TensorMap:
    """An argument for `run` that passes a host array as a CUDA tensor map.

    `box` is the shape of what one TMA instruction copies, in the order of the array's axes.
    `swizzle` is the width of the pattern in shared memory: 0, 32, 64 or 128 bytes.
    """
    return _native.TensorMap(array, box, swizzle)


def run(
    code: str,
    entry: str,
    *,
    grid: int | Sequence[int] = 1,
    block: int | Sequence[int],
    shared_bytes: int = 0,
    args: Sequence[object] = (),
    seed: int = 0,
) -> dict[str, int]:
    """Runs `entry` of `code`, which is PTX or AMDGPU LLVM IR, and returns the counters.

    Each of `args` is a host array, passed as its address; a NumPy scalar; a `tensor_map`; or
    None for a null pointer. `shared_bytes` is the dynamic shared memory of a block.
    """
    if not isinstance(code, str):
        raise TypeError(f"the code must be text, not {type(code).__name__!r}")
    seed %= 2**64
    blocks, threads = ((side,) if isinstance(side, int) else side for side in (grid, block))
    return _native.run_in_simulator(code, entry, blocks, threads, shared_bytes, tuple(args), seed)
