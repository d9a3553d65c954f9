"""GPT-2 and ResNet-18 under torch.compile, with each of Inductor's kernels compiled by tilec.

The models have their real sizes and random weights.
"""

import copy
import importlib
import sys

import pytest
import torch

import tilec

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def make_gpt2(transformers):
    config = transformers.GPT2Config(
        attn_pdrop=0, embd_pdrop=0, resid_pdrop=0, use_cache=False, attn_implementation="eager"
    )
    tokens = torch.randint(config.vocab_size, (2, 48))
    return transformers.GPT2LMHeadModel(config), {"input_ids": tokens, "labels": tokens}


def make_resnet18(transformers):
    config = transformers.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=1000
    )
    batch = {"pixel_values": torch.randn(4, 3, 96, 96), "labels": torch.randint(1000, (4,))}
    return transformers.ResNetForImageClassification(config), batch


def step(model, run, batch):
    """The outputs, the gradients and the buffers, by name."""
    output = run(**batch)
    output.loss.backward()
    gradients = {name: parameter.grad for name, parameter in model.named_parameters()}
    return {
        "loss": output.loss,
        "logits": output.logits,
        **gradients,
        **dict(model.named_buffers()),
    }


# In float32, rounding decides a few of ResNet's ReLUs, so that eager's own gradients are 3% from
# those of float64. Only float64 can hold them to much.
@pytest.mark.parametrize(
    ("make", "dtype", "tolerance"),
    [
        (make_gpt2, "float32", 1e-3),
        (make_resnet18, "float32", 0.1),
        (make_resnet18, "float64", 1e-9),
    ],
)
def test_a_training_step_matches_eager(make, dtype, tolerance, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    # transformers would take examples/kernels.py for its own package of that name.
    monkeypatch.setitem(sys.modules, "kernels", None)
    tilec.install()
    torch.manual_seed(0)
    model, batch = make(importlib.import_module("transformers"))
    model.to(DEVICE, getattr(torch, dtype)).train()
    for name, tensor in batch.items():
        batch[name] = tensor.to(DEVICE, model.dtype if tensor.is_floating_point() else None)
    twin = copy.deepcopy(model)
    expected = step(twin, twin, batch)

    before = tilec.cache.stats()["compiles"]
    found = step(model, torch.compile(model, options={"cpu_backend": "triton"}), batch)
    assert tilec.cache.stats()["compiles"] - before > 20
    assert not list(tmp_path.rglob("*.cpp"))
    for name, tensor in expected.items():
        error = (found[name] - tensor).double().norm()
        allowed = min(tolerance, 1e-4) if name in ("loss", "logits") else tolerance
        assert error <= allowed * (tensor.double().norm() + 1e-3), name
