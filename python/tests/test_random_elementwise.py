"""Seeded random kernels on numbers that round and indices that wrap, against NumPy."""

import importlib.util
import os
import random

import numpy as np
import pytest

SEEDS = int(os.environ.get("RANDOM_KERNELS", "60"))
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
N = 64


def define(folder, parameters, lines):
    body = "".join(f"    {line}\n" for line in lines)
    path = folder / "random_kernel.py"
    path.write_text(f"import tilec as ct\n\n@ct.kernel\ndef kernel({parameters}):\n{body}")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.kernel


def make_index(rng, scalars):
    """An expression that counts through a point where its dtype wraps, and its value."""
    dtype = rng.choice(INTEGERS)
    code, value = f"ct.arange({N}, dtype=ct.{dtype})", np.arange(N, dtype=dtype)

    def operand(number):
        number = np.array(number % 2**64, np.uint64).astype(dtype)
        if rng.random() < 0.5:
            return f"ct.{dtype}({number})", number
        scalars.append(number.astype(np.int64))
        return f"ct.load(scalars, {len(scalars) - 1}, ()).astype(ct.{dtype})", number

    for _ in range(rng.randint(1, 3)):
        edge = rng.choice([0, 0, 2 ** (value.itemsize * 8 - 1)])
        shift = edge + rng.choice([-40, -16, -5, -1, 0, 3, 16])
        sign, number = rng.choice([("+", shift)] * 4 + [("*", -1), ("%", 48), ("//", 2)])
        text, number = operand(number)
        code, value = f"({code} {sign} {text})", eval(f"value {sign} number")
        if rng.random() < 0.6:
            dtype = rng.choice(INTEGERS)
            code, value = f"{code}.astype(ct.{dtype})", value.astype(dtype)
            # What has wrapped is now far from its neighbours. Bring either part into the array.
            text, number = operand(int(rng.choice(value[[0, -1]])) // 64 * 64)
            code, value = f"({code} - {text})", value - number
    return code, value


@pytest.mark.parametrize("seed", range(SEEDS))
def test_an_index_that_wraps_stays_in_its_array(device, seed, tmp_path):
    rng, scalars, lines = random.Random(seed), [0], []
    memory = np.arange(3 * 96, dtype=np.int32)
    x, out = memory[96:192], np.zeros((4, N), np.int32)
    marks = np.zeros((4, 3 * 96), np.int32)
    expected, expected_marks = out.copy(), marks.copy()
    for row in range(4):
        code, value = make_index(rng, scalars)
        lines.append(f"index = {code}")
        lines.append(f"ct.store(out, ({row}, 0), ct.gather(x, index, padding_value=-1)[None])")
        lines.append(f"ct.scatter(marks, ({row}, index), 1)")
        inside = (value >= 0) & (value < 96)
        expected[row] = np.where(inside, x[np.where(inside, value, 0)], -1)
        expected_marks[row, 96:192][value[inside]] = 1

    kernel = define(tmp_path, "x, scalars, out, marks", lines)
    device.launch((1,), kernel, (x, np.array(scalars), out, marks[:, 96:192]))
    np.testing.assert_array_equal(out, expected, err_msg="\n".join(lines))
    np.testing.assert_array_equal(marks, expected_marks, err_msg="\n".join(lines))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_value_has_the_same_bits_wherever_it_is_used(device, seed, tmp_path):
    """Every value is stored, so none may be fused, and each has the bits that NumPy gives."""
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    dtype = rng.choice(["float16", "float32", "float32", "float64"])
    size = np.finfo(dtype).max ** rng.choice([0, 0.2, 0.4])
    a, b = numbers.normal(size=(2, 8, 8)) * size
    # The third nearly cancels the product of the others.
    values = [a.astype(dtype), b.astype(dtype), (-a * b).astype(dtype)]
    x = np.concatenate(values)
    lines = [f"t{i} = ct.load(x, ({i}, 0), (8, 8))" for i in range(3)]
    lines.append("t3 = t0 * t1")
    values.append(values[0] * values[1])

    def add(code, value):
        lines.append(f"t{len(values)} = {code}")
        values.append(value)

    with np.errstate(all="ignore"):
        for _ in range(8):
            i, j = rng.randrange(len(values)), rng.choice([2, 3, len(values) - 1])
            p, q, axis = values[i], values[j], rng.randrange(2)
            kind = rng.choice(["+", "-", "*", "+", "-", "*", "/", "peak", "turn", "loop"])
            if kind == "peak":
                peak = np.fmax.reduce(q, axis, keepdims=True)
                add(f"t{j} - ct.max(t{j}, {axis}, keepdims=True)", q - peak)
            elif kind == "turn":
                add(f"t{i}.transpose() - t{j}", p.T - q)
            elif kind == "loop":
                start, stop, step = rng.randint(-2, 4), rng.randint(-4, 2), rng.choice([-3, -1, 2])
                add(f"t{i}", p)
                hidden = rng.choice(["", " + ct.bid(0)"])
                lines.append(f"for i in range({start}, {stop}, {step}{hidden}):")
                lines.append(f"    t{len(values) - 1} = t{j} - t{len(values) - 1} + i")
                for n in range(start, stop, step):
                    values[-1] = q - values[-1] + n
            else:
                add(f"t{i} {kind} t{j}", eval(f"p {kind} q"))
    lines += [f"ct.store(out, ({i}, 0), t{i})" for i in range(len(values))]

    out = np.zeros((8 * len(values), 8), dtype)
    device.launch((1,), define(tmp_path, "x, out", lines), (x, out))
    np.testing.assert_array_equal(out, np.concatenate(values), err_msg="\n".join(lines))
