"""examples/gpt2 against transformers on the real model, which this downloads."""

import pytest
import tokenizers
import torch

from generation import Peer
from gpt2.__main__ import DEFAULT_MODEL, find_model
from gpt2.model import GPT2

PROMPTS = [
    "Hello",
    "The capital of France is",
    "def fibonacci(n):\n    if n < 2:",
    "Größere Schiffe 🚢 fahren",
    # With 64 more, its tokens nearly fill the model.
    " ".join(f"On day {day} the river rose by {day * 7 % 23} inches." for day in range(94)),
]


@pytest.fixture(scope="module")
def sides():
    folder = find_model(DEFAULT_MODEL)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    return tokenizer, GPT2(folder, "cuda" if torch.cuda.is_available() else "cpu"), Peer(folder)


@pytest.mark.parametrize("text", PROMPTS, ids=range(len(PROMPTS)))
def test_greedy_tokens_are_those_of_transformers(sides, text):
    tokenizer, ours, peer = sides
    prompt = tokenizer.encode(text).ids
    assert list(ours.generate(prompt, 64)) == peer.generate(prompt, 64)
