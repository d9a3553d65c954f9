"""GPT-2, with tilec kernels for all its arithmetic. docs/gpt2.md describes it."""
