"""What each kernel computes, in PyTorch. The arguments are the launch's, without its output."""

from typing import Any

import torch
from torch.nn import functional

add = torch.add
matmul = persistent_matmul = torch.matmul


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


def first_output(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result
