"""examples/gpt2 against transformers, on a tiny model with random weights."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import processes
import tilec as ct

# The machine of the GPU check need not have these.
pytest.importorskip("transformers")

import tokenizers
import torch

from generation import Peer, import_transformers
from gpt2 import kernels, model
from gpt2.__main__ import main

# No size is a multiple of its tile, and there are several tiles of keys and of logits.
SIZES = {"vocab_size": 1101, "n_positions": 120, "n_embd": 80, "n_head": 5, "n_layer": 2}
PROMPT = list(range(3, 1100, 30))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    transformers, folder = import_transformers(), tmp_path_factory.mktemp("gpt2")
    tiny = transformers.GPT2LMHeadModel(
        transformers.GPT2Config(**SIZES, bos_token_id=0, eos_token_id=0)
    )
    # The usual start, with no biases and small weights, would repeat one token for ever.
    generator = torch.Generator().manual_seed(0)
    for name, parameter in tiny.named_parameters():
        is_gain = "ln_" in name and name.endswith("weight")
        parameter.data.normal_(float(is_gain), 0.2, generator=generator)
    tiny.save_pretrained(folder)

    words = {f"w{token}": token for token in range(SIZES["vocab_size"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "w0"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.mark.parametrize("prompt", [[7], [1100, 0, 5], PROMPT], ids=len)
def test_greedy_tokens_are_those_of_transformers(folder, prompt):
    expected = Peer(folder).generate(prompt, 64)
    assert len(set(expected)) > 16
    assert list(model.GPT2(folder, "cpu").generate(prompt, 64)) == expected


def test_logits_of_a_prompt_and_of_a_cached_step(device, folder, monkeypatch):
    gpt2 = model.GPT2(folder, "cuda" if device.name == "gpu" else "cpu")
    if device.simulated:
        monkeypatch.setitem(model.TILES, "cpu", model.TILES["cuda"])
        gpt2.launch = lambda grid, kernel, *arguments: device.launch(grid, kernel, arguments)
    with torch.inference_mode():
        expected = Peer(folder).model(torch.tensor([PROMPT])).logits[0]

    tokens, length = torch.tensor(PROMPT, dtype=torch.int32, device=gpt2.device), len(PROMPT)
    cache = gpt2.allocate(SIZES["n_layer"], 2, length, gpt2.width).fill_(torch.nan)
    for start, stop in ((0, length - 1), (length - 1, length)):
        logits = gpt2.predict(tokens, cache, start, stop)
        torch.testing.assert_close(logits[0].cpu(), expected[stop - 1], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("weight_type", ["float16", "int8"])
def test_narrow_weights_give_the_logits_of_their_values(device, folder, monkeypatch, weight_type):
    where = "cuda" if device.name == "gpu" else "cpu"
    narrow, wide = model.GPT2(folder, where, weight_type), model.GPT2(folder, where)
    for name, (values, scales) in narrow.matrices.items():
        weights = values.float()
        if scales is not None:
            weights *= scales.repeat_interleave(kernels.GROUP, 1)[:, : values.shape[1]]
        torch.testing.assert_close(weights, wide.matrices[name][0], atol=0.005, rtol=0)
        wide.matrices[name] = weights, None
    if device.simulated:
        monkeypatch.setitem(model.TILES, "cpu", model.TILES["cuda"])
        narrow.launch = lambda grid, kernel, *arguments: device.launch(grid, kernel, arguments)

    tokens = torch.tensor(PROMPT, dtype=torch.int32, device=where)
    caches = wide.allocate(2, SIZES["n_layer"], 2, 4, wide.width)
    for start, stop in ((0, 3), (3, 4)):
        logits = (
            gpt2.predict(tokens, cache, start, stop)
            for gpt2, cache in zip((narrow, wide), caches, strict=True)
        )
        torch.testing.assert_close(*logits, atol=1e-4, rtol=1e-4)


def test_choice_takes_the_first_of_the_greatest_logits(device):
    logits, tokens = np.full((1, 300), -5, np.float32), np.zeros(2, np.int32)
    logits[0, [170, 171, 299]] = -1
    device.launch((1,), kernels.choose, (logits, tokens, 1, 0.0, 0, 128))
    assert tokens.tolist() == [0, 170]


def test_samples_follow_the_softmax():
    chances, temperature = np.array([0.1, 0.2, 0.05, 0.25, 0.4]), 0.5
    logits, tokens = np.float32([np.log(chances) * temperature]), np.empty(10_000, np.int32)
    for position in range(tokens.size):
        ct.launch(None, (1,), kernels.choose, (logits, tokens, position, temperature, 1, 4))
    np.testing.assert_allclose(np.bincount(tokens) / tokens.size, chances, atol=0.015)


def test_a_second_start_compiles_nothing(folder, tmp_path):
    def start(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "examples.gpt2", "--model", folder, "--device=cpu", *arguments],
            cwd=Path(__file__).parents[2],
            env=processes.environment(TILEC_CACHE_DIR=tmp_path),
            capture_output=True,
            check=True,
            text=True,
        )

    first = start("w1 w2 w3", "--tokens=5")
    assert first.stdout.startswith("w1 w2 w3")
    expected = "".join(f"w{token}" for token in Peer(folder).generate([1, 2, 3], 5))
    assert first.stdout.replace(" ", "") == f"w1w2w3{expected}\n"
    assert "; 0 kernels compiled" not in first.stderr
    assert "; 0 kernels compiled" in start("w9 " * 40, "--temperature=0.8").stderr


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ([""], {}, "a prompt is one or more tokens"),
        (["w1", "--tokens=120"], {}, "cannot add 120 tokens to 1: the model takes 120 in all"),
        (["w1", "--temperature=-1"], {}, "the temperature must be 0 or more"),
        (["w1", "--model=./missing"], {}, "./missing has no config.json"),
        (["w1"], {"model_type": "bert"}, "model_type is 'bert', and only 'gpt2' is supported"),
        (["w1"], {"n_head": "5"}, "n_head is '5', which is not a positive int"),
        (["w1"], {"n_head": 4}, "n_embd / n_head must be a power of two"),
        (["w1"], {"n_layer": 3}, r"has no h\.2\.ln_1\.weight of shape \(80,\)"),
        (["w1"], "config.json", "config.json is not JSON"),
        (["w1"], "tokenizer.json", "gpt2: error: .*Tokenizer"),
        (["w1"], "model.safetensors", "gpt2: error: .*header"),
    ],
)
def test_bad_input_is_refused(folder, tmp_path, capsys, arguments, settings, message):
    """`settings` changes the model's configuration, or names a file to cut short."""
    copy = shutil.copytree(folder, tmp_path / "model")
    if isinstance(settings, str):
        (copy / settings).write_bytes((folder / settings).read_bytes()[:100])
    else:
        config = json.loads((folder / "config.json").read_text())
        (copy / "config.json").write_text(json.dumps(config | settings))
    with pytest.raises(SystemExit, match=message):
        main([f"--model={copy}", *arguments])
    assert capsys.readouterr().out == ""
