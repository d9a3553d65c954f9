"""Seeded Triton kernels whose every result is defined, and exact in any order of evaluation.

The generator knows only whether a value is a bool, an integer or a float. Its dtype is left to
each compiler, and is stored beside the value.
"""

import random

import ml_dtypes
import numpy as np

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
BLOCKS, OUTPUTS, SIZE = 2, 4, 2**15
PARAMETERS = "x, y, w, lookup, whole, real, dtypes, counts, m, n, row_step, col_step, trips"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rows, self.cols = self.pick(2, 4, 16, 16, 32), self.pick(4, 16, 16, 32, 64)
        self.lines, self.depth, self.count = [], 1, 0
        self.values = {"bool": [], "int": [], "float": []}

    def pick(self, *choices):
        return self.random.choice(choices)

    def emit(self, line):
        self.lines.append("    " * self.depth + line)

    def assign(self, expression, kind=None):
        self.count += 1
        self.emit(f"v{self.count} = {expression}")
        if kind:
            self.values[kind].append(f"v{self.count}")
        return f"v{self.count}"

    def value(self, kind):
        return self.random.choice(self.values[kind][-6:])

    def number(self):
        return self.value(self.pick("int", "float"))

    def offsets(self):
        # Not `-r`: Triton 3.6 takes its multiples to be aligned, and its loads then fault.
        row = self.pick("r", "r", "r % m", "r // 2", "r.to(tl.int64)", "tl.load(lookup + r)", "~r")
        col = self.pick("c", "c", "c", "c * col_step", "c % n", "(c - 3)", "tl.minimum(c, n)")
        return self.pick(
            f"({row})[:, None] * row_step + ({col})[None, :]",
            f"(({row})[:, None] * row_step + ({col})[None, :])",
            f"pid * {self.pick(1, 16, 48)} + ({col})[None, :] + ({row})[:, None] * {self.cols}",
        )

    def mask(self):
        return self.pick(
            "None",
            "r[:, None] < m",
            "c[None, :] < n",
            "(r[:, None] < m) & (c[None, :] < n)",
            "(r[:, None] < m) & (c[None, :] < n - pid * 16)",
            "(c[None, :] >= 3) & (c[None, :] <= n)",
            "r[:, None] >= c[None, :]",
            *self.values["bool"][-1:],
        )

    def point(self):
        base, kind = self.pick(("x", "int"), ("y", "float"), ("w", "float"))
        return self.assign(f"{base} + {SIZE // 2} + {self.offsets()}"), kind

    def load(self, pointer=None):
        name, kind = pointer or self.point()
        mask = self.mask()
        other = "" if mask == "None" else f", other={self.pick(0, 0, 3)}"
        return self.assign(f"tl.load({name}, {mask}{other})", kind)

    def load_block(self):
        base, kind = self.pick(("x", "int"), ("y", "float"))
        origin = f"({self.pick('pid', '-1', '0')}, {self.pick('0', '8', 'pid * 16', '-3')})"
        block = self.assign(
            f"tl.make_block_ptr({base} + {SIZE // 2}, (m, n), (row_step, 1), {origin}, "
            f"({self.rows}, {self.cols}), (1, 0))"
        )
        checked = self.pick("(0, 1)", "(0, 1)", "(0,)", "(1,)")
        self.assign(f"tl.load({block}, boundary_check={checked}, padding_option='zero')", kind)

    def compute_integer(self):
        a, b, c = self.value("int"), self.value("int"), self.value("bool")
        divisor = f"(({b} & 7) + 1).to({a}.dtype)"
        axis, constant = self.pick(0, 1), self.pick(1, 3, 100)
        expression = self.pick(
            *(f"{a} {op} {self.pick(b, b, c, constant, 'n')}" for op in "+-*&|^"),
            f"{a} // {divisor}",
            f"{a} % {self.pick(divisor, 4, 7)}",
            f"{a} {self.pick('<<', '>>')} ({b} & 7)",
            f"{self.pick('-', '~')}{a}",
            f"tl.{self.pick('minimum', 'maximum')}({a}, {self.pick(b, constant)})",
            f"tl.where({c}, {a}, {self.pick(b, constant)})",
            f"{self.pick(a, c)}.to(tl.{self.pick(*INTEGERS)})",
            f"tl.clamp({self.value('float')}, 0.0, 99.0).to(tl.{self.pick(*INTEGERS)})",
            f"{b} + tl.{self.pick('sum', 'max', 'min', 'xor_sum')}({a}, {axis}, keep_dims=True)",
            f"{b} + tl.arg{self.pick('max', 'min')}({a}, {axis}, keep_dims=True)",
            f"tl.cumsum({a}, {axis}, reverse={self.pick(False, True)})",
            f"tl.{self.pick('sort', 'flip')}({a}, 1)",
            f"tl.randint({constant}, {a})",
            f"{a}.T.reshape({self.rows}, {self.cols})",
        )
        self.assign(expression, "int")

    def compute_float(self):
        a, b, c = self.value("float"), self.number(), self.value("bool")
        small, constant = f"({self.value('int')} & 15)", self.pick(2, 0.1, -1.5)
        expression = self.pick(
            f"{a} {self.pick('+', '-')} {self.pick(b, constant, 'half')}",
            # No sum can be fused with this product.
            f"tl.clamp({a} * {self.pick(b, constant, 'half')}, -1e4, 1e4)",
            f"tl.abs({a} / {self.pick(4, 'half')})",
            f"tl.{self.pick('minimum', 'maximum')}({a}, {self.pick(b, constant)}) + 1",
            f"tl.where({c}, {a}, {self.pick(b, constant)})",
            f"{self.pick(a, small)}.to(tl.{self.pick(*FLOATS)})",
            f"{a} + tl.sum({small}.to(tl.float32), {self.pick(0, 1)}, keep_dims=True)",
            f"tl.abs(tl.rand(5, {self.value('int')}))",
        )
        self.assign(expression, "float")

    def compute_bool(self):
        op = self.pick("<", "<=", "==", "!=", ">")
        self.assign(f"{self.number()} {op} {self.pick(self.number(), 0, 0.1, 300)}", "bool")

    def multiply(self):
        """A loop of products of small whole numbers, in the manner of a matmul."""
        if min(self.rows, self.cols) < 16:
            return
        depth = self.pick(16, 32)
        k, rows = self.assign(f"tl.arange(0, {depth})"), self.pick("r", "(r % m)")
        a = self.assign(f"w + {rows}[:, None] * row_step + {k}[None, :]")
        b = self.assign(f"w + 64 + ({k}[:, None] * row_step + c[None, :] * col_step)")
        total = self.assign(f"tl.zeros(({self.rows}, {self.cols}), tl.float32)", "float")
        mask = self.pick("", f", {k}[None, :] < n - step * {depth}, 0.0")
        self.emit("for step in range(trips):")
        self.emit(f"    {total} += tl.dot(tl.load({a}{mask}), tl.load({b}))")
        self.emit(f"    {a} += {depth}")
        self.emit(f"    {b} += {depth} * row_step")

    def nest(self):
        """A loop or a branch, which updates a value and moves a pointer."""
        if self.depth > 2:
            return
        pointer = self.point()
        kept = self.assign(self.value(pointer[1]), pointer[1])
        outer = {kind: list(names) for kind, names in self.values.items()}
        index = f"i{self.count}"
        self.emit(
            self.pick(
                f"for {index} in range(trips):",
                f"for {index} in range(trips, 0, -2):",
                f"for {index} in tl.static_range(2):",
                "if pid == 1:",
                f"if tl.max({self.value('int')}) > 3:",
            )
        )
        self.depth += 1
        loaded = self.load(pointer)
        for _ in range(self.pick(0, 1, 2)):
            self.step()
        self.emit(f"{kept} = ({self.value(pointer[1])} + {loaded} - {kept}).to({kept}.dtype)")
        self.emit(f"{pointer[0]} += {self.pick(1, 16, 'row_step', '-n', 'c[None, :]')}")
        self.depth -= 1
        self.values = outer
        self.load(pointer)

    def step(self):
        computations = [self.compute_integer] * 4 + [self.compute_float] * 3
        others = (self.compute_bool, self.load, self.load_block, self.multiply, self.nest)
        self.pick(*computations, *others)()

    def store(self, slot):
        kind = ("int", "float")[slot % 2]
        name, mask = self.values[kind][-1 - slot // 2], self.mask()
        place = f"(pid * {OUTPUTS} + {slot}) * {self.rows * self.cols}"
        to = f"{'whole' if kind == 'int' else 'real'} + {place} + r[:, None] * {self.cols} + c"
        self.emit(f"tl.store({to}, {name}, {mask})")
        code = f"{name}.dtype.primitive_bitwidth + {name}.dtype.is_int_signed()"
        self.emit(f"if pid == 0: tl.store(dtypes + {slot}, {code} + {name}.dtype.is_bf16())")

    def write(self):
        self.emit("pid, half = tl.program_id(0), 0.5")
        self.emit(f"r, c = tl.arange(0, {self.rows}), tl.arange(0, {self.cols})")
        for base, kind in [("x", "int"), ("y", "float")] * 2:
            self.load((self.assign(f"{base} + {SIZE // 2} + {self.offsets()}"), kind))
        self.compute_bool()
        for _ in range(self.random.randrange(3, 14)):
            self.step()
        for slot in range(OUTPUTS):
            self.store(slot)
        bins = f"({self.value('int')} & 15)"
        self.emit(f"tl.atomic_add(counts + {bins}, r[:, None] + c[None, :], {self.value('bool')})")
        return "\n".join(["@triton.jit", f"def kernel({PARAMETERS}):", *self.lines, ""])

    def make_arguments(self):
        numbers = np.random.default_rng(self.random.randrange(2**32))
        real = self.pick(np.float16, ml_dtypes.bfloat16, np.float32, np.float64)
        x = numbers.integers(-(2**63), 2**63, SIZE) >> numbers.integers(0, 64, SIZE)
        inputs = (
            x.astype(self.pick(*INTEGERS)),
            (numbers.standard_normal(SIZE) * 10).astype(real),
            numbers.integers(-3, 4, SIZE).astype(np.float16),
            numbers.integers(0, 32, 32, np.int32),
        )
        size = BLOCKS * OUTPUTS * self.rows * self.cols
        outputs = np.zeros(size, np.int64), np.zeros(size), np.zeros(OUTPUTS, np.int32)
        extents = self.pick(2, 5, 16, 32), self.pick(3, 16, 21, 48, 64)
        steps = self.pick(0, 16, 64, 80, 37), self.pick(1, 1, 2), self.pick(0, 2, 3, 5)
        return (*inputs, *outputs, np.zeros(16, np.int32), *extents, *steps)
