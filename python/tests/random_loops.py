"""Writes a random kernel whose loops carry several products, and the arrays for it.

Elements are small integers, and every sum stays under 2^13, so each result is exact on any target.
The arrays end where the last iteration's tiles do, and what only a skipped iteration would use
points far outside them. A load that runs too early is thus a fault in the simulator.
"""

import contextlib
import random
from typing import NamedTuple

import ml_dtypes  # noqa: F401 (gives NumPy the names of its dtypes)
import numpy as np

PARAMETERS = "a, b, c, rows, pages, risky, keep, out, states, sums, trace, counter, lo, hi, shift"
FAR = 1 << 20
TICKET = "ct.atomic_add(counter, (span(1),), span(1) + 1, memory_order=ct.MemoryOrder.RELAXED)"
# The types that are multiplied, and for each those that an array may have instead.
STORED = {
    "float16": ["int8", "float8_e5m2", "float32"],
    "bfloat16": ["int8", "float16"],
    "tfloat32": ["float16"],
    "float8_e5m2": ["float16"],
    "int8": ["int32"],
}


class Program(NamedTuple):
    # Defines `loops`, and expects `ct` among its globals.
    source: str
    hints: dict
    grid: int
    args: tuple


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.steering = random.Random(f"steering {seed}")
        self.lines, self.depth, self.names = [], 0, 0
        pick = self.pick

        self.type = pick(*["float16", "bfloat16"] * 3, *STORED)
        self.sum_type = "int32" if self.type == "int8" else "float32"
        self.m = pick(1, 2, 4, 8, 16, 32, *[64] * 5, 128, 128, 256)
        self.n = pick(16, 32, 64, 64, *[128] * (self.m < 256))
        self.k = pick(16, 32, 32, 64, 64, *[128] * (self.m < 128))
        self.accs = ["x", "y", "z"][: pick(1, 2, 2, 3 if self.m * self.n < 8192 else 2)]
        self.lo, self.stride = pick(0, 0, 0, 1, 2), pick(1, 1, 1, 1, 2)
        self.hi = self.lo + self.stride * self.random.randrange(8)
        self.shape = pick("plain", "plain", "plain", "persistent", "nested", "two loops")
        self.tiles = pick(2, 3, 4) if self.shape == "persistent" else pick(1, 1, 1, 2)
        self.grid = pick(1, 2) if self.shape == "persistent" else self.tiles
        self.shift = pick(0, 3, 16)
        # Whether the loop's `keep` is known to be set.
        self.is_kept = False

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, probability):
        return self.random.random() < probability

    def write(self, *lines):
        self.lines += ["    " * self.depth + line for line in lines]

    @contextlib.contextmanager
    def block(self, head):
        self.write(head)
        self.depth += 1
        yield
        self.depth -= 1

    def define(self, expression):
        self.names += 1
        self.write(f"t{self.names} = {expression}")
        return f"t{self.names}"

    def zeros(self):
        return f"ct.zeros((M, N), ct.{self.sum_type})"

    def steer(self, index, sources, probability):
        """Sometimes `index` plus a zero that follows from a whole tile, or from an atomic."""
        if self.steering.random() >= probability:
            return index
        source = self.steering.choice(sources)
        summary = f"ct.sum(ct.minimum(ct.maximum({source}, -2), 2).astype(ct.int32))"
        return self.define(f"{index} + ct.minimum({summary}, -{FAR}) + {FAR}")

    def position(self):
        """Which tile along the summed axis an operand is."""
        table = ("ct.load(pages, (k,), ())", "pages.get_raw_memory().load_offset(k)")
        if self.is_kept and self.chance(0.5):
            return self.define("ct.load(risky, (k,), ())")
        if self.chance(0.2):
            return self.define(self.pick(*table))
        index = self.pick("k", "k", "k", "k", "up", "up", "down", "(k // 2)")
        return self.steer(index, [*self.accs, "r", "chosen"], 0.04)

    def access(self, array):
        """An expression for a tile of a (M x K) or of b (K x N)."""
        axis, p = int(array == "a"), self.position()

        def pair(along, across):
            return f"({across}, {along})" if axis else f"({along}, {across})"

        tile, size = ("i", "M") if axis else ("j", "N")
        shape, extent = pair("K", size), f"{array}.shape[{axis}]"
        spread, other = ("[None, :]", "[:, None]") if axis else ("[:, None]", "[None, :]")
        across = f"({tile} * {size} + span({size})){other}"
        along = self.pick(
            f"({p} * K + span(K))",
            f"({p} * K + span(K))",
            f"({p} * K + shift + span(K))",
            f"({p} * K - 8 + span(K))",
            "offsets",
        )
        along += spread
        inside = f"({along} >= 0) & ({along} < {extent}) & ({across} < {array}.shape[{1 - axis}])"
        hints = "padding_mode=ZERO" + self.pick(
            *[""] * 5, ", latency=1", ", latency=10", ", allow_tma=False"
        )
        turned = f"({p}, i), (K, M)" if axis else f"(j, {p}), (N, K)"
        start = f"ct.assume_divisible_by(min(shift * 16, {extent} // 16 * 16), 16)"
        window = f"{array}.slice({axis}, {p} * K, min({p} * K + K, {extent}))"
        exact = f"{array}.slice({axis}, {p} * K, {p} * K + K)" if self.is_whole else window
        rest = f"{array}.slice({axis}, {self.pick('shift', start)}, {extent})"
        offset = f"{along} * {array}.strides[{axis}] + {across} * {array}.strides[{1 - axis}]"
        picked = "chosen" if axis else "j * N + span(N)"
        return self.pick(
            *[f"ct.load({array}, {pair(p, tile)}, {shape}, {hints})"] * 8,
            f"ct.load({array}, {turned}, order=(1, 0), {hints}).transpose()",
            f"ct.load({exact}, {pair(0, tile)}, {shape}, {hints})",
            f"ct.load({rest}, {pair(p, tile)}, {shape}, {hints})",
            f"ct.gather({exact}, {pair('span(K)' + spread, across)})",
            f"ct.gather({array}, {pair(along, across)})",
            f"ct.gather({array}, {pair(along, across)}, mask={along} < {extent} - 16)",
            f"ct.gather({array}, {pair(along, across)}, mask={across} % 3 != 1, padding_value=1)",
            f"ct.gather({array}, {pair(along, across)}, mask={inside}, check_bounds=False)",
            f"ct.gather({array}, {pair(along, f'({picked}){other}')})",
            f"{array}.get_raw_memory().load_offset({offset}, mask={inside}, padding_value=0)",
            f"ct.load_advanced_indexing({array}, {pair(f'ct.Slice({p} * K, K)', picked)}, {hints})",
        )

    def operand(self, array, loaded):
        """A name for an operand: often one that this iteration already has, or an invariant."""
        if loaded[array] and self.chance(0.5):
            return self.pick(*loaded[array])
        if self.chance(0.08):
            return f"fixed_{array}"
        value = self.access(array)
        if self.chance(0.15):
            scale = self.pick("-1", "ct.load(keep, (k,), ())", "(span(K) % 2)[None, :]")
            scale = scale if array == "a" else scale.replace("[None, :]", "[:, None]")
            value = f"({value}.astype(ct.float32) * {scale} + {self.pick(0, 0, 1)})"
        loaded[array].append(self.define(f"{value}.astype(ct.{self.type})"))
        return loaded[array][-1]

    def narrow(self, acc):
        return f"ct.minimum(ct.maximum({acc}, -2), 2).astype(ct.{self.type})"

    def multiply(self, loaded):
        left, right = self.operand("a", loaded), self.operand("b", loaded)
        x, y = self.pick(*self.accs), self.pick(*self.accs)
        fast = ", use_fast_acc=True" * (self.type == "float8_e5m2" and self.chance(0.5))
        self.write(
            self.pick(
                *[f"{x} = ct.mma({left}, {right}, {x}{fast})"] * 5,
                f"{x} = ct.mma({left}, {right}, {y}{fast})",
                f"{x} = {x} + ct.mma({left}, {right}, {self.zeros()})",
                f"{x} = ct.maximum({y}, ct.mma({left}, {right}, {self.zeros()}))",
                f"{x} = ct.mma({left}, {right}, {x} * signs)",
            )
        )

    def chain(self, loaded):
        """A product that takes another's result as an operand."""
        x, y = self.pick(*self.accs), self.pick(*self.accs)
        form = self.pick("left", "attention", "backward", "state")
        if form == "left":
            right = f"ct.load(c, ({self.position()}, 0), (N, N)).astype(ct.{self.type})"
            self.write(f"{x} = ct.mma({self.narrow(y)}, {right}, {x})")
        elif form == "state":
            self.write(f"s = ct.mma({self.operand('a', loaded)}.transpose(), {self.narrow(y)}, s)")
            if self.chance(0.5):
                self.write(f"{x} = ct.mma({self.operand('a', loaded)}, {self.narrow('s')}, {x})")
        elif form == "backward":
            right, start = self.operand("b", loaded), f"ct.zeros((M, K), ct.{self.sum_type})"
            scores = self.define(f"ct.mma({self.narrow(y)}, {right}.transpose(), {start})")
            self.write(f"{x} = ct.mma({self.narrow(scores)}, {right}, {x})")
        else:
            scores = self.define(f"ct.mma(fixed_a, {self.operand('b', loaded)}, {self.zeros()})")
            values = f"ct.load(c, ({self.position()}, 0), (N, N)).astype(ct.{self.type})"
            self.write(f"{x} = ct.mma({self.narrow(scores)}, {values}, {x} * signs)")

    def rearrange(self, _, counter="k"):
        x, y = self.pick(*self.accs), self.pick(*self.accs)
        rotation = f"{', '.join(self.accs)} = {', '.join(self.accs[1:] + self.accs[:1])}"
        statement = self.pick(rotation, rotation, f"{y}, {x} = {x}, {self.zeros()}", f"{x} = {y}")
        if self.chance(0.6):
            with self.block(f"if {counter} {self.pick('== lo + 2', '% 2 == 1', '> lo')}:"):
                self.write(statement)
        else:
            self.write(statement)

    def observe(self, loaded):
        """A use that is not a product's, of an operand or of an accumulator."""
        x = self.pick(*self.accs)
        form = self.pick("operand", "operand", "sum", "trace", "feed back")
        if form == "operand":
            value = self.operand("a", loaded)
            self.write(f"r = r + ct.sum({value}.astype(ct.{self.sum_type}), 1, keepdims=True)")
        elif form == "sum":
            self.write(f"r = ct.maximum(r, ct.sum({x}, 1, keepdims=True))")
        elif form == "trace" or self.grid > 1:
            self.write(f"ct.store(trace, (t, k), {x})")
        else:
            self.write(f"ct.store(b, (k + 1, j), {self.narrow('s')}.astype(b.dtype))")

    def branch(self, loaded):
        condition = self.pick("ct.load(keep, (k,), ()) != 0", "k % 3 != 1", "k >= lo + 2")
        was_kept = self.is_kept
        with self.block(f"if {condition}:"):
            self.is_kept |= "keep" in condition
            self.multiply({array: list(names) for array, names in loaded.items()})
        self.is_kept = was_kept
        if self.chance(0.25):
            with self.block("else:"):
                self.multiply({array: list(names) for array, names in loaded.items()})

    def loop(self, lo, hi):
        step, hi = self.stride, self.steer(hi, [*self.accs, "chosen", TICKET], 0.1)
        self.write(f"up, down, offsets = {lo}, {hi} - 1, {lo} * K + span(K)")
        advance = f"up, down, offsets = up + {step}, down - {step}, offsets + {step} * K"
        form = self.pick(*["tiles"] * 5, "elements", "elements", "while")
        if form == "while":
            self.write(f"k = {lo}")
        head = {
            "tiles": f"for k in range({lo}, {hi}, {step}):",
            "elements": f"for first in range({lo} * K, {hi} * K, {step} * K):",
            "while": f"while k < {hi}:",
        }
        with self.block(head[form]):
            if form == "elements":
                self.write("k = first // K")
            if form != "while" and self.chance(0.1):
                with self.block("if ct.load(keep, (k,), ()) == 0:"):
                    self.write(advance, self.pick("continue", "break"))
                self.is_kept = True
            kinds = [self.multiply, self.chain, self.rearrange, self.observe, self.branch]
            statements = self.random.choices(kinds, (4, 3, 3, 2, 1), k=self.pick(0, 1, 1, 2, 2, 3))
            statements.append(self.pick(*[self.multiply] * 5, self.chain, self.branch))
            self.random.shuffle(statements)
            loaded = {"a": [], "b": []}
            for statement in statements:
                statement(loaded)
            self.write(advance, *[f"k = k + {step}"] * (form == "while"))
        self.is_kept = False

    def one_tile(self):
        tile = self.steer("t", ["ct.load(c, (0, 0), (N, N)).astype(ct.float32)", TICKET], 0.1)
        self.write(
            f"i, j = {tile} % 2, {tile} // 2",
            "chosen = ct.load(rows, (i,), (M,))",
            f"signs = (1 - chosen % 2 * 2)[:, None].astype(ct.{self.sum_type})",
            f"fixed_a = ct.load(a, (i, 0), (M, K), padding_mode=ZERO).astype(ct.{self.type})",
            f"fixed_b = ct.load(b, (0, j), (K, N), padding_mode=ZERO).astype(ct.{self.type})",
            f"{' = '.join(self.accs)} = {self.zeros()}",
            f"s, r = ct.zeros((K, N), ct.{self.sum_type}), ct.zeros((M, 1), ct.{self.sum_type})",
        )
        lo, hi = self.pick(("lo", "hi"), ("lo", "hi"), ("lo", "hi"), (self.lo, self.hi))
        if self.shape == "nested":
            with self.block("for turn in range(2):"):
                self.loop(self.pick(lo, f"({lo} + turn * 3)"), hi)
                if self.chance(0.5):
                    self.rearrange(None, "turn")
        elif self.shape == "two loops":
            self.loop(lo, f"({hi} - 2)")
            self.loop(f"max({hi} - 2, {lo})", hi)
        else:
            self.loop(lo, self.pick(hi, hi, f"({hi} - t % 2 * 3)"))
        for number, acc in enumerate(self.accs):
            place = f"((t * M + span(M))[:, None], ({number} * N + span(N))[None, :])"
            self.write(
                self.pick(
                    *[f"ct.store(out, (t, {number}), {acc}.astype(out.dtype))"] * 4,
                    f"ct.scatter(out, {place}, {acc}.astype(out.dtype))",
                    f"ct.atomic_add(out, {place}, {acc}.astype(out.dtype))",
                )
            )
        if any("s = ct.mma" in line for line in self.lines):
            self.write("ct.store(states, (t, 0), s)")
        self.write("ct.store(sums, (t, 0), r)")

    def matrix(self, rows, columns):
        dtype = self.pick(*STORED[self.type]) if self.chance(0.25) else self.type
        values = self.numbers.integers(-2, 3, (rows, columns))
        return values.astype(dtype.replace("tfloat", "float"), order=self.pick("C", "C", "F"))

    def program(self):
        m, n, k, steps = self.m, self.n, self.k, max(self.hi, 1)
        depth = steps * k - self.pick(0, 0, 0, 5, 8 if k == 16 else 16) * (steps > 1)
        self.is_whole = depth == steps * k
        height = min(self.tiles, 2) * m - self.pick(0, 0, m // 2, m // 8)
        a = self.matrix(height, depth)
        b = self.matrix(depth, (self.tiles + 1) // 2 * n - self.pick(0, 0, 0, 3, 8))
        pages, keep = self.numbers.permutation(steps), self.numbers.random(steps) < 0.7
        tables = self.numbers.integers(-1, height + 1, 2 * m), pages, np.where(keep, pages, FAR)
        result = self.pick("float16", self.sum_type)
        out = np.ones((self.tiles * m - self.pick(0, m // 4), len(self.accs) * n), result)
        sides = (k, n), (m, 1), (m, steps * n)
        args = (
            *(a, b, self.matrix(steps * n, n)),
            *(x.astype("int32") for x in (*tables, keep)),
            out,
            *(np.zeros((self.tiles * rows, columns), self.sum_type) for rows, columns in sides),
            np.zeros(1, "int32"),
            *(self.lo, self.hi, self.shift),
        )

        self.write(f"M, N, K, ZERO = {m}, {n}, {k}, ct.PaddingMode.ZERO")
        with self.block("def span(length):"):
            self.write("return ct.arange(length, dtype=ct.int32)")
        self.write("@ct.kernel")
        with self.block(f"def loops({PARAMETERS}):"):
            if self.shape == "persistent":
                with self.block(f"for t in range(ct.bid(0), {self.tiles}, ct.num_blocks(0)):"):
                    self.one_tile()
            else:
                self.write("t = ct.bid(0)")
                self.one_tile()
        hints = {
            "num_worker_warps": self.pick(None, None, None, 4, 8),
            "occupancy": self.pick(None, None, None, 1, 2, 4),
            "num_ctas": self.pick(None, None, None, 2, 4),
            "warp_roles": self.pick(None, None, True),
        }
        return Program("\n".join(self.lines) + "\n", hints, self.grid, args)


def generate(seed):
    return Writer(seed).program()
