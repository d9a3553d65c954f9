"""Reads and checks a model in Hugging Face's format."""

import json
from dataclasses import dataclass, fields
from pathlib import Path

import safetensors.torch
import torch

from .kernels import GROUP

WEIGHT_TYPES = ("float32", "float16", "int8")
# Values, and their scales if they are bytes.
Matrix = tuple[torch.Tensor, torch.Tensor | None]

# The settings that the kernels assume. A file that leaves one out has it too.
ASSUMED = {
    "model_type": "gpt2",
    "activation_function": "gelu_new",
    "scale_attn_weights": True,
    "scale_attn_by_inverse_layer_idx": False,
    "tie_word_embeddings": True,
}


@dataclass(frozen=True)
class Config:
    """The sizes in config.json, with those of the smallest GPT-2 as defaults."""

    vocab_size: int = 50257
    n_positions: int = 1024
    n_embd: int = 768
    n_layer: int = 12
    n_head: int = 12
    n_inner: int | None = None
    layer_norm_epsilon: float = 1e-5

    @property
    def hidden_width(self) -> int:
        return self.n_inner or 4 * self.n_embd


def read_config(folder: Path) -> Config:
    try:
        settings = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise ValueError(f"config.json is not JSON: {error}") from None
    if not isinstance(settings, dict):
        raise ValueError("config.json does not hold an object")
    for name, value in ASSUMED.items():
        if settings.get(name, value) != value:
            raise ValueError(f"{name} is {settings[name]!r}, and only {value!r} is supported")
    config = Config(**{f.name: settings.get(f.name, f.default) for f in fields(Config)})
    for name, value in vars(config).items():
        kind = float if name == "layer_norm_epsilon" else int
        if (name, value) != ("n_inner", None) and not (type(value) is kind and value > 0):
            raise ValueError(f"{name} is {value!r}, which is not a positive {kind.__name__}")
    if config.n_embd / config.n_head not in (8, 16, 32, 64, 128, 256):
        raise ValueError("n_embd / n_head must be a power of two from 8 to 256")
    return config


def list_shapes(config: Config) -> dict[str, tuple[int, ...]]:
    """The stored tensors. A layer's matrices have a row for each input."""
    width, hidden = config.n_embd, config.hidden_width
    layer: dict[str, tuple[int, ...]] = {
        "ln_1": (width,),
        "attn.c_attn": (width, 3 * width),
        "attn.c_proj": (width, width),
        "ln_2": (width,),
        "mlp.c_fc": (width, hidden),
        "mlp.c_proj": (hidden, width),
    }
    parts = {f"h.{i}.{name}": layer[name] for i in range(config.n_layer) for name in layer}
    parts["ln_f"] = (width,)
    return {
        "wte.weight": (config.vocab_size, width),
        "wpe.weight": (config.n_positions, width),
        **{f"{name}.weight": shape for name, shape in parts.items()},
        **{f"{name}.bias": shape[-1:] for name, shape in parts.items()},
    }


def read_weights(folder: Path, config: Config, device: torch.device) -> dict[str, torch.Tensor]:
    """Each matrix gets a row for each output, and c_attn is split into query, key and value."""
    file = folder / "model.safetensors"
    stored = {
        name.removeprefix("transformer."): tensor
        for name, tensor in safetensors.torch.load_file(file).items()
    }
    weights = {}
    for name, shape in list_shapes(config).items():
        if name not in stored or stored[name].shape != shape:
            raise ValueError(f"{file} has no {name} of shape {shape}")
        tensor = stored[name].t() if name.startswith("h.") else stored[name]
        parts = ("query", "key", "value") if "c_attn" in name else ("",)
        for part, chunk in zip(parts, tensor.chunk(len(parts)), strict=True):
            copy = torch.empty(chunk.shape, dtype=torch.float32, device=device).copy_(chunk)
            weights[name.replace("c_attn", part)] = copy
    return weights


def convert(matrix: torch.Tensor, weight_type: str) -> Matrix:
    """As bytes, each GROUP weights of a row are scaled so that the largest is 127."""
    if weight_type != "int8":
        return matrix.to(getattr(torch, weight_type)), None
    rows, columns = matrix.shape
    groups = torch.nn.functional.pad(matrix, (0, -columns % GROUP)).view(rows, -1, GROUP)
    scales = groups.abs().amax(2, keepdim=True) / 127
    values = (groups / scales).nan_to_num().round().to(torch.int8).view(rows, -1)
    return values[:, :columns], scales[:, :, 0].half()
