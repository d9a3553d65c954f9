"""Continues a text with GPT-2."""

import argparse
import sys
import time
from pathlib import Path

import huggingface_hub
import safetensors
import tokenizers
import torch

import tilec as ct

from .checkpoint import WEIGHT_TYPES
from .model import GPT2

DEFAULT_MODEL = "openai-community/gpt2"
FILES = ["config.json", "model.safetensors", "tokenizer.json"]


def find_model(name: str) -> Path:
    folder = Path(name)
    if not folder.is_dir() and not name.startswith((".", "/")):
        folder = Path(huggingface_hub.snapshot_download(name, allow_patterns=FILES))
    for file in FILES:
        if not (folder / file).is_file():
            raise FileNotFoundError(f"{name} has no {file}")
    return folder


def continue_text(options: argparse.Namespace) -> None:
    if options.device == "cuda" and not torch.cuda.is_available():
        raise ValueError("PyTorch sees no GPU")
    folder = find_model(options.model)
    model = GPT2(folder, options.device, options.weights)
    tokenizer = tokenizers.Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    prompt = tokenizer.encode(options.prompt).ids

    # A character may take several tokens, so the decoder holds some back.
    decoder = tokenizers.decoders.DecodeStream(skip_special_tokens=False)
    unprinted, start = options.prompt, time.perf_counter()
    for token in model.generate(prompt, options.tokens, options.temperature, options.seed):
        print(unprinted + (decoder.step(tokenizer, token) or ""), end="", flush=True)
        unprinted = ""
    print(unprinted, flush=True)
    print(
        f"{options.tokens} tokens in {time.perf_counter() - start:.2f} s on {options.device}; "
        f"{ct.cache.stats()['compiles']} kernels compiled",
        file=sys.stderr,
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "gpt2", description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    device = "cuda" if torch.cuda.is_available() else "cpu"
    parser.add_argument("prompt")
    parser.add_argument("--model", default=DEFAULT_MODEL, help="on the Hub, or a folder")
    parser.add_argument("--tokens", type=int, default=64, help="how many to add")
    parser.add_argument("--temperature", type=float, default=0, help="0 takes the likeliest")
    parser.add_argument("--seed", type=int, default=0, help="for a temperature above 0")
    parser.add_argument("--weights", choices=WEIGHT_TYPES, default="float32", help="their type")
    parser.add_argument("--device", choices=("cpu", "cuda"), default=device, help="where to run")
    try:
        continue_text(parser.parse_args(arguments))
    except (OSError, OverflowError, ValueError, ct.TileError, safetensors.SafetensorError) as error:
        sys.exit(f"gpt2: error: {error}")


if __name__ == "__main__":
    main()
