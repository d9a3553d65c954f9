"""The functions of libdevice that tilec's own do not cover. docs/triton.md has their accuracy.

Floats are float32 or float64, and all of a call's have one dtype.
"""

import math

import tilec as ct

# erfcx(x) * (1 + 2x) in (x - 4) / (x + 4), from the constant term up: the polynomial through its
# values at Chebyshev's points, which is within 5e-17.
# fmt: off
ERFCX = (
    1.2329951186255526, -0.1396211168405625, 0.015379652102610162, 0.0680970542546862,
    -0.10103906603585294, 0.09373283499865172, -0.06633036582050367, 0.0371675155318432,
    -0.01619773397992426, 0.005031970032548695, -0.0007577737141838885, -0.00019925700412184812,
    0.00015062311785162067, -2.4398117942079984e-05, -1.1225140354449629e-05,
    5.707239573693316e-06, 2.9805960553224094e-07, -8.218020654813745e-07, 7.111912428013234e-08,
    1.068344292674979e-07, -1.635738398213717e-08, -1.2544825403877473e-08,
    1.5712153638342643e-09, 9.655408225523027e-10,
)
# fmt: on
# Of Stirling's series, in 1 / x^2.
STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156)
HALF_ROOT_PI = math.sqrt(math.pi) / 2


def polynomial(x: ct.Tile, coefficients: tuple[float, ...]) -> ct.Tile:
    total = ct.full(x.shape, coefficients[-1], x.dtype)
    for coefficient in ct.static_iter(reversed(coefficients[:-1])):
        total = total * x + coefficient
    return total


def to_bits(x: ct.Tile) -> ct.Tile:
    return ct.bitcast(x, ct.int64 if x.dtype == ct.float64 else ct.int32)


def get_format(x: ct.Tile) -> tuple[int, int]:
    """The number of fraction bits, and the bias of the exponent."""
    return (52, 1023) if x.dtype == ct.float64 else (23, 127)


# Signs, classes and exponents.


def signbit(x: ct.Tile) -> ct.Tile:
    return (to_bits(x) < 0).astype(ct.int32)


def copysign(x: ct.Tile, sign: ct.Tile) -> ct.Tile:
    return ct.where(to_bits(sign) < 0, -ct.abs(x), ct.abs(x))


def isinf(x: ct.Tile) -> ct.Tile:
    return ct.abs(x) == math.inf


def finitef(x: ct.Tile) -> ct.Tile:
    return ct.abs(x) < math.inf


def isfinited(x: ct.Tile) -> ct.Tile:
    return finitef(x)


def saturatef(x: ct.Tile) -> ct.Tile:
    return ct.minimum(ct.maximum(x, 0), 1)


