"""The signatures of the functions that kernels call; lib/Frontend/CuTile implements them."""

# ruff: noqa: F403

from .atomics import *
from .conversions import *
from .elementwise import *
from .library import *
from .memory import *
from .multicast import *
from .printing import *
from .products import *
from .reductions import *
from .shapes import *
from .static import *
