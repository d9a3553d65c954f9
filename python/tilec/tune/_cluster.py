"""Times candidates on those nodes of a Ray cluster that have the caller's model of device."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import ray

from .. import _native
from .._errors import TileError
from .._parallel import attempt
from .._ray import gather, warn
from ._engine import Entrant
from ._race import Rules, Timing, race

_NODE_LABEL = "ray.io/node-id"
# A node whose device is taken by other work cannot answer. The wait for it is shorter once
# another node has been found.
_ANSWER_SECONDS, _MORE_ANSWERS_SECONDS = 60, 5


def _identify(ir: str, target: str) -> tuple[str, str] | None:
    """The key of the IR tells the build of tilec and a CPU's features."""
    try:
        return _native.get_ir_key(ir, target), _native.Bench(target).model
    except TileError:
        return None


def _race_share(
    target: str, share: Mapping[str, tuple[bytes, Sequence[int], Any]], rules: Rules
) -> dict[str, Timing | Exception]:
    """`share` has each entrant's artifact, its grid, and a reference to its snapshot."""
    bench = _native.Bench(target, rules.flush_l2)
    snapshots = {reference: ray.get(reference) for reference in {row[2] for row in share.values()}}
    runs = {
        name: partial(bench.time, artifact, grid, snapshots[reference])
        for name, (artifact, grid, reference) in share.items()
    }
    return race(runs, rules, lambda: None)


def _list_nodes(resource: str) -> dict[str, int]:
    """How much of `resource` each live node has, if it has any."""
    amounts = {n["NodeID"]: int(n["Resources"].get(resource, 0)) for n in ray.nodes() if n["Alive"]}
    return {node: amount for node, amount in amounts.items() if amount}


def _reserve(resource: str, amount: int) -> dict[str, int]:
    """A race has a GPU, or all of a node's cores, to itself."""
    return {"num_cpus": 0, "num_gpus": 1} if resource == "GPU" else {"num_cpus": amount}


def _find_nodes(code: _native.CompiledKernel, model: str, resource: str) -> dict[str, int]:
    """The part of `_list_nodes` that could start a race of `code` now."""
    nodes, ir, identify = _list_nodes(resource), code.tile_ir, ray.remote(_identify)
    tasks = {}
    for node, amount in nodes.items():
        there = identify.options(label_selector={_NODE_LABEL: node}, **_reserve(resource, amount))
        tasks[there.remote(ir, code.target)] = node
    wanted = _native.get_ir_key(ir, code.target), model
    deadline = time.monotonic() + _ANSWER_SECONDS

    def is_in_time() -> bool:
        return time.monotonic() < deadline

    found = {}
    for node, identity in gather(tasks, is_in_time):
        if identity == wanted:
            found[node] = nodes[node]
            deadline = min(deadline, time.monotonic() + _MORE_ANSWERS_SECONDS)
    return found


def race_on_nodes(
    entrants: Mapping[str, Entrant],
    model: str,
    stream: object,
    shares_arrays: bool,
    rules: Rules,
    advance: Callable[[], object],
) -> dict[str, Timing | Exception]:
    """The outcomes of the entrants that the cluster has timed, which may be none."""
    first = next(iter(entrants.values())).code
    resource = "CPU" if first.target == "cpu" else "GPU"
    nodes = _find_nodes(first, model, resource)
    if not nodes:
        warn(f"no free node has this tilec and the device '{model}', so timing is done locally")
        return {}

    def describe(entrant: Entrant, snapshot: Any) -> tuple[bytes, Sequence[int], Any]:
        if snapshot is None:
            snapshot = ray.put(_native.take_snapshot(entrant.code, stream, entrant.make_args()))
        return _native.serialize(entrant.code), entrant.grid, snapshot

    # One that fails here is left out, and fails in the same way when it is timed locally.
    rows, shared = [], None
    for name, entrant in entrants.items():
        if not isinstance(row := attempt(partial(describe, entrant, shared)), Exception):
            rows.append((name, row))
            shared = row[2] if shares_arrays else None

    slots = sum(nodes.values()) if resource == "GPU" else len(nodes)
    needs = _reserve(resource, min(nodes.values()))
    run = ray.remote(label_selector={_NODE_LABEL: f"in({','.join(nodes)})"}, **needs)(_race_share)
    tasks = {
        run.remote(first.target, dict(rows[slot::slots]), rules): slot
        for slot in range(min(slots, len(rows)))
    }
    outcomes: dict[str, Timing | Exception] = {}
    for _, share in gather(tasks, lambda: bool(nodes.keys() & _list_nodes(resource))):
        outcomes |= share
        for _ in share:
            advance()
    if len(outcomes) < len(rows):
        warn("the cluster did not time every candidate, so the rest are timed locally")
    return outcomes
