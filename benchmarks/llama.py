"""Times examples/gpt2 beside llama.cpp, on so many threads, and prints JSON.

benchmarks/run.py drives it, and docs/performance.md gives the method.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import gguf
import safetensors.numpy
import tokenizers

from generation import PROMPT, ROUNDS, TOKENS
from gpt2.__main__ import DEFAULT_MODEL, find_model
from gpt2.checkpoint import list_shapes, read_config
from gpt2.model import GPT2
from run import PAUSE_SECONDS, Row

PROGRAMS = Path(__file__).resolve().parents[1] / "build-llama" / "bin"
FORMATS = {"float16": "F16", "int8": "Q8_0"}
# The sides round differently, so after a near tie their texts part.
CHECKED_TOKENS = 8


def write_gguf(folder: Path, path: Path, format_name: str) -> None:
    """The same matrices are narrow as in the example."""
    config, writer = read_config(folder), gguf.GGUFWriter(path, "gpt2")
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(config.hidden_width)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)

    pieces = json.loads((folder / "tokenizer.json").read_bytes())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(sorted(pieces["vocab"], key=pieces["vocab"].get))
    writer.add_token_merges(pieces["merges"])
    writer.add_add_bos_token(False)
    writer.add_eos_token_id(config.vocab_size - 1)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config.n_layer)
    stored = safetensors.numpy.load_file(folder / "model.safetensors")
    for name in list_shapes(config):
        tensor = stored[name].T.copy() if name.startswith("h.") else stored[name]
        is_narrow = tensor.ndim == 2 and name != "wpe.weight"
        kind = gguf.GGMLQuantizationType[format_name if is_narrow else "F32"]
        theirs = names.get_name(name, try_suffixes=(".weight", ".bias"))
        writer.add_tensor(theirs, gguf.quantize(tensor, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def run_llama(program: str, file: Path, threads: str, *options: str) -> str:
    command: list[str | Path] = [PROGRAMS / program, "-m", file, "-t", threads, *options]
    return subprocess.run(command, capture_output=True, check=True, text=True).stdout


def measure(threads: str, scratch: Path) -> Iterator[Row]:
    folder = find_model(DEFAULT_MODEL)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    prompt = tokenizer.encode(PROMPT).ids
    (package,) = PROGRAMS.with_name("conda-meta").glob("llama.cpp-*.json")
    for weight_type, format_name in FORMATS.items():
        ours, file = GPT2(folder, "cpu", weight_type), scratch / f"{format_name}.gguf"
        write_gguf(folder, file, format_name)
        text = tokenizer.decode(list(ours.generate(prompt, CHECKED_TOKENS)))
        greedy = ("-p", PROMPT, "-n", str(CHECKED_TOKENS), "--temp", "0", "--no-display-prompt")
        if run_llama("llama-completion", file, threads, *greedy).strip() != text.strip():
            sys.exit(f"with {weight_type}, tilec's text differs from llama.cpp's")

        rounds = []
        for _ in range(ROUNDS):
            time.sleep(PAUSE_SECONDS)
            start = time.perf_counter()
            list(ours.generate(prompt[:1], TOKENS))
            seconds = (time.perf_counter() - start) / TOKENS
            options = ("-p", "0", "-n", str(TOKENS), "-r", "1", "-o", "json")
            (result,) = json.loads(run_llama("llama-bench", file, threads, *options))
            rounds.append((seconds, 1 / result["avg_ts"]))
        first, second = map(statistics.median, zip(*rounds, strict=True))
        detail = f"{package.stem}, {format_name}"
        yield Row(f"GPT-2, a token, {weight_type}", first, second, 1.0, detail)


def main() -> None:
    threads = os.environ["TILEC_NUM_THREADS"] = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        print(json.dumps(list(measure(threads, Path(scratch)))))


if __name__ == "__main__":
    main()
