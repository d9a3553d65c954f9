"""SwiGLU as an operator of PyTorch: one kernel forward and one backward."""

from typing import Any

import torch

import tilec as ct
from swiglu_kernels import swiglu_backward_kernel, swiglu_kernel
from tilec.torch import custom_op, launch

BLOCK = 1024


@custom_op("examples::swiglu")
def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    """`silu(gate) * up`, for two tensors of one shape."""
    torch._check(gate.shape == up.shape, lambda: "gate and up must have one shape")
    out = gate.new_empty(gate.shape)
    flat = (gate.reshape(-1), up.reshape(-1), out.view(-1))
    launch((ct.cdiv(out.numel(), BLOCK),), swiglu_kernel, (*flat, BLOCK))
    return out


@custom_op("examples::swiglu_backward")
def swiglu_backward(
    grad: torch.Tensor, gate: torch.Tensor, up: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    d_gate, d_up = gate.new_empty(gate.shape), up.new_empty(up.shape)
    flat = [tensor.reshape(-1) for tensor in (grad, gate, up, d_gate, d_up)]
    launch((ct.cdiv(gate.numel(), BLOCK),), swiglu_backward_kernel, (*flat, BLOCK))
    return d_gate, d_up


def save_inputs(ctx: Any, inputs: tuple[torch.Tensor, ...], output: torch.Tensor) -> None:
    ctx.save_for_backward(*inputs)


swiglu.register_autograd(
    lambda ctx, grad: swiglu_backward(grad, *ctx.saved_tensors), setup_context=save_inputs
)


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layer = torch.nn.Linear(64, 256, device=device)
    x = torch.randn(32, 64, device=device)

    def loss(activation: Any) -> torch.Tensor:
        return activation(*layer(x).chunk(2, dim=1)).square().mean()

    (found,) = torch.autograd.grad(torch.compile(loss, fullgraph=True)(swiglu), layer.weight)
    reference = loss(lambda gate, up: torch.nn.functional.silu(gate) * up)
    torch.testing.assert_close(found, torch.autograd.grad(reference, layer.weight)[0])
    print(f"The compiled gradient on {device} is PyTorch's.")


if __name__ == "__main__":
    main()
