"""Launches GPT-2's kernels. PyTorch only holds the memory."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

import tilec as ct

from . import kernels
from .checkpoint import convert, read_config, read_weights

# The tiles of `linear`, for one row and for more.
TILES = {"cpu": ((1, 64, 1024), (32, 64, 256)), "cuda": ((1, 8, 256), (32, 64, 32))}
KEYS_AT_A_TIME, LOGITS_AT_A_TIME = 32, 1024


class GPT2:
    """A model in a folder that has Hugging Face's config.json and model.safetensors."""

    def __init__(self, folder: Path, device: str, weight_type: str = "float32") -> None:
        self.device = torch.device(device)
        self.config = read_config(folder)
        self.weights = read_weights(folder, self.config, self.device)
        names = [name for name, tensor in self.weights.items() if tensor.ndim == 2]
        names.remove("wpe.weight")
        self.matrices = {name: convert(self.weights.pop(name), weight_type) for name in names}
        self.vocabulary, self.width = self.config.vocab_size, self.config.n_embd
        self.row_tile = max(1 << (self.width - 1).bit_length(), kernels.GROUP)

    def generate(
        self, prompt: Sequence[int], count: int, temperature: float = 0, seed: int = 0
    ) -> Iterator[int]:
        """The `count` tokens that follow `prompt`; at a temperature of 0, each the likeliest."""
        length, limit = len(prompt) + count, self.config.n_positions
        if not prompt or not all(0 <= token < self.vocabulary for token in prompt):
            raise ValueError(f"a prompt is one or more tokens, each below {self.vocabulary}")
        if count < 0 or length > limit:
            raise ValueError(
                f"cannot add {count} tokens to {len(prompt)}: the model takes {limit} in all"
            )
        if not 0 <= temperature < math.inf:
            raise ValueError(f"the temperature must be 0 or more, not {temperature}")

        # Its length is fixed, since whether that is a multiple of 4 is in a kernel's signature.
        tokens = torch.tensor([*prompt, *[0] * (limit - len(prompt))], dtype=torch.int32)
        tokens = tokens.to(self.device)
        cache, start = self.allocate(self.config.n_layer, 2, length, self.width), 0
        for stop in range(len(prompt), length):
            logits = self.predict(tokens, cache, start, stop)
            choice = (logits, tokens, stop, float(temperature), seed, LOGITS_AT_A_TIME)
            self.launch((1,), kernels.choose, *choice)
            yield int(tokens[stop])
            start = stop

    def predict(
        self, tokens: torch.Tensor, cache: torch.Tensor, start: int, stop: int
    ) -> torch.Tensor:
        """The logits of the token at `stop`.

        `cache` has each layer's keys and values before `start`, and gains those up to `stop`.
        """
        rows, heads = stop - start, self.config.n_head
        x, normal, queries, mixed = self.allocate(4, rows, self.width)
        hidden = self.allocate(rows, self.config.hidden_width)
        tables = self.matrices["wte.weight"], self.weights["wpe.weight"]
        self.launch((rows,), kernels.embed, tokens, *tables, x, start, self.row_tile)

        for layer, (keys, values) in enumerate(cache[:, :, :stop]):
            self.layer_norm(f"h.{layer}.ln_1", x, normal)
            self.linear(f"h.{layer}.attn.query", normal, queries)
            self.linear(f"h.{layer}.attn.key", normal, keys[start:])
            self.linear(f"h.{layer}.attn.value", normal, values[start:])
            sizes = start, self.width // heads, KEYS_AT_A_TIME
            self.launch((heads, rows), kernels.attend, queries, keys, values, mixed, *sizes)
            self.linear(f"h.{layer}.attn.c_proj", mixed, x, add=True)
            self.layer_norm(f"h.{layer}.ln_2", x, normal)
            self.linear(f"h.{layer}.mlp.c_fc", normal, hidden, gelu=True)
            self.linear(f"h.{layer}.mlp.c_proj", hidden, x, add=True)

        logits = self.allocate(1, self.vocabulary)
        self.layer_norm("ln_f", x[-1:], normal[-1:])
        self.linear("wte", normal[-1:], logits)
        return logits

    def layer_norm(self, name: str, x: torch.Tensor, out: torch.Tensor) -> None:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        eps = self.config.layer_norm_epsilon
        self.launch((x.shape[0],), kernels.layer_norm, x, weight, bias, out, eps, self.row_tile)

    def linear(
        self, name: str, x: torch.Tensor, out: torch.Tensor, gelu: bool = False, add: bool = False
    ) -> None:
        weight, bias = self.matrices[f"{name}.weight"], self.weights.get(f"{name}.bias")
        rows, columns = out.shape
        tile = TILES[self.device.type][rows > 1]
        grid = ct.cdiv(columns, tile[1]), ct.cdiv(rows, tile[0])
        self.launch(grid, kernels.linear, x, weight, bias, out, gelu, add, *tile)

    def allocate(self, *shape: int) -> torch.Tensor:
        return torch.empty(shape, dtype=torch.float32, device=self.device)

    def launch(self, grid: tuple[int, ...], kernel: Any, *arguments: object) -> None:
        stream = torch.cuda.current_stream(self.device) if self.device.type == "cuda" else None
        ct.launch(stream, grid, kernel, arguments)
