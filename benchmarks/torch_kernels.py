"""What each kernel computes, in PyTorch. The arguments are the launch's, without its output."""

from typing import Any

import torch
from torch.nn import functional

add = torch.add
matmul = persistent_matmul = advancing_matmul = torch.matmul


def softmax(x: Any) -> Any:
    return torch.softmax(x, 1)


def rms_norm(x: Any, weight: Any, eps: float) -> Any:
    return functional.rms_norm(x, weight.shape, weight, eps)


def attention(q: Any, k: Any, v: Any, scale: float, is_causal: bool = False) -> Any:
    return functional.scaled_dot_product_attention(
        q[None], k[None], v[None], scale=scale, is_causal=is_causal
    )[0]


def causal_attention(q: Any, k: Any, v: Any, scale: float) -> Any:
    return attention(q, k, v, scale, is_causal=True)


def layer_norm(x: Any, weight: Any, bias: Any, _means: Any, _scales: Any, eps: float) -> Any:
    return functional.layer_norm(x, weight.shape, weight, bias, eps)


def layer_norm_backward(dy: Any, x: Any, weight: Any, means: Any, scales: Any, *_sums: Any) -> Any:
    """The gradients of the input, the weight and the bias."""
    return torch.ops.aten.native_layer_norm_backward(
        dy, x, weight.shape, means[:, None], scales[:, None], weight, weight, [True] * 3
    )


def rotary(x: Any, cos: Any, sin: Any) -> Any:
    (low, high), c, s = x.chunk(2, -1), cos[:, None], sin[:, None]
    return torch.cat([low * c - high * s, high * c + low * s], -1)


def cross_entropy(logits: Any, labels: Any) -> Any:
    return functional.cross_entropy(logits, labels.long(), reduction="none")


def swiglu(gate: Any, up: Any) -> Any:
    return functional.silu(gate) * up


def swiglu_backward(dy: Any, gate: Any, up: Any, _dup: Any) -> Any:
    return torch.ops.aten.silu_backward(dy * up, gate), dy * functional.silu(gate)


def geglu(gate: Any, up: Any) -> Any:
    return functional.gelu(gate, approximate="tanh") * up


def add_rms_norm(x: Any, residual: Any, weight: Any, _sums: Any, eps: float) -> Any:
    total = x + residual
    return rms_norm(total, weight, eps), total


def rms_norm_backward(dy: Any, x: Any, weight: Any, scales: Any, _dweight: Any) -> Any:
    normal, weighted = x * scales[:, None], dy * weight
    along = (weighted * normal).mean(1, keepdim=True)
    return (weighted - normal * along) * scales[:, None], (dy * normal).sum(0)


def softmax_backward(dy: Any, y: Any) -> Any:
    return y * (dy - (dy * y).sum(1, keepdim=True))


def cross_entropy_gradient(logits: Any, labels: Any) -> Any:
    is_label = torch.arange(logits.shape[1], device=logits.device) == labels[:, None]
    return torch.softmax(logits, 1) - is_label.to(logits.dtype)


def kl_divergence(guess: Any, target: Any) -> Any:
    return functional.kl_div(guess, target, reduction="none", log_target=True).sum(1)


def embedding(table: Any, tokens: Any) -> Any:
    return functional.embedding(tokens, table)


def group_norm(x: Any, weight: Any, bias: Any, groups: int, eps: float) -> Any:
    return functional.group_norm(x, groups, weight, bias, eps)


def first_output(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result
