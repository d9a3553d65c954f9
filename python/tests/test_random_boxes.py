"""Seeded kernels whose offsets and masks are boxes or nearly so, against NumPy.

RANDOM_BOXES=FIRST:END chooses other seeds.
"""

import importlib.util
import os
import random

import numpy as np
import pytest

SEEDS = range(*map(int, os.environ.get("RANDOM_BOXES", "24").split(":")))
SIZE = 1 << 16

SOURCE = """
import tilec.triton as triton
import tilec.triton.language as tl


@triton.jit
def kernel(x, out, n, m, s, t, far):
    x += {middle}
    out += {middle}
    i, j = {i}, {j}
    moved = i
    source = x + {source}
    for k in range(3):
        value = tl.load(source, {load_mask}, {other})
        tl.store(out + {target}, value + k, {store_mask})
        source += {step}
        moved += {rows}
"""


def make_mask(r, rows, columns):
    def limit(position, length):
        start = r.choice(["", "", f"k * {length} + ", "k * 3 + ", f"(n - 9) * {length} + "])
        bound = r.choice(["n", "m", "n - k", "m * 16", "5", str(length)])
        return r.choice(["({} < {})", "({} < {})", "({} <= {})", "({} >= {})"]).format(
            start + position, bound
        )

    parts = [limit("i", rows), limit("j", columns), limit("j", columns), limit("moved", rows)]
    return " & ".join(r.sample([*parts, "(k != 1)"], r.randrange(4))) or "None"


def generate(seed):
    r = random.Random(seed)
    rows, columns = r.choice([1, 2, 8, 32]), r.choice([4, 16, 32])
    shapes = [f"tl.arange(0, {rows})[:, None]", f"tl.arange(0, {columns})[None, :]"]
    wide = r.choice(["i", "i", "i.to(tl.int64)", "moved"])
    by_rows = r.choice(["s", "-s", "t", "48", "(s << 1)"])
    by_columns = r.choice(["j", "j", "j * t", "(31 - j)", "(j + m) % n"])
    forms = ["({0} + {1})", "{0} + {1}", "(far + {1} + {0} - far)"]
    source = r.choice(forms).format(f"{wide} * {by_rows}", by_columns)
    # A sum that wraps in 32 bits is not undone in 64.
    if "far" in source:
        source = source.replace(".to(tl.int64)", "")
    targets = ["k * 2048 + i * 64 + j", "(k * 2048 + j * 33 + i)", "(n - k * 2048 - i * 32 + j)"]
    parts = {
        "middle": SIZE // 2,
        "i": shapes[0],
        "j": shapes[1],
        "source": source,
        "target": r.choice(targets),
        "load_mask": make_mask(r, rows, columns),
        "store_mask": make_mask(r, rows, columns),
        "step": r.choice(["t", "16", "-s", "tl.full(source.shape, 8, tl.int32)", "j * 0 + m"]),
        "rows": rows,
    }
    parts["other"] = "None" if parts["load_mask"] == "None" else r.choice(["0", "-1", "t"])
    scalars = [r.choice([3, 9, 16, 20, 32]) for _ in range(2)]
    scalars += [r.choice([1, 7, 16, 48, -16]) for _ in range(2)]
    return parts, (rows, columns), [*scalars, r.choice([2**31 - 16, 2**31 - 3, -(2**31)])]


def run_in_numpy(parts, shape, x, out, scalars):
    names = dict(zip(["n", "m", "s", "t", "far"], map(np.int32, scalars), strict=True))
    names["i"], names["j"] = np.indices(shape, np.int32)
    names["moved"] = names["i"]

    def evaluate(part):
        text = parts[part].replace(".to(tl.int64)", "").replace("None", "True")
        text = text.replace("tl.full(source.shape, 8, tl.int32)", "8")
        with np.errstate(over="ignore"):
            return np.broadcast_to(eval(text, {}, names), shape)

    names["k"] = 0
    source = SIZE // 2 + evaluate("source")
    for k in range(3):
        names["k"] = k
        value = np.where(evaluate("load_mask"), x[source], evaluate("other"))
        mask = evaluate("store_mask")
        out[SIZE // 2 + evaluate("target")[mask]] = (value + k)[mask]
        source = source + evaluate("step")
        names["moved"] = names["moved"] + shape[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_random_box(device, seed, tmp_path):
    parts, shape, scalars = generate(seed)
    path = tmp_path / "box.py"
    path.write_text(SOURCE.format(**parts))
    spec = importlib.util.spec_from_file_location("box", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))

    x = np.arange(SIZE, dtype=np.int32)
    out, expected = np.full(SIZE, -7, np.int32), np.full(SIZE, -7, np.int32)
    device.launch((1,), module.kernel, (x, out, *scalars))
    run_in_numpy(parts, shape, x, expected, scalars)
    np.testing.assert_array_equal(out, expected, path.read_text())
