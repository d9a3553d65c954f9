"""`torch.cuda` and `torch.accelerator` for one GPU that does its work at once."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from .. import gpu
from . import NeedsGPU, is_called_by_program
from .tensors import GPU, HIDDEN, get_kind

# Few, so that small tests go round the loop of a persistent kernel. It is the largest `num_ctas`,
# by which programs divide it.
_MULTIPROCESSORS = 16
_SHARED_KIB = {(8, 0): 163, (9, 0): 227, (10, 0): 227, (10, 3): 227}
_MEMORY_BYTES = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _constant(value: object = None) -> Callable[..., Any]:
    return lambda *args, **kwargs: value


def _two_faced(for_program: object, for_torch: object) -> Callable[..., Any]:
    return lambda *args, **kwargs: for_program if is_called_by_program() else for_torch


class Event:
    def __init__(self, *args: object, **kwargs: object) -> None:
        self._seconds: float | None = None

    def record(self, stream: object = None) -> None:
        self._seconds = time.perf_counter()

    def elapsed_time(self, end_event: Event) -> float:
        if self._seconds is None or end_event._seconds is None:
            raise ValueError("both events must be recorded first")
        return (end_event._seconds - self._seconds) * 1000

    synchronize = wait = _constant()
    query = _constant(True)


_streams = threading.local()


def _get_current_stream(device: object = None) -> Stream:
    return getattr(_streams, "current", _DEFAULT_STREAM)


def _set_stream(stream: Stream | None) -> None:
    _streams.current = stream or _get_current_stream()


class StreamContext(contextlib.ContextDecorator):
    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream
        self._outer: list[Stream] = []

    def __enter__(self) -> Stream | None:
        self._outer.append(_get_current_stream())
        _set_stream(self.stream)
        return self.stream

    def __exit__(self, *exception: object) -> None:
        _set_stream(self._outer.pop())


class Stream(StreamContext):
    cuda_stream = device_index = priority = 0
    device = property(_two_faced(GPU, HIDDEN))

    def __init__(self, *args: object, **kwargs: object) -> None:
        super().__init__(self)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.cuda_stream

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    synchronize = wait_event = wait_stream = _constant()
    query = _constant(True)


_DEFAULT_STREAM = Stream()


class DeviceContext(contextlib.nullcontext[None]):
    def __init__(self, device: object) -> None:
        super().__init__()
        self.idx = 0


class Graph:
    def __init__(self, *args: object, **kwargs: object) -> None:
        raise NeedsGPU("CUDA graphs need a real GPU")


_TrueGenerator = torch.Generator


class _GeneratorType(type(_TrueGenerator)):  # type: ignore[misc]
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, _TrueGenerator)


class Generator(_TrueGenerator, metaclass=_GeneratorType):  # type: ignore[misc, valid-type]
    def __new__(cls, device: object = "cpu") -> Any:
        generator = super().__new__(cls, "cpu" if get_kind(device) == "cuda" else device)
        generator._is_on_gpu = get_kind(device) == "cuda"
        return generator

    @property
    def device(self) -> torch.device:
        if not self._is_on_gpu:
            return super().device
        return GPU if is_called_by_program() else HIDDEN


def _get_model() -> gpu.Model:
    assert gpu.current
    return gpu.current


def _get_properties(device: object = None) -> SimpleNamespace:
    model = _get_model()
    major, minor = model.capability
    kib = 64 if model.is_amd else _SHARED_KIB.get(model.capability, 99)
    name = f"{'AMD' if model.is_amd else 'NVIDIA'} stand-in (tilec, {model.target})"
    return SimpleNamespace(
        name=name,
        gcnArchName=model.target if model.is_amd else name,
        major=major,
        minor=minor,
        multi_processor_count=_MULTIPROCESSORS,
        max_threads_per_block=1024,
        max_threads_per_multi_processor=2048,
        regs_per_multiprocessor=65536,
        warp_size=64 if model.is_amd and major == 9 else 32,
        shared_memory_per_block=min(kib, 64 if model.is_amd else 48) << 10,
        shared_memory_per_block_optin=kib << 10,
        shared_memory_per_multiprocessor=(kib + (not model.is_amd)) << 10,
        L2_cache_size=1 << 20,
        total_memory=_MEMORY_BYTES,
        clock_rate=1_000_000,
        memory_clock_rate=1_000_000,
        memory_bus_width=128,
        is_integrated=0,
        is_multi_gpu_board=0,
        pci_bus_id=0,
        pci_device_id=0,
        pci_domain_id=0,
        uuid="00000000-0000-0000-0000-000000000000",
    )


def _make_shared_names() -> dict[str, object]:
    """What both modules have. Each gets its own functions, since Dynamo tells them by identity."""
    idle = "empty_cache reset_accumulated_memory_stats reset_peak_memory_stats synchronize"
    amounts = "max_memory_allocated max_memory_reserved memory_allocated memory_reserved"
    return {
        **{name: _constant() for name in idle.split()},
        **{name: _constant(0) for name in amounts.split()},
        "is_available": _two_faced(True, False),
        "device_count": _two_faced(1, 0),
        "current_stream": lambda device=None: _get_current_stream(),
        "set_stream": lambda stream: _set_stream(stream),
    }


def _make_cuda_names() -> dict[str, object]:
    # One generator serves the host and the GPU.
    random = torch.default_generator
    idle = "_sleep init ipc_collect reset_max_memory_allocated set_device set_sync_debug_mode"
    return {
        **{name: _constant() for name in idle.split()},
        "is_initialized": _two_faced(True, False),
        "current_device": _constant(0),
        "device": DeviceContext,
        "device_of": DeviceContext,
        "get_device_properties": _get_properties,
        "get_device_name": lambda device=None: _get_properties().name,
        "get_device_capability": lambda device=None: _get_model().capability,
        "is_bf16_supported": _constant(True),
        "is_tf32_supported": _constant(True),
        "mem_get_info": _constant((_MEMORY_BYTES, _MEMORY_BYTES)),
        "memory_stats": lambda device=None: Counter(),
        "memory_summary": _constant("The GPU's tensors are in host memory."),
        "Event": Event,
        "Stream": Stream,
        "ExternalStream": Stream,
        "StreamContext": StreamContext,
        "default_stream": _constant(_DEFAULT_STREAM),
        "is_current_stream_capturing": _constant(False),
        "CUDAGraph": Graph,
        "graph": Graph,
        "make_graphed_callables": lambda *args, **kwargs: Graph(),
        "default_generators": (random,),
        "manual_seed": lambda seed: random.manual_seed(int(seed)),
        "manual_seed_all": lambda seed: random.manual_seed(int(seed)),
        "initial_seed": lambda: random.initial_seed(),
        "get_rng_state": lambda device=None: random.get_state(),
        "get_rng_state_all": lambda: [random.get_state()],
        "set_rng_state": lambda new_state, device=None: random.set_state(new_state),
        "set_rng_state_all": lambda new_states: random.set_state(*new_states),
    }


class _Version:
    """An attribute of `torch.version`. The program may set it, for itself alone."""

    def __init__(self, name: str, default: str) -> None:
        self.name, self.default = name, default

    def __get__(self, module: ModuleType, owner: object = None) -> Any:
        installed = vars(module)[self.name]
        if not is_called_by_program():
            return installed
        is_used = _get_model().is_amd == (self.name == "hip")
        return vars(self).get("chosen", (installed or self.default) if is_used else None)

    def __set__(self, module: ModuleType, value: str | None) -> None:
        self.chosen = value


class _Versions(ModuleType):
    """`torch.version`, by which programs tell the GPU's maker, whichever build is installed."""

    cuda = _Version("cuda", "13.0")
    hip = _Version("hip", "7.0.0")


def patch() -> None:
    names = {**_make_shared_names(), **_make_cuda_names()}
    vars(torch.cuda).update(names)
    # Some of them are defined in these, and imported from there.
    for module in (torch.cuda.graphs, torch.cuda.memory, torch.cuda.random, torch.cuda.streams):
        vars(module).update({name: names[name] for name in names.keys() & vars(module).keys()})
    vars(torch.cuda.nvtx).update(range_push=_constant(0), range_pop=_constant(0), mark=_constant())
    vars(torch.accelerator).update(
        _make_shared_names(),
        current_accelerator=_two_faced(torch.device("cuda"), None),
        current_device_index=_constant(0),
        set_device_index=_constant(),
        device_index=DeviceContext,
    )
    torch._C._cuda_getCurrentRawStream = _constant(0)
    torch.Generator = Generator
    find_module = torch.get_device_module
    torch.get_device_module = lambda device=None: find_module(
        "cuda" if device is None and is_called_by_program() else device
    )
    torch.version.__class__ = _Versions
