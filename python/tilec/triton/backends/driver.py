"""What libraries ask about the device."""

from __future__ import annotations

import os

from .. import _devices
from .compiler import GPUTarget

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Driver:
    """Of the current GPU; with none, of the CPU. A simulated GPU has its tensors on the host."""

    @classmethod
    def is_active(cls) -> bool:
        return True

    @property
    def utils(self) -> Driver:
        return self

    def get_current_target(self) -> GPUTarget:
        model = None if _devices.compiling.target else _devices.get_stand_in()
        if model and not model.is_amd:
            return GPUTarget("cuda", 10 * model.capability[0] + model.capability[1], 32)
        return GPUTarget.from_name(_devices.get_current_target())

    def get_current_device(self) -> int:
        return _devices.get_ordinal()

    def set_current_device(self, device: int) -> None:
        self.get_device_interface().set_device(device)

    def get_current_stream(self, device: int | None = None) -> object:
        return _devices.find_stream(self.get_current_device() if device is None else device)

    def get_active_torch_device(self) -> Any:
        import torch

        if _devices.get_stand_in() or _devices.find_gpu():
            return torch.device("cuda", self.get_current_device())
        return torch.device("cpu")

    def get_device_interface(self) -> Any:
        import torch

        return getattr(torch, self.get_active_torch_device().type)

    def get_benchmarker(self) -> Callable[..., Any]:
        from ...testing import do_bench

        return do_bench

    def get_device_properties(self, device: int | None = None) -> dict[str, int]:
        warp_size = self.get_current_target().warp_size
        if not (_devices.get_stand_in() or _devices.find_gpu()):
            # A core stands for a multiprocessor. Tiles are in ordinary memory, which sets no limit.
            properties = {"multiprocessor_count": len(os.sched_getaffinity(0))}
            return {
                **properties,
                "max_shared_mem": 1 << 30,
                "max_num_regs": 1 << 16,
                "warpSize": warp_size,
            }
        # As a program's own call, which a stand-in for a GPU answers.
        gpu = self.get_device_interface().get_device_properties(device)
        return {
            "multiprocessor_count": gpu.multi_processor_count,
            "max_shared_mem": getattr(gpu, "shared_memory_per_block_optin", None)
            or gpu.shared_memory_per_block,
            "max_num_regs": gpu.regs_per_multiprocessor,
            "warpSize": warp_size,
            "sm_clock_rate": getattr(gpu, "clock_rate", 0),
            "mem_clock_rate": getattr(gpu, "memory_clock_rate", 0),
            "mem_bus_width": getattr(gpu, "memory_bus_width", 0),
        }


DriverBase = GPUDriver = Driver
