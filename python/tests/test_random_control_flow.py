"""Seeded programs of branches, loops and jumps, against Python's own run of them."""

import random
import runpy

import numpy as np
import pytest

NAMES = ("a", "b", "c")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.loops = 0

    def operand(self):
        return self.random.choice([*NAMES, *NAMES, str(self.random.randint(-3, 9))])

    def value(self):
        operator = self.random.choice("+-*^")
        return f"({self.operand()} {operator} {self.operand()}) % 23 - 5"

    def condition(self):
        test = f"{self.operand()} {self.random.choice(['<', '>=', '!='])} {self.operand()}"
        more = self.random.choice(["", "", " and ", " or not "])
        return test + (more and more + self.condition())

    def block(self, depth, in_loop):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(depth, in_loop)
        if self.random.random() < 0.3:
            jumps = ["break", "continue"] * 2 if in_loop else []
            lines.append(self.random.choice([*jumps, f"return {self.value()}"]))
        return ["    " + line for line in lines]

    def statement(self, depth, in_loop):
        kind = self.random.choice(["=", "if", "if", "else", "for", "while"]) if depth else "="
        if kind == "=":
            return [f"{self.random.choice(NAMES)} = {self.value()}"]
        body = self.block(depth - 1, in_loop or kind in ("for", "while"))
        if kind == "if":
            return [f"if {self.condition()}:", *body]
        if kind == "else":
            return [f"if {self.condition()}:", *body, "else:", *self.block(depth - 1, in_loop)]
        self.loops += 1
        i = f"i{self.loops}"
        if kind == "for":
            return [f"for {i} in range({self.operand()} % 4):", f"    c += {i}", *body]
        head = self.random.choice(["True", self.condition()])
        return [f"{i} = 0", f"while {head}:", f"    {i} += 1", f"    if {i} > 3: break", *body]


def write_program(seed):
    writer = Writer(seed)
    body = [line for _ in range(3) for line in writer.statement(3, in_loop=False)]
    return "\n".join(
        [
            "import tilec as ct",
            "def function(n):",
            "    a, b, c = n % 5, n // 5, 2",
            *("    " + line for line in body),
            "    return a + 100 * b + 10000 * c",
            "@ct.kernel",
            "def tabulate(out):",
            "    ct.store(out, ct.bid(0), function(ct.bid(0)))",
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_jumps_follow_python(device, seed, tmp_path):
    path = tmp_path / "program.py"
    path.write_text(write_program(seed))
    program = runpy.run_path(str(path))
    out = np.zeros(30, np.int32)
    device.launch((len(out),), program["tabulate"], (out,))
    assert list(out) == [program["function"](n) for n in range(len(out))], path.read_text()
