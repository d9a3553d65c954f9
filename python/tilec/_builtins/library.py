# mypy: disable-error-code="empty-body"
"""The functions that cuTile lacks. docs/library.md describes them."""

from __future__ import annotations

from .._tile import Array, Tile, TileOrScalar, builtin


@builtin
def round(x: TileOrScalar, /) -> Tile:
    """The nearest whole number, and of two the even one, as a float of the same dtype."""


@builtin
def trunc(x: TileOrScalar, /) -> Tile:
    """`x` without its fraction, as a float of the same dtype."""


@builtin
def clip(
    x: TileOrScalar, /, min: TileOrScalar | None = None, max: TileOrScalar | None = None
) -> Tile:
    """`x`, raised to `min` and then lowered to `max`. A NaN in any of them gives NaN."""


@builtin
def expm1(x: TileOrScalar, /) -> Tile:
    """exp(x) - 1, which stays accurate near zero."""


@builtin
def log1p(x: TileOrScalar, /) -> Tile:
    """log(1 + x), which stays accurate near zero."""


@builtin
def erf(x: TileOrScalar, /) -> Tile:
    """The error function."""


@builtin
def sigmoid(x: TileOrScalar, /) -> Tile:
    """1 / (1 + exp(-x)), with no overflow on the way."""


@builtin
def sort(x: Tile, /, axis: int = -1, *, descending: bool = False) -> Tile:
    """`x` in order along `axis`. NaN is above infinity, and -0.0 is below 0.0."""


@builtin
def argsort(x: Tile, /, axis: int = -1, *, descending: bool = False) -> Tile:
    """The int32 positions from which `sort` takes its elements; of a tie, the lowest first."""


@builtin
def topk(x: Tile, /, k: int, axis: int = -1, *, largest: bool = True) -> tuple[Tile, Tile]:
    """The `k` largest or smallest along `axis`, the best first, and their int32 positions.

    `k` is a constant power of two. The order is that of `sort` and `argsort`.
    """


@builtin
def sort_array(x: Array, /, positions: Array | None = None, *, descending: bool = False) -> None:
    """Sorts an array of any length in place, or each row of one of rank 2, in this block.

    `positions`, an integer array of the same shape, gets what `argsort` would give.
    """


@builtin
def roll(x: Tile, /, shift: TileOrScalar, axis: int = -1) -> Tile:
    """`x` moved `shift` places up `axis`; what leaves one end enters at the other."""


@builtin
def philox(
    counter: tuple[TileOrScalar, ...], key: tuple[TileOrScalar, ...]
) -> tuple[Tile, Tile, Tile, Tile]:
    """The four uint32 words of Philox4x32-10, for a counter of four and a key of two."""


@builtin
def random_bits(seed: TileOrScalar, offset: TileOrScalar) -> Tile:
    """A random uint32 for each integer of `offset`, the same on every target."""


@builtin
def random_uniform(seed: TileOrScalar, offset: TileOrScalar) -> Tile:
    """A random float32 in [0, 1) for each integer of `offset`, the same on every target."""


@builtin
def random_normal(seed: TileOrScalar, offset: TileOrScalar) -> Tile:
    """A standard normal float32 for each integer of `offset`, the same on every target."""
