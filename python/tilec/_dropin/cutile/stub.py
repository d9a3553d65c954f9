"""`cuda.tile._stub`: the language's functions, and the aliases in their annotations."""

# ruff: noqa: F401, F403

from ... import *
from ..._annotations import ScalarAnnotation
from ..._tile import Order, Shape, TileOrScalar