def fdim(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    return ct.where(x <= y, 0, x - y)


def nextafter(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    moved = ct.bitcast(to_bits(x) + ct.where((x < y) == (x > 0), 1, -1), x.dtype)
    least = ct.bitcast(ct.ones(x.shape, to_bits(x).dtype), x.dtype)
    moved = ct.where(x == 0, copysign(least, y), moved)
    return ct.where(ct.isnan(x) | ct.isnan(y), x + y, ct.where(x == y, y, moved))


def ilogb(x: ct.Tile) -> ct.Tile:
    fraction, bias = get_format(x)
    is_tiny = ct.abs(x) < 2.0 ** (1 - bias)
    field = to_bits(ct.abs(ct.where(is_tiny, x * 2.0**fraction, x))) >> fraction
    exponent = field.astype(ct.int32) - ct.where(is_tiny, bias + fraction, bias)
    return ct.where((x == 0) | ct.isnan(x), -(2**31), ct.where(isinf(x), 2**31 - 1, exponent))


def logb(x: ct.Tile) -> ct.Tile:
    return ct.where(x == 0, -math.inf, ct.where(finitef(x), ilogb(x).astype(x.dtype), x * x))


def ldexp(x: ct.Tile, n: ct.Tile) -> ct.Tile:
    """In three steps, of which only the last can round a result that is not zero."""
    fraction, bias = get_format(x)
    last = ct.minimum(ct.maximum(n, 1 - bias), bias)
    middle = ct.minimum(ct.maximum(n - last, 1 - bias), bias)
    first = ct.minimum(ct.maximum(n - last - middle, 1 - bias), bias)
    for step in ct.static_iter((first, middle, last)):
        x = x * ct.bitcast((step + bias).astype(to_bits(x).dtype) << fraction, x.dtype)
    return x


def scalbn(x: ct.Tile, n: ct.Tile) -> ct.Tile:
    return ldexp(x, n)


def round(x: ct.Tile) -> ct.Tile:
    """Halves go away from zero."""
    whole = ct.trunc(x)
    return copysign(ct.abs(whole) + (ct.abs(x - whole) >= 0.5).astype(x.dtype), x)


def remainder(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    size = ct.abs(y)
    rest = ct.abs(x) % (size * 2)
    # Past one half the quotient rounds to odd, and from three halves on to even again.
    once = ct.where(rest * 2 > size, rest - size, rest)
    twice = ct.where((rest * 2 > size) & (once * 2 >= size), once - size, once)
    return ct.where(to_bits(x) < 0, -twice, twice)


# Roots, powers and logarithms.


def hypot(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    longest = ct.maximum(ct.abs(x), ct.abs(y))
    half = get_format(x)[1] // 2
    scale = ct.ones(longest.shape, x.dtype)
    scale = ct.where(longest > 2.0 ** (half - 8), 2.0 ** -(half + 8), scale)
    scale = ct.where(longest < 2.0 ** (8 - half), 2.0 ** (half + 32), scale)
    length = ct.sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) / scale
    return ct.where(longest == math.inf, longest, length)


def rhypot(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    return 1 / hypot(x, y)


def norm3d(x: ct.Tile, y: ct.Tile, z: ct.Tile) -> ct.Tile:
    return hypot(hypot(x, y), z)


def rnorm3d(x: ct.Tile, y: ct.Tile, z: ct.Tile) -> ct.Tile:
    return 1 / norm3d(x, y, z)


def norm4d(x: ct.Tile, y: ct.Tile, z: ct.Tile, w: ct.Tile) -> ct.Tile:
    return hypot(hypot(x, y), hypot(z, w))


def rnorm4d(x: ct.Tile, y: ct.Tile, z: ct.Tile, w: ct.Tile) -> ct.Tile:
    return 1 / norm4d(x, y, z, w)


def cbrt(x: ct.Tile) -> ct.Tile:
    root = ct.pow(ct.abs(x), 1 / 3)
    better = root + (ct.abs(x) / (root * root) - root) / 3
    return ct.where((x == 0) | isinf(x), x, copysign(better, x))


def rcbrt(x: ct.Tile) -> ct.Tile:
    return 1 / cbrt(x)


def exp10(x: ct.Tile) -> ct.Tile:
    return ct.pow(ct.full(x.shape, 10, x.dtype), x)


def log10(x: ct.Tile) -> ct.Tile:
    """A power of ten has a whole logarithm."""
    near = ct.log(x) * (1 / math.log(10))
    whole = ct.round(near)
    return ct.where(exp10(whole) == x, whole, near)


# Angles.


def atan(x: ct.Tile) -> ct.Tile:
    return ct.atan2(x, 1)


def asin(x: ct.Tile) -> ct.Tile:
    return ct.atan2(x, ct.sqrt((1 - x) * (1 + x)))


def acos(x: ct.Tile) -> ct.Tile:
    return ct.atan2(ct.sqrt((1 - x) * (1 + x)), x)


def asinh(x: ct.Tile) -> ct.Tile:
    size = ct.abs(x)
    small = ct.log1p(size + size * size / (1 + ct.sqrt(1 + size * size)))
    return copysign(ct.where(size > 2.0**28, ct.log(size) + math.log(2), small), x)


def acosh(x: ct.Tile) -> ct.Tile:
    small = ct.log1p((x - 1) + ct.sqrt(x - 1) * ct.sqrt(x + 1))
    return ct.where(x > 2.0**28, ct.log(x) + math.log(2), small)


def atanh(x: ct.Tile) -> ct.Tile:
    size = ct.abs(x)
    return copysign(ct.log1p(2 * size / (1 - size)) / 2, x)


def sine_of_turns(x: ct.Tile, quarters: int) -> ct.Tile:
    """sin(pi * x + quarters * pi / 2), whose reduction is exact."""
    x = x - 2 * ct.round(x / 2)
    count = ct.round(x * 2)
    angle, quadrant = (x - count / 2) * math.pi, count.astype(ct.int32) + quarters
    size = ct.where(quadrant & 1 == 0, ct.sin(angle), ct.cos(angle))
    return ct.where(quadrant & 2 == 0, size, 0 - size)


def sinpi(x: ct.Tile) -> ct.Tile:
    sine = sine_of_turns(x, 0)
    return ct.where(sine == 0, copysign(sine, x), sine)


def cospi(x: ct.Tile) -> ct.Tile:
    return sine_of_turns(x, 1)


# The error function's kin, and the gamma function.


def scaled_tail(x: ct.Tile) -> ct.Tile:
    """erfcx, for x that is not negative."""
    terms = ERFCX if x.dtype == ct.float64 else ERFCX[:20]
    ratio = ct.where(x < 4, (x - 4) / (x + 4), 1 - 8 / (x + 4))
    return polynomial(ratio, terms) / 2 / (x + 0.5)


def exp_of_square(x: ct.Tile, factor: float) -> ct.Tile:
    """exp(factor * x^2) for a power of two, with the square in two parts that are not rounded."""
    size = ct.minimum(ct.abs(x), 64, propagate_nan=True)
    high = ct.bitcast(to_bits(size) & -(1 << get_format(x)[0] // 2 + 1), x.dtype)
    return ct.exp(high * high * factor) * ct.exp((size - high) * (size + high) * factor)


def erfcx(x: ct.Tile) -> ct.Tile:
    tail = scaled_tail(ct.abs(x))
    return ct.where(x < 0, 2 * exp_of_square(x, 1) - tail, tail)


def erfc(x: ct.Tile) -> ct.Tile:
    tail = scaled_tail(ct.abs(x)) * exp_of_square(x, -1)
    return ct.where(x < 0, 2 - tail, tail)


def normcdf(x: ct.Tile) -> ct.Tile:
    tail = scaled_tail(ct.abs(x) * math.sqrt(0.5)) * exp_of_square(x, -0.5) / 2
    return ct.where(x > 0, 1 - tail, tail)


def invert_erf(y: ct.Tile, tail: ct.Tile) -> ct.Tile:
    """The x whose erf is y and whose erfc is `tail`, by Newton's method from Winitzki's formula."""
    spread = ct.log(tail * (1 + y)) / -0.147
    offset = 2 / (math.pi * 0.147) - spread * (0.147 / 2)
    x = ct.sqrt(ct.maximum(ct.sqrt(offset * offset + spread) - offset, 0))
    for _ in range(4 if y.dtype == ct.float64 else 3):
        scaled = scaled_tail(x)
        near = (y - ct.erf(x)) * ct.exp(x * x)
        far = (ct.log(scaled) - ct.log(tail) - x * x) * scaled
        x = x + ct.where(y < 0.75, near, far) * HALF_ROOT_PI
    return ct.where(tail == 0, math.inf, ct.where(tail > 0, x, math.nan))


def erfinv(y: ct.Tile) -> ct.Tile:
    return copysign(invert_erf(ct.abs(y), 1 - ct.abs(y)), y)


def erfcinv(tail: ct.Tile) -> ct.Tile:
    return copysign(invert_erf(ct.abs(1 - tail), ct.where(tail > 1, 2 - tail, tail)), 1 - tail)


def normcdfinv(p: ct.Tile) -> ct.Tile:
    return 0 - erfcinv(2 * p) * math.sqrt(2)


def log_gamma(x: ct.Tile) -> ct.Tile:
    """Of float64, by Stirling's series from 10 up, the recurrence below and the reflection."""
    z = ct.where(x < 0.5, 1 - x, x)
    product = z
    for step in ct.static_iter(range(1, 10)):
        product = product * (z + step)
    product, shifted = ct.where(z < 10, product, 1), ct.where(z < 10, z + 10, z)
    series = polynomial(1 / (shifted * shifted), STIRLING) / shifted
    whole = (shifted - 0.5) * (ct.log(shifted) - 1) + (math.log(math.tau) - 1) / 2 + series
    right = ct.where((z == 1) | (z == 2), 0, whole - ct.log(product))
    left = math.log(math.pi) - ct.log(ct.abs(sinpi(x))) - right
    return ct.where(isinf(x), math.inf, ct.where(x < 0.5, left, right))


def lgamma(x: ct.Tile) -> ct.Tile:
    return log_gamma(x.astype(ct.float64)).astype(x.dtype)


def tgamma(x: ct.Tile) -> ct.Tile:
    wide = x.astype(ct.float64)
    size = ct.exp(log_gamma(wide))
    is_whole = wide == ct.round(wide)
    size = ct.where(is_whole & (wide > 0), ct.round(size), size)
    signed = ct.where(wide > 0, size, copysign(size, sinpi(wide)))
    return ct.where(is_whole & (wide < 0), math.nan, signed).astype(x.dtype)


# Integers of 32 or 64 bits.


def to_word(x: ct.Tile) -> ct.Tile:
    return x.astype(ct.uint64 if x.dtype.bitwidth == 64 else ct.uint32)


def alternate(word: ct.Tile, run: int) -> int:
    """Runs of ones and zeros in turn, from the lowest bit up."""
    return ((1 << word.dtype.bitwidth - 1) - 1) // ((1 << run) + 1) * 2 + 1


def popc(x: ct.Tile) -> ct.Tile:
    word = to_word(x)
    for step in ct.static_iter(range(word.dtype.bitwidth.bit_length() - 1)):
        mask = alternate(word, 1 << step)
        word = (word & mask) + (word >> (1 << step) & mask)
    return word.astype(ct.int32)


def clz(x: ct.Tile) -> ct.Tile:
    word = to_word(x)
    for step in ct.static_iter(range(word.dtype.bitwidth.bit_length() - 1)):
        word = word | word >> (1 << step)
    return popc(~word)


def ffs(x: ct.Tile) -> ct.Tile:
    return ct.where(x == 0, 0, popc(x ^ x - 1))


def brev(x: ct.Tile) -> ct.Tile:
    word = to_word(x)
    for step in ct.static_iter(range(word.dtype.bitwidth.bit_length() - 1)):
        mask = alternate(word, 1 << step)
        word = (word & mask) << (1 << step) | word >> (1 << step) & mask
    return word.astype(x.dtype)


def byte_perm(x: ct.Tile, y: ct.Tile, selectors: ct.Tile) -> ct.Tile:
    both = to_word(y).astype(ct.uint64) << 32 | to_word(x).astype(ct.uint64)
    result = ct.zeros((), ct.uint64)
    for place in ct.static_iter(range(4)):
        chosen = (selectors >> 4 * place & 7).astype(ct.uint64)
        result = result | (both >> chosen * 8 & 0xFF) << 8 * place
    return result.astype(x.dtype)


def mul24(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    return (x << 8 >> 8) * (y << 8 >> 8)


def sad(x: ct.Tile, y: ct.Tile, z: ct.Tile) -> ct.Tile:
    return ct.maximum(x, y) - ct.minimum(x, y) + z


def hadd(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    return (x & y) + ((x ^ y) >> 1)


def rhadd(x: ct.Tile, y: ct.Tile) -> ct.Tile:
    return (x | y) - ((x ^ y) >> 1)
