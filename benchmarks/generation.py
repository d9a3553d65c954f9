"""Times examples/gpt2 beside transformers on the CPU, and prints JSON.

benchmarks/run.py drives it, and docs/performance.md gives the method.
"""

import json
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tokenizers
import torch

from gpt2.__main__ import DEFAULT_MODEL, find_model
from gpt2.model import GPT2
from run import PAUSE_SECONDS, Row

PROMPT, TOKENS, ROUNDS = "The oldest way to tell a story is", 64, 5


def import_transformers() -> Any:
    """Hides `kernels` meanwhile: transformers wants a package that examples/kernels.py shadows."""
    ours = sys.modules.get("kernels")
    sys.modules["kernels"] = None  # type: ignore[assignment]
    try:
        import transformers.models.gpt2.modeling_gpt2
    finally:
        del sys.modules["kernels"]
        sys.modules.update({"kernels": ours} if ours else {})
    return transformers


class Peer:
    """GPT-2 as transformers runs it, with its key-value cache."""

    def __init__(self, folder: Path) -> None:
        load = import_transformers().GPT2LMHeadModel.from_pretrained
        self.model = load(folder, use_kernels=False).eval()

    def generate(self, prompt: Sequence[int], count: int) -> list[int]:
        """The likeliest tokens, which go on past the end of a text."""
        tokens = torch.tensor([prompt])
        with torch.inference_mode():
            tokens = self.model.generate(
                tokens,
                attention_mask=torch.ones_like(tokens),
                max_new_tokens=count,
                do_sample=False,
                eos_token_id=None,
            )
        return list(tokens[0, len(prompt) :].tolist())


def main() -> None:
    folder = find_model(DEFAULT_MODEL)
    prompt = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(PROMPT).ids
    sides = GPT2(folder, "cpu"), Peer(folder)
    first, second = (list(side.generate(prompt, TOKENS)) for side in sides)
    if first != second:
        sys.exit("tilec's tokens differ from those of transformers")

    def take_turn(side: GPT2 | Peer) -> float:
        time.sleep(PAUSE_SECONDS)
        start = time.perf_counter()
        list(side.generate(prompt, TOKENS))
        return (time.perf_counter() - start) / TOKENS

    rounds = [[take_turn(side) for side in sides] for _ in range(ROUNDS)]
    ours, peer = map(statistics.median, zip(*rounds, strict=True))
    version = import_transformers().__version__
    detail = f"{1 / ours:.1f} tokens a second; transformers {version}, {1 / peer:.1f}"
    print(json.dumps(Row("CPU GPT-2, a token", ours, peer, 1.0, detail)))


if __name__ == "__main__":
    main()
