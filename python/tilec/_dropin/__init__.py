"""Runs programs that were written for another compiler, unedited. See docs/drop-in.md."""

from __future__ import annotations

import os

from . import gpu, imports
from .packages import PACKAGES

# Python runs the sitecustomize.py of this folder as it starts, if the folder is on its path.
_SITE = os.path.join(os.path.dirname(__file__), "site")


def install(device: str | None = None, *, capability: str | None = None) -> None:
    """From now on `import cuda.tile` and `import triton` give tilec, in child processes too.

    With a `device`, PyTorch's "cuda" tensors are on the host too. Kernels then run on the CPU if it
    is `"cpu"`, and in the simulator if it is a GPU's name. `capability`, such as `"10.0"`, replaces
    the compute capability that the program is told. The defaults are `TILEC_DEVICE` and
    `TILEC_CAPABILITY`.
    """
    device = device or os.environ.get("TILEC_DEVICE")
    capability = capability or os.environ.get("TILEC_CAPABILITY")
    if capability and not device:
        raise ValueError("a capability needs a device, such as 'cpu'")
    model = gpu.Model(device, capability) if device else None
    imports.redirect(PACKAGES)

    paths = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    if _SITE not in paths:
        os.environ["PYTHONPATH"] = os.pathsep.join([_SITE, *paths])
    if model:
        gpu.stand_in(model)
        os.environ.update(TILEC_DEVICE=model.target, TILEC_CAPABILITY=capability or "")
