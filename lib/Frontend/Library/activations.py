"""Functions of float32 or float64. docs/math.md has their error bounds."""

import tilec as ct

# Each polynomial starts with its constant term. It is a least-squares fit, reweighted to even out
# the relative error of erf, with the coefficients rounded from the lowest up and the rest fitted
# again. No fit is off by more than 0.3 ulp.
# fmt: off

# erf(x) / x - 1 in x^2, for x up to 1.
NEAR_32 = (
    0.12837917, -0.37612626, 0.11283583, -0.026853692, 0.005188074, -0.0008007878, 7.846108e-05,
)
NEAR_64 = (
    0.12837916709551256, -0.3761263890318346, 0.11283791670942665, -0.02686617064293256,
    0.005223977604943734, -0.0008548325882071151, 0.0001205529235452989, -1.4924691541474892e-05,
    1.644690143071551e-06, -1.6204710389513616e-07, 1.3704608267735405e-08, -7.768450797241049e-10,
)
# ln(1 - erf(x)) in x - 1, up to where erf rounds to 1: 4 in float32, and 6 in float64.
FAR_32 = (
    -1.8496056, -2.6389654, -0.84313035, -0.041461684, 0.009833814, -0.0017886298, 0.00017662559,
)
FAR_64 = (
    -1.8496055099332485, -2.6389675142347233, -0.8431072563622349, -0.041561097966115464,
    0.010033824546710503, -0.0019778972051682515, 0.0002373000827115447, 2.6341544562066814e-05,
    -2.7286816094984677e-05, 9.794021054283955e-06, -2.256628147490778e-06, 2.9755897673621586e-07,
    7.73176223032248e-09, -1.3805650627015379e-08, 3.193660187549283e-09, -3.6206226569084796e-10,
    1.7375481912066334e-11,
)
# fmt: on


def polynomial(x: ct.Tile, coefficients: tuple[float, ...]) -> ct.Tile | float:
    if len(coefficients) == 1:
        return coefficients[0]
    return x * polynomial(x, coefficients[1:]) + coefficients[0]


def erf(x: ct.Tile) -> ct.Tile:
    near, far, limit = (NEAR_64, FAR_64, 6) if x.dtype == ct.float64 else (NEAR_32, FAR_32, 4)
    size = ct.abs(x)
    large = 1 - ct.exp(polynomial(ct.minimum(size, limit) - 1, far))
    return ct.where(size >= 1, ct.where(x < 0, -large, large), x * polynomial(x * x, near) + x)


def sigmoid(x: ct.Tile) -> ct.Tile:
    # exp(-x) would overflow while the result is still a denormal.
    decay = ct.exp(-ct.abs(x))
    return ct.where(x < 0, decay, 1) / (1 + decay)
